import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { changeText, groupText } from "../../core/report/text.ts";
import { isRefusal } from "../../core/report/finding.ts";
import { lineOf } from "../../core/report/groups.ts";
import { DEFAULT_IMAGE } from "../../core/settings/image.ts";
import { agentBundle, bundleName } from "../../features/nodeservice/bundle.ts";
import { isUpgrade } from "../../features/nodeservice/index.ts";
import { useCluster } from "../support/cluster.js";
import { deployIdleKeeper, hastenNamespaces, nodeserviceOn, textOf } from "../support/nodeservice.js";
import { AGENT_CODE, FIXTURES } from "../support/recording.js";
import { startWebhook } from "../support/webhook.js";

const CONFIG_MAPS = "/api/v1/namespaces/hpe-nodesvc/configmaps";
const SECRETS = "/api/v1/namespaces/hpe-nodesvc/secrets";
const DAEMON_SET = "/apis/apps/v1/namespaces/hpe-nodesvc/daemonsets/nodeservice";
const POLICY = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/berth-nodeservice";
const BINDING = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings/berth-nodeservice";
const PRIORITY = "/apis/scheduling.k8s.io/v1/priorityclasses/berth-nodeservice";

const current = agentBundle();
const NEWER = { code: `${current.code}\n`, digest: "0123456789", version: "9.0.0" };

const linesOf = (changes) => changes.map((change) => `${change.object.kind} ${changeText(lineOf(change))}`);

