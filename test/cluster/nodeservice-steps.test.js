import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { computePlacement, storagePlacement } from "../../features/nodeservice/placement.ts";
import { hasRealCrds, until, useCluster } from "../support/cluster.js";
import { AGENTS, deployIdleKeeper, hastenNamespaces, nodeserviceOn, textOf } from "../support/nodeservice.js";
import { skipUnless } from "../support/fake-node.js";

const NAMESPACE = "/api/v1/namespaces/hpe-nodesvc";
const DAEMON_SETS = "/apis/apps/v1/namespaces/hpe-nodesvc/daemonsets";
const ROLE = "/apis/rbac.authorization.k8s.io/v1/clusterroles/berth-nodeservice";

describe("the nodeservice's plan and steps", () => {
  let cluster, nodeservice;
  const refusalOf = async (planning) => {
    const { findings, work } = await planning;
    assert.deepEqual(work, { action: "none" });
    return findings
      .filter(({ level }) => level === "refusal")
      .map((finding) => textOf(finding).replace("\n ", ""))
      .join();
  };

  const changesOf = async (planning) => (await planning).changes.map(({ object, slot }) => `${object.kind} ${slot}`);

  async function installHpes() {
    const template = {
      metadata: { labels: { app: "nodeservice" } },
      spec: { containers: [{ name: "hpe", image: "hpe" }] },
    };
    await cluster.create(DAEMON_SETS, {
      metadata: { name: "nodeservice" },
      spec: { selector: { matchLabels: template.metadata.labels }, template },
    });
  }

  beforeEach(async () => {
    cluster = await useCluster({ nodes: [{ name: "worker-1" }, { name: "worker-2" }] });
    [nodeservice] = await Promise.all([nodeserviceOn(cluster), deployIdleKeeper(cluster)]);
  });

  it("refuses to replace HPE's nodeservice, and takes nothing off its nodes", async () => {
    await nodeservice.up();
    await cluster.delete(`${DAEMON_SETS}/nodeservice`);
    await installHpes();
    assert.match(
      await refusalOf(nodeservice.plan()),
      /berth did not deploy .* Set berth:nodeservice: false\. Pools work/,
    );
    const writes = await cluster.writesDuring(() => nodeservice.remove());
    assert.deepEqual(
      writes.filter(({ path }) => !/berth-nodeservice|configmaps|namespaces\/hpe-nodesvc(\?|$)/.test(path)),
      [],
    );
    assert.match(nodeservice.warnings[0], /^Another nodeservice has replaced this stack's/);
    await assert.rejects(cluster.get(ROLE), { status: 404 });
  });

  it("shows and takes out what somebody has added to its DaemonSet and its role", async () => {
    await nodeservice.up();
    const { rules } = await cluster.get(ROLE);
    await cluster.patch(ROLE, { rules: [{ ...rules[0], verbs: [...rules[0].verbs, "delete"] }] });
    await cluster.patch(`${DAEMON_SETS}/nodeservice`, { spec: { template: { spec: { nodeSelector: { off: "y" } } } } });
    assert.deepEqual(await changesOf(nodeservice.plan()), [
      "ClusterRole rules[0].verbs",
      "DaemonSet spec.template.spec.nodeSelector",
    ]);
    await nodeservice.up();
    assert.deepEqual((await cluster.get(ROLE)).rules, rules);
    assert.equal((await cluster.list(AGENTS)).length, 2);
    assert.deepEqual(await changesOf(nodeservice.plan()), []);
  });

  it("shows what turning it off does, but only to the component that runs it", async () => {
    await nodeservice.up();
    const { groups } = await nodeservice.plan({ settings: false });
    const [{ names, changes }, ...others] = groups.filter(({ kind }) => kind === "Node");
    assert.deepEqual([names, others], [["worker-1", "worker-2"], []]);
    assert.deepEqual(changes[0], { subject: "label hpe.com/compute", from: "true", to: undefined, note: "undone" });
    assert.match(changes.at(-1).from, /^disk lists/);
    assert.deepEqual([groups[0].kind, groups[0].changes[0].note], ["DaemonSet", "deleted"]);
    for (const other of [{ owner: "berth/other" }, { component: "pools" }]) {
      for (const isKnown of [false, true]) {
        const plan = await (await nodeserviceOn(cluster, other)).plan({ settings: false, isKnown });
        assert.deepEqual([plan.changes, plan.findings, plan.isDue, plan.isOnCluster], [[], [], false, false]);
      }
    }
  });

  it("shows the default that follows a pool's value, and cuts long lists of nodes short", async () => {
    const nodes = ["worker-1", ...Array.from({ length: 30 }, (_, index) => `gone-${index}`)];
    await nodeservice.up({ pools: { few: { nodes, compute: false } } });
    const [table, defaults] = (await nodeservice.plan()).groups;
    assert.match(table.changes.find(({ subject }) => subject.endsWith("names")).from, / and 11 more$/);
    assert.deepEqual(defaults, {
      kind: "Node",
      names: ["worker-1"],
      changes: [{ subject: "label hpe.com/compute", from: "false", to: "true", note: "nodeservice default" }],
    });

    const many = Array.from({ length: 5000 }, (_, index) => `${"node.".repeat(42)}${index}`);
    const planning = nodeservice.plan({ pools: { many: { nodes: many, compute: false } } });
    assert.match(await refusalOf(planning), /take 10\d\d KiB.* a selector/);
  });

  it("refuses a second stack, naming the first", async () => {
    await nodeservice.up();
    const second = await nodeserviceOn(cluster, { owner: "berth/other" });
    assert.match(await refusalOf(second.plan()), /Stack berth\/test already runs the nodeservice/);
  });

  it("names a pod that cannot start and why, and finishes once it can", async () => {
    const release = cluster.holdPods((pod) => pod.spec.nodeName === "worker-2", "ImagePullBackOff", "no such image");
    const message = /pod nodeservice-\w+ on worker-2 \(ImagePullBackOff: no such image\)/;
    await until(
      "up to name the pod",
      () =>
        nodeservice.up({ stallTimeoutMs: 200, isResuming: true }).then(
          () => assert.fail("up went through"),
          (error) => message.test(error.message),
        ),
      20,
    );
    release();
    await nodeservice.up();
  });

  it("quotes the error of an agent that crashes", async () => {
    cluster.holdPods(() => true, "CrashLoopBackOff", "back-off 10s");
    await assert.rejects(nodeservice.up({ stallTimeoutMs: 0 }));
    const pods = await until("crashing pods", async () => {
      const found = await cluster.list(AGENTS);
      return found.length === 2 && found.every(({ status }) => status.containerStatuses) && found;
    });
    const terminated = {
      exitCode: 1,
      message: "agent.cjs:1\nError: NODE_NAME is not set.\n    at main\nNode.js v24\n",
    };
    const first = pods.find(({ spec }) => spec.nodeName === "worker-1");
    const containerStatuses = [{ ...first.status.containerStatuses[0], lastState: { terminated } }];
    await cluster.patch(`${AGENTS}/${first.metadata.name}/status`, { status: { containerStatuses } });
    await assert.rejects(nodeservice.up({ stallTimeoutMs: 0 }), /CrashLoopBackOff: Error: NODE_NAME is not set\./);
  });

  it("says why a pod was not even created", async () => {
    const adjust = ({ kind, spec }) => kind === "DaemonSet" && (spec.template.spec.priorityClassName = "missing");
    const message = /worker-1 \(.*no PriorityClass with name missing/;
    await until(
      "up to give the reason",
      () => nodeservice.up({ stallTimeoutMs: 200, adjust }).catch((error) => message.test(error.message)),
      20,
    );
  });

  it("refuses to deploy over a nodeservice that has come since the plan", async () => {
    const plan = await nodeservice.plan();
    await cluster.create("/api/v1/namespaces", { metadata: { name: "hpe-nodesvc" } });
    await installHpes();
    const writes = await cluster.writesDuring(() => assert.rejects(nodeservice.apply(plan), { code: "refused" }));
    assert.deepEqual(writes, []);
  });

  it("sends no request when nothing is due, but waits for the agents after a run that was cut off", async () => {
    await nodeservice.up();
    const plan = await nodeservice.plan();
    const pathsDuring = async (options) =>
      (await cluster.requestsDuring(() => nodeservice.apply(plan, options))).map(({ resource }) => resource);
    assert.deepEqual([plan.isDue, plan.permissions, await pathsDuring()], [false, [], []]);
    assert.ok((await pathsDuring({ isResuming: true })).includes("pods"));
  });

  it("is due while a rollout that was cut off has not reached every Ready node", async () => {
    await nodeservice.up();
    const release = cluster.holdPods(() => true, "ImagePullBackOff", "no such image");
    const settings = { minCpu: 1 };
    await assert.rejects(nodeservice.up({ settings, stallTimeoutMs: 0 }), { code: "stalled" });
    const { changes, isDue } = await nodeservice.plan({ settings });
    assert.deepEqual([changes, isDue], [[], true]);
    release();
    await nodeservice.up({ settings });
    assert.equal((await nodeservice.plan({ settings })).isDue, false);
  });

  it("hands over to a renamed component with no restart, and the former name's removal only drops its claims", async () => {
    await nodeservice.up();
    const podUids = async () => (await cluster.list(AGENTS)).map(({ metadata }) => metadata.uid);
    const [pods, renamed] = [await podUids(), await nodeserviceOn(cluster, { component: "renamed" })];
    await renamed.up({ isKnown: false });
    const writes = await cluster.writesDuring(() => nodeservice.remove());
    assert.deepEqual(
      writes.map(({ path }) => path.replace(/\?.*/, "")),
      [NAMESPACE],
    );
    const { labels, annotations } = (await cluster.get(NAMESPACE)).metadata;
    assert.equal(labels["pod-security.kubernetes.io/enforce"], "privileged");
    assert.doesNotMatch(annotations["berth/ledger"], /#berth\//);
    assert.deepEqual([await podUids(), (await renamed.plan()).isDue, nodeservice.warnings], [pods, false, []]);

    await hastenNamespaces(cluster);
    await renamed.remove();
    await assert.rejects(cluster.get(NAMESPACE), { status: 404 });
  });

  it("removes what a cut-off removal left, and keeps a namespace that others have come to use since the plan", async () => {
    await nodeservice.up();
    await cluster.delete(`${DAEMON_SETS}/nodeservice`);
    await cluster.delete(ROLE);
    const plan = await nodeservice.plan({ settings: false });
    await cluster.create(`${NAMESPACE}/secrets`, { metadata: { name: "mirror" } });
    await nodeservice.apply(plan);
    assert.deepEqual(await cluster.list(AGENTS), []);
    assert.equal((await cluster.node("worker-1")).metadata.annotations, undefined);
    assert.deepEqual(nodeservice.warnings, [
      "The namespace hpe-nodesvc is not deleted, because it contains objects that berth did not create: Secret mirror.",
    ]);
    assert.equal((await cluster.get(NAMESPACE)).metadata.deletionTimestamp, undefined);
    assert.equal((await nodeservice.plan({ settings: false })).isOnCluster, false);
  });

  it("keeps a namespace that holds a custom resource, or a kind that it may not list", async () => {
    await nodeservice.up();
    const reasons = async (planner) => (await planner.plan({ settings: false })).findings.map(textOf).join();
    const rules = [{ apiGroups: ["*"], resources: ["*"], verbs: ["get"] }];
    rules.push({ apiGroups: ["", "apps"], resources: ["*"], verbs: ["list"] });
    const limited = await nodeserviceOn(cluster, { kubeconfig: await cluster.kubeconfigFor({ rules }) });
    assert.match(
      await reasons(limited),
      /not deleted, because berth cannot tell .*networkpolicies\.networking\.k8s\.io/,
    );

    const version = { name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } };
    await cluster.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", {
      metadata: { name: "notes.example.com" },
      spec: {
        group: "example.com",
        scope: "Namespaced",
        names: { kind: "Note", plural: "notes" },
        versions: [version],
      },
    });
    const note = { apiVersion: "example.com/v1", kind: "Note", metadata: { name: "theirs" } };
    await until("the kind", () =>
      cluster.create("/apis/example.com/v1/namespaces/hpe-nodesvc/notes", note).catch(() => false),
    );
    await until("the note to count", async () => /did not create: Note theirs\./.test(await reasons(nodeservice)));
  });

  it("has an SCC on OpenShift only, which OpenShift's own schema accepts", async function () {
    const kinds = async () => (await nodeservice.plan()).changes.map(({ object }) => object.kind);
    assert.ok(!(await kinds()).includes("SecurityContextConstraints"));

    skipUnless(this, hasRealCrds, "the CRDs in ../shared/crds");
    const crd = parse(readFileSync(join(import.meta.dirname, "../../../shared/crds/openshift-scc.crd.yaml"), "utf8"));
    const definitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
    await cluster.create(definitions, crd);
    await until("the SCC to be planned", async () => (await kinds()).includes("SecurityContextConstraints"));
    await nodeservice.up();
    const constraints = await cluster.get(
      "/apis/security.openshift.io/v1/securitycontextconstraints/berth-nodeservice",
    );
    assert.deepEqual([constraints.allowPrivilegedContainer, constraints.allowHostPID], [true, false]);
    assert.equal((await cluster.get(NAMESPACE)).metadata.annotations["openshift.io/node-selector"], "");
    assert.deepEqual(await changesOf(nodeservice.plan()), []);
  });
});

