import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { computePlacement, storagePlacement } from "../../features/nodeservice/placement.ts";
import { hasRealCrds, until, useCluster } from "../support/cluster.js";
import { AGENTS, nodeserviceOn } from "../support/nodeservice.js";
import { skipUnless } from "../support/fake-node.js";

const NAMESPACE = "/api/v1/namespaces/hpe-nodesvc";
const DAEMON_SETS = "/apis/apps/v1/namespaces/hpe-nodesvc/daemonsets";
const ROLE = "/apis/rbac.authorization.k8s.io/v1/clusterroles/berth-nodeservice";

describe("the nodeservice's plan and steps", () => {
  let cluster, nodeservice;
  const refusalOf = async (planning) => {
    const { report, deployment } = await planning;
    assert.equal(deployment, undefined);
    return report.findings
      .filter(({ level }) => level === "refusal")
      .map(({ message, cure }) => `${message} ${cure}`)
      .join();
  };

  const changesOf = async (planning) =>
    (await planning).report.changes.flatMap(({ kind, changes }) => changes.map(({ subject }) => `${kind} ${subject}`));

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
    nodeservice = await nodeserviceOn(cluster);
  });

  it("refuses to replace HPE's nodeservice, and takes nothing off its nodes", async () => {
    await nodeservice.up();
    await cluster.delete(`${DAEMON_SETS}/nodeservice`);
    await installHpes();
    assert.match(await refusalOf(nodeservice.plan()), /not berth's .* Pools work with berth:nodeservice: false/);
    const writes = await cluster.writesDuring(() => nodeservice.remove("Nodes"));
    assert.deepEqual(
      writes.filter(({ path }) => !/berth-nodeservice|configmaps/.test(path)),
      [],
    );
    await assert.rejects(cluster.get(ROLE), { status: 404 });
  });

  it("shows and takes out what somebody has added to its DaemonSet and its role", async () => {
    await nodeservice.up();
    const { rules } = await cluster.get(ROLE);
    await cluster.patch(ROLE, { rules: [{ ...rules[0], verbs: [...rules[0].verbs, "delete"] }] });
    await cluster.patch(`${DAEMON_SETS}/nodeservice`, { spec: { template: { spec: { nodeSelector: { off: "y" } } } } });
    assert.deepEqual(await changesOf(nodeservice.plan()), [
      "ClusterRole rules",
      "DaemonSet spec.template.spec.nodeSelector",
    ]);
    await nodeservice.up({ applies: () => false });
    assert.deepEqual((await cluster.get(ROLE)).rules, rules);
    assert.equal((await cluster.list(AGENTS)).length, 2);
    assert.deepEqual(await changesOf(nodeservice.plan()), []);
  });

  it("shows what turning it off does, but only to the component that runs it", async () => {
    await nodeservice.up();
    const [{ names, changes }, ...others] = (await nodeservice.plan({ settings: false })).report.changes;
    assert.deepEqual([names, others], [["worker-1", "worker-2"], []]);
    assert.deepEqual(changes[0], { subject: "label hpe.com/compute", from: "true", to: undefined });
    assert.match(changes.at(-1).from, /^disk lists/);
    for (const other of [{ owner: "berth/other" }, { scope: "pools" }]) {
      const { report } = await (await nodeserviceOn(cluster, other)).plan({ settings: false });
      assert.deepEqual(report, { changes: [], findings: [] });
    }
  });

  it("shows the default that follows a pool's value, and cuts long lists of nodes short", async () => {
    const nodes = ["worker-1", ...Array.from({ length: 30 }, (_, index) => `gone-${index}`)];
    await nodeservice.up({ pools: { few: { nodes, compute: false } } });
    const [table, defaults] = (await nodeservice.plan()).report.changes;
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
        nodeservice.up({ patienceMs: 200 }).then(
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
    await assert.rejects(nodeservice.up({ patienceMs: 0 }));
    const pods = await until("crashing pods", async () => {
      const found = await cluster.list(AGENTS);
      return found.length === 2 && found.every(({ status }) => status.containerStatuses) && found;
    });
    const terminated = {
      exitCode: 1,
      message: "agent.cjs:1\nError: NODE_NAME is not set.\n    at main\nNode.js v24\n",
    };
    const containerStatuses = [{ ...pods[0].status.containerStatuses[0], lastState: { terminated } }];
    await cluster.patch(`${AGENTS}/${pods[0].metadata.name}/status`, { status: { containerStatuses } });
    await assert.rejects(nodeservice.up({ patienceMs: 0 }), /CrashLoopBackOff: Error: NODE_NAME is not set\./);
  });

  it("says why a pod was not even created", async () => {
    const adjust = ({ kind, spec }) => kind === "DaemonSet" && (spec.template.spec.priorityClassName = "missing");
    const message = /worker-1 \(.*no PriorityClass with name missing/;
    await until(
      "up to give the reason",
      () => nodeservice.up({ patienceMs: 200, adjust }).catch((error) => message.test(error.message)),
      20,
    );
  });

  it("stops agents that a cut-off run left out of state, and keeps a namespace that others have come to use", async () => {
    await nodeservice.up();
    await cluster.create(`${NAMESPACE}/secrets`, { metadata: { name: "mirror" } });
    await nodeservice.remove("Nodes");
    assert.deepEqual(await cluster.list(AGENTS), []);
    assert.equal((await cluster.node("worker-1")).metadata.annotations, undefined);

    await nodeservice.remove("Namespace");
    assert.deepEqual(nodeservice.warnings, [
      "The namespace hpe-nodesvc stays, because it holds what is not berth's: Secret mirror.",
    ]);
    assert.equal((await cluster.get(NAMESPACE)).metadata.deletionTimestamp, undefined);
  });

  it("has an SCC on OpenShift only, which OpenShift's own schema accepts", async function () {
    const kinds = async () =>
      (await nodeservice.plan()).deployment.stages.flatMap(Object.values).map(({ kind }) => kind);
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
