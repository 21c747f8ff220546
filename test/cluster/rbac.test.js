import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { parse } from "yaml";
import { Checks } from "../../core/steps/checks.ts";
import { KubeApi } from "../../kube/api.ts";
import { readLedgerHolders } from "../../programs/cli/release/claims.ts";
import { readSnapshot } from "../../programs/cli/status/snapshot.ts";
import { survey } from "../../programs/cli/status/survey.ts";
import { checkout } from "../../sandbox/tools/install.js";
import { berth, berthJson, readProjectFile } from "../support/berth.js";
import { useCluster } from "../support/cluster.js";
import { followPage } from "../support/docs.js";
import { CONTEXT, linkPackage, newUser } from "../support/package.js";
import { fails, snapshot, succeeds, writesNothing } from "../support/snapshot.js";
import { newStack } from "../support/stack.js";

const CONFIG = {
  "kubernetes:context": CONTEXT,
  nodeservice: true,
  pools: {
    infra: {
      selector: "node-role.kubernetes.io/infra",
      labels: { tier: "infra" },
      taints: "infra:NoSchedule",
      keep: "dns",
    },
  },
};
const DNS = "/apis/operator.openshift.io/v1/dnses/default";

const reading = (group, resources, resourceNames) => ({
  apiGroups: [group],
  resources,
  resourceNames,
  verbs: ["get", "list"],
});
const READER_0_1_0 = [
  reading("", ["namespaces"], ["kube-system", "hpe-nodesvc"]),
  reading("", ["nodes", "pods", "persistentvolumes"]),
  reading("apps", ["daemonsets", "deployments", "statefulsets"]),
  reading("operators.coreos.com", ["subscriptions"]),
  reading("ocs.openshift.io", ["storageclusters"]),
  reading("csi.ceph.io", ["drivers", "operatorconfigs"]),
  reading("", ["configmaps"], ["rook-ceph-operator-config"]),
  reading("machineconfiguration.openshift.io", ["machineconfigpools", "kubeletconfigs"]),
  { ...reading("machine.openshift.io", ["machines"]), verbs: ["list"] },
];