describe("the placement helpers, with the real scheduler", () => {
  let cluster;
  const room = { cpu: "2", memory: "8Gi", pods: "20" };
  const node = (name, values, taints) => {
    const labels = { compute: "true", dataplatform: "true", usenode: "true", exclusivecluster: "none", ...values };
    const prefixed = Object.entries(labels).map(([key, value]) => [`hpe.com/${key}`, value]);
    return { name, labels: Object.fromEntries(prefixed), taints, status: { capacity: room, allocatable: room } };
  };

  /** Each node has room for two. Gives where pods land, one after the other, until one finds no node. */
  async function fillWith(placement) {
    const landed = [];
    for (;;) {
      const containers = [{ name: "work", image: "work", resources: { requests: { cpu: "1" } } }];
      const pods = "/api/v1/namespaces/default/pods";
      await cluster.create(pods, { metadata: { name: `pod-${landed.length}` }, spec: { ...placement, containers } });
      const { spec } = await until("the scheduler's verdict", async () => {
        const pod = await cluster.get(`${pods}/pod-${landed.length}`);
        return pod.status.conditions && pod;
      });
      if (!spec.nodeName) return landed;
      landed.push(spec.nodeName);
    }
  }

  beforeEach(async () => {
    const nodes = [
      node("for-compute", { dataplatform: "false" }),
      node("for-storage", { compute: "false" }),
      node("lake", { exclusivecluster: "lake" }, [{ key: "xyz", value: "true", effect: "NoSchedule" }]),
      node("pond", { exclusivecluster: "pond" }),
      node("ruled-out", { usenode: "false" }),
      { name: "unlabelled" },
    ];
    cluster = await useCluster({ nodes });
    await until("the default service account", () => cluster.get("/api/v1/namespaces/default/serviceaccounts/default"));
  });

  it("puts compute where it is wanted, then where it is not, and never on a reserved or ruled-out node", async () => {
    const landed = await fillWith(computePlacement({ tolerate: "xyz=true:NoSchedule" }));
    assert.deepEqual(landed, ["for-compute", "for-compute", "for-storage", "for-storage"]);
  });

  it("puts a storage cluster on its own and on open nodes, then on the others, and never on another cluster's", async () => {
    const landed = await fillWith(storagePlacement("lake", { tolerate: "xyz=true:NoSchedule" }));
    assert.deepEqual(landed.slice(0, 4).sort(), ["for-storage", "for-storage", "lake", "lake"]);
    assert.deepEqual(landed.slice(4), ["for-compute", "for-compute"]);
  });
});