describe("the nodeservice's objects", () => {
  let cluster, nodeservice;
  /** Waits for the rollout, so that the controller does not get the next template in the middle of it. */
  async function editPod(spec) {
    const patch = JSON.stringify({ spec: { template: { spec } } });
    await cluster.kubectl("-n", "hpe-nodesvc", "patch", "ds/nodeservice", "-p", patch);
    await cluster.settled();
  }
  const bundles = async () =>
    (await cluster.list(CONFIG_MAPS)).map(({ metadata }) => metadata.name).filter((name) => name.includes("agent"));

  async function upAndSettle(config) {
    await nodeservice.up(config);
    assert.deepEqual((await nodeservice.plan(config)).changes, []);
  }

  beforeEach(async () => {
    cluster = await useCluster({ nodes: [{ name: "worker-1" }] });
    [nodeservice] = await Promise.all([nodeserviceOn(cluster), deployIdleKeeper(cluster)]);
  });

  it("are each shown as new in a first plan, without the agent's code", async () => {
    const { changes, groups } = await nodeservice.plan();
    assert.equal(changes.filter(({ cause }) => cause === "created").length, 14);
    assert.ok(groups.map(groupText).join("\n").length < 2500);
    assert.deepEqual(changes.filter(isUpgrade), []);
  });

  it("show new settings as wanted, and an edit beside them as drift", async () => {
    await nodeservice.up({ imagePullSecrets: ["old"] });
    await cluster.create(SECRETS, { metadata: { name: "there" } });
    const { findings } = await nodeservice.plan({ imagePullSecrets: ["old", "there", "absent"] });
    assert.match(findings.filter(isRefusal).map(textOf).join(), /namespace hpe-nodesvc, which lacks .*: absent\./);
    await cluster.delete(`${SECRETS}/there`);
    await editPod({ containers: [{ name: "agent", image: "theirs", livenessProbe: { periodSeconds: 7 } }] });
    const config = { settings: { minDisks: 1 }, pools: { all: { selector: "a=b", compute: false } } };
    const { changes } = await nodeservice.plan(config);
    assert.deepEqual(linesOf(changes).slice(1), [
      'ConfigMap pool "all".labels.hpe.com/compute: (none) → false (for nodes that join later)',
      "DaemonSet image: theirs → node:24-slim (drift)",
      "DaemonSet minDisks: 0 → 1",
      "DaemonSet imagePullSecrets: old → (none)",
      "DaemonSet spec.template.spec.containers.agent.livenessProbe.periodSeconds: 7 → 30 (drift)",
    ]);
    assert.deepEqual(changes.filter(isUpgrade), []);
    await upAndSettle(config);
  });

  it("fail an up if a webhook changes what berth sent", async () => {
    await nodeservice.up();
    const patch = [{ op: "replace", path: "/spec/template/spec/containers/0/image", value: "theirs" }];
    const endWebhook = await startWebhook(cluster, DAEMON_SET, () => ({ patch }));
    await assert.rejects(
      nodeservice.up({ settings: { minDisks: 1 } }).finally(endWebhook),
      /accepted DaemonSet nodeservice, but did not keep \S+\.image\./,
    );
  });

  it("keep what others add that does no harm", async () => {
    await nodeservice.up();
    const env = [{ name: "HTTPS_PROXY", value: "proxy" }];
    await editPod({ imagePullSecrets: [{ name: "theirs" }], containers: [{ name: "agent", env }] });
    assert.deepEqual((await nodeservice.plan()).changes, []);
    await upAndSettle({ settings: { minCpu: 1 } });
    assert.match(JSON.stringify((await cluster.get(DAEMON_SET)).spec), /HTTPS_PROXY.*"theirs"/);
  });

  it("come back when they are deleted, made anew or switched off, none of which is an upgrade", async () => {
    await nodeservice.up();
    await cluster.delete(`${CONFIG_MAPS}/${bundleName(current)}`);
    const priority = await cluster.get(PRIORITY);
    await cluster.delete(PRIORITY);
    await cluster.apply(PRIORITY, { ...priority, metadata: { name: priority.metadata.name }, value: 1 });
    await cluster.patch(BINDING, { spec: { validationActions: ["Warn"] } });
    await cluster.patch(POLICY, { spec: { matchConstraints: { objectSelector: { matchLabels: { only: "me" } } } } });
    await cluster.patch(DAEMON_SET, { metadata: { annotations: { "berth/manifest": null } } });

    const { changes } = await nodeservice.plan();
    assert.deepEqual(
      [...new Set(changes.map(({ object, cause }) => `${object.kind} ${cause}`))],
      [
        "ConfigMap created",
        "PriorityClass drift",
        "ValidatingAdmissionPolicy drift",
        "ValidatingAdmissionPolicyBinding drift",
        "DaemonSet drift",
      ],
    );
    assert.deepEqual(changes.filter(isUpgrade), []);
    await upAndSettle();
  });

  it("tell a newer berth's agent from a field that somebody removed, and lose the former bundle after the rollout", async () => {
    await nodeservice.up();
    await editPod({ containers: [{ name: "agent", terminationMessagePolicy: null }], enableServiceLinks: null });
    await editPod({ priorityClassName: null });
    const { changes } = await nodeservice.plan({ bundle: NEWER });
    assert.deepEqual(linesOf(changes.filter(isUpgrade)), [
      "ConfigMap agent code: (none) → current (new)",
      `DaemonSet agent: ${bundleName(current)} → ${bundleName(NEWER)}`,
      `DaemonSet version: ${current.version} → 9.0.0`,
      "ConfigMap agent code: former → (none) (deleted)",
    ]);
    assert.deepEqual(linesOf(changes.filter((change) => !isUpgrade(change))), [
      "DaemonSet spec.template.spec.priorityClassName: (none) → berth-nodeservice (drift)",
      "DaemonSet spec.template.spec.containers.agent.terminationMessagePolicy: File → FallbackToLogsOnError (drift)",
    ]);

    const release = cluster.holdPods(() => true, "ImagePullBackOff", "no such image");
    await assert.rejects(nodeservice.up({ bundle: NEWER, stallTimeoutMs: 0 }), { code: "stalled" });
    assert.equal((await bundles()).length, 2);
    release();
    await upAndSettle({ bundle: NEWER });
    assert.deepEqual(await bundles(), [bundleName(NEWER)]);
  });

  it("are taken over in place from 0.1.0, which is all upgrade", async () => {
    const read = (...path) => readFileSync(join(FIXTURES, "0.1.0", ...path), "utf8");
    const { created } = JSON.parse(read("finished", "objects.json"), (_, value) =>
      value === AGENT_CODE ? read("agent.txt") : value,
    );
    const uids = new Map();
    for (const [path, { appliedBy, object }] of Object.entries(created).filter(([at]) => /nodes(vc|ervice)/.test(at))) {
      const { metadata } = await cluster.apply(path, object, appliedBy);
      if (!path.includes("nodeservice-agent")) uids.set(path, metadata.uid);
    }
    nodeservice = await nodeserviceOn(cluster, { image: DEFAULT_IMAGE });
    const selector = "cluster.ocs.openshift.io/openshift-storage";
    const pools = { storage: { selector, compute: false, rackFromLabel: "topology.kubernetes.io/zone" } };
    const { changes } = await nodeservice.plan({ pools });
    assert.deepEqual(linesOf(changes.filter((change) => change.object.kind !== "Node" && !isUpgrade(change))), []);

    await upAndSettle({ pools });
    for (const [path, uid] of uids) {
      const { metadata } = await cluster.get(path);
      assert.deepEqual([metadata.uid, metadata.annotations["pulumi.com/skipAwait"]], [uid, undefined], path);
    }
    assert.deepEqual(await bundles(), [bundleName(current)]);
  });

  it("are planned by the templates' reader as by an admin, and applied and removed by their deployer", async () => {
    for (const name of ["reader", "deployer", "nodeservice"]) {
      await cluster.kubectl("apply", "-f", join(import.meta.dirname, `../../templates/rbac/${name}.yaml`));
    }
    const [reader, deployer] = await Promise.all(["berth-reader", "berth-deployer"].map(actingAs));
    async function reviewAndApply(config) {
      const [seen, real] = [await reader.plan(config), await nodeservice.plan(config)];
      assert.deepEqual([seen.changes, seen.skipped], [real.changes, []]);
      await deployer.up(config);
    }
    await reviewAndApply({ bundle: NEWER });
    await cluster.patch(POLICY, { spec: { matchConditions: [{ name: "never", expression: "false" }] } });
    await reviewAndApply({});
    await hastenNamespaces(cluster);
    await reviewAndApply({ settings: false });
    assert.deepEqual([await bundles(), deployer.warnings], [[], []]);
  });

  async function actingAs(account) {
    const config = JSON.parse(await cluster.kubectl("config", "view", "--raw", "--output=json"));
    const token = (await cluster.kubectl("--namespace=berth-ci", "create", "token", account)).trim();
    const kubeconfig = JSON.stringify({
      ...config,
      users: config.users.map(({ name }) => ({ name, user: { token } })),
    });
    return nodeserviceOn(cluster, { kubeconfig });
  }
});