describe("the identities of docs/permissions.md, running the scripts of the workflows", () => {
  let cluster, stack, kubeconfigs, temp;

  /** Runs the named step of a workflow as a runner would, with that identity's kubeconfig as its secret. */
  async function runStep(workflow, name, identity) {
    const { jobs } = parse(await readProjectFile("templates", "workflows", workflow));
    const step = Object.values(jobs)
      .flatMap(({ steps }) => steps)
      .find((each) => each.name === name);
    assert.match(step.env.KUBECONFIG_TEXT, new RegExp(`secrets.BERTH_${identity.toUpperCase()}_KUBECONFIG`));
    const env = {
      KUBECONFIG: join(temp, "kubeconfig"),
      KUBECONFIG_TEXT: await readFile(kubeconfigs[identity], "utf8"),
      RUNNER_TEMP: temp,
      GITHUB_STEP_SUMMARY: join(temp, "summary.md"),
      STACKS: stack.name,
    };
    const script = step.run.replace("node_modules/.bin/berth", join(checkout, "sandbox", "bin", "berth"));
    return stack.run("bash", ["-ec", script], { env });
  }
  const as = (identity) => ({ env: { KUBECONFIG: kubeconfigs[identity] } });

  before(async () => {
    cluster = await useCluster({ odf: true, addOns: ["dns"] });
    const user = await newUser(cluster);
    await linkPackage(user);
    await followPage(user, "permissions.md");
    kubeconfigs = { reader: join(user.home, "reader.kubeconfig"), deployer: join(user.home, "deployer.kubeconfig") };
    temp = user.home;
    stack = await newStack(cluster, CONFIG);
  });

  it("let the reader review a first up, with no check skipped", async () => {
    await succeeds(writesNothing(cluster, () => runStep("berth-review.yml", "Preview", "reader")));
    const comment = await readFile(join(temp, "review", "review.md"), "utf8");
    assert.match(comment, /^## ✅ Can be applied: `test`/);
    assert.match(
      comment,
      /label tier: \(none\) → infra[^]*DaemonSet hpe-nodesvc\/nodeservice\n {2}image: \(none\) → \S+ \(new\)/,
    );
  });

  it("do not let the reader apply, evict, read a Secret or reach a kubelet", async () => {
    const up = () => stack.up({ ...as("reader"), args: ["--skip-preview"] });
    await fails(writesNothing(cluster, up), /A permission is missing: .* may not .*patch nodes/);
    for (const request of [
      "list secrets --all-namespaces",
      "get nodes --subresource proxy",
      "create pods --subresource eviction",
    ]) {
      const { stdout } = await stack.run(
        "kubectl",
        ["auth", "can-i", "--context", CONTEXT, ...request.split(" ")],
        as("reader"),
      );
      assert.equal(stdout, "no", request);
    }
  });

  it("are told which manifest to apply again while they have the rules of 0.1.0, and do not go on blind", async () => {
    const role = "/apis/rbac.authorization.k8s.io/v1/clusterroles/berth-reader";
    const { rules } = await cluster.get(role);
    await cluster.patch(role, { rules: READER_0_1_0 });
    try {
      const cure = /apply this version's pulumi-berth\/templates\/rbac\/reader\.yaml again/;
      const preview = await succeeds(stack.preview(as("reader")));
      assert.match(preview, /Skipped the search for CSI drivers/);
      assert.match(preview, cure);
      const up = () => stack.up({ ...as("deployer"), args: ["--skip-preview"] });
      await fails(writesNothing(cluster, up), /A permission is missing: .*cannot list/, cure);
    } finally {
      await cluster.patch(role, { rules });
    }
  });

  it("may look for claims to release, and survey the cluster, with only the rules of 0.1.0", async () => {
    const api = new KubeApi({ kubeconfig: await cluster.kubeconfigFor({ rules: READER_0_1_0 }) });
    const listings = await readLedgerHolders(api, [], new Checks());
    assert.ok(listings.some(({ source }) => source.kind === "StorageCluster"));
    assert.ok(survey(await readSnapshot(api)).nodes.length > 0);
  });

  it("let the deployer apply the reader's plan", async () => {
    assert.doesNotMatch(await succeeds(runStep("berth-up.yml", "Apply", "deployer")), /Skipped|forbidden/i);
    assert.equal((await cluster.node("infra-1")).metadata.labels["hpe.com/usenode"], "true");
    const canEvict = ["auth", "can-i", "--context", CONTEXT, "create", "pods", "--subresource", "eviction"];
    assert.equal((await stack.run("kubectl", canEvict, as("deployer"))).stdout, "yes");
  });

  it("let the reader run status and init", async () => {
    const { json } = await berthJson(stack, ["status"], as("reader"));
    assert.deepEqual(
      json.findings.map(({ topic }) => topic).filter((topic) => topic !== "misplaced"),
      ["coverage"],
    );
    assert.equal(json.nodes.find(({ name }) => name === "storage-1").nodeservice.validation.status, "passed");
    assert.deepEqual(json.nodes.find(({ name }) => name === "infra-1").addOns, [{ name: "dns", state: "ready" }]);
    const output = await succeeds(berth(stack, ["init", "--stack", "second"], as("reader")));
    assert.match(output, /Stack berth\/test already manages .* on this cluster/);
    assert.doesNotMatch(output, /Skipped/);
    await stack.run("rm", ["Pulumi.second.yaml"]);
  });

  it("let the deployer vacate a pool", async () => {
    const output = await succeeds(berth(stack, ["vacate", "--pool", "infra", "--yes"], as("deployer")));
    assert.match(output, /Evicted (\d+) of \1 pod|Nothing to evict/);
  });

  it("let the reader find drift, also on the nodeservice's objects and on an add-on", async () => {
    await cluster.kubectl("label", "node", "infra-1", "tier=edge", "--overwrite");
    await cluster.patch("/apis/apps/v1/namespaces/hpe-nodesvc/daemonsets/nodeservice", {
      spec: { updateStrategy: { rollingUpdate: { maxUnavailable: 7 } } },
    });
    await cluster.patch(DNS, { spec: { nodePlacement: { tolerations: null } } });
    const { exitCode, output } = await runStep("berth-drift.yml", "Compare", "reader");
    assert.equal(exitCode, 2, output);
    const summary = await readFile(join(temp, "summary.md"), "utf8");
    assert.match(summary, /^ {6}label tier: edge → infra/m);
    assert.match(summary, /^ {4}DNS default\n[^]*\(none\) → infra:NoSchedule \(drift\)/m);
    assert.match(
      summary,
      /^ {4}DaemonSet hpe-nodesvc\/nodeservice\n {6}spec.updateStrategy.rollingUpdate.maxUnavailable: 7 → \S+ \(drift\)$/m,
    );
    await cluster.kubectl("label", "node", "infra-1", "tier=infra", "--overwrite");
  });

  it("let only the deployer release, after which its destroy takes off the nodeservice and no label", async () => {
    await fails(
      writesNothing(cluster, () => berth(stack, ["release", "--yes"], as("reader"))),
      /A permission is missing/,
    );
    const before = await snapshot(cluster);
    await succeeds(berth(stack, ["release", "--yes"], as("deployer")));
    assert.equal((await cluster.get(DNS)).metadata.annotations?.["berth/ledger"], undefined);
    const output = await succeeds(stack.destroy({ ...as("deployer"), args: ["--skip-preview"] }));
    assert.match(output, /cannot undo them[^]*Unless you ran berth release/);

    assert.deepEqual(await cluster.list("/apis/apps/v1/namespaces/hpe-nodesvc/daemonsets"), []);
    for (const [name, { labels, annotations, spec }] of Object.entries(await snapshot(cluster))) {
      assert.deepEqual({ labels, spec }, { labels: before[name].labels, spec: before[name].spec });
      assert.equal(annotations["hpe.com/rack"], "rack1");
      assert.deepEqual(
        Object.keys(annotations).filter((key) => /^berth\/|list$/.test(key)),
        [],
      );
    }
  });
});
