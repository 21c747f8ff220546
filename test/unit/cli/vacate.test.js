import assert from "node:assert/strict";
import { ApiError } from "../../../base/errors.ts";
import { workloadOf } from "../../../core/scheduling/index.ts";
import { judgeFor } from "../../../programs/cli/vacate/judge.ts";
import { Mover } from "../../../programs/cli/vacate/mover.ts";
import { findUnwelcome, poolNamed } from "../../../programs/cli/vacate/plan.ts";
import { nodeObject } from "../../../sandbox/cluster/nodes.ts";
import { membersOf } from "../../support/status.js";
import { nodePlugin, pluginPod, runningPod, stateOf, workload } from "../../support/workloads.js";

const DRIVER = "disk.example.com";
const nodeWith = (name, ...keys) => nodeObject({ name, taints: keys.map((key) => ({ key, effect: "NoSchedule" })) });
const NODES = [nodeWith("infra-1", "infra"), nodeWith("worker-1")];

function clusterOf(pods, { nodes = NODES, claims = new Map(), csiNodes = new Map(), ...storage } = {}) {
  return {
    nodes,
    state: stateOf(pods, { claims, csiNodes }),
    storage: { daemonSets: [], csiDrivers: [], ...storage },
    budgets: [],
  };
}

describe("the pods that berth vacate looks at", () => {
  const POOLS = { infra: { nodes: ["infra-1", "infra-2"], taints: "infra:NoSchedule" } };
  const unwelcome = (nodes, pods) =>
    findUnwelcome(poolNamed("infra", membersOf(POOLS, nodes)), clusterOf(pods, { nodes }));

  it("are those on the pool's nodes that lack a toleration of a lasting taint", () => {
    const tolerations = [{ key: "infra", operator: "Exists" }];
    const nodes = [
      nodeWith("infra-1", "infra", "kubevirt.io/drain"),
      nodeWith("infra-2", "infra", "foreign"),
      nodeWith("gpu-1", "gpu"),
    ];
    const pods = [
      runningPod("a-0", "infra-1"),
      runningPod("b-0", "infra-1", { tolerations }),
      runningPod("c-0", "infra-2", { tolerations }),
      runningPod("d-0", "gpu-1"),
    ];
    assert.deepEqual(unwelcome(nodes, pods), [pods[0], pods[2]]);
  });

  it("are none until every node has the pool's taints", () => {
    assert.throws(() => unwelcome([NODES[0], nodeWith("infra-2")], []), /not on infra-2 yet. Run pulumi up first/);
  });

  it("need a pool of the stack", () => {
    assert.throws(() => poolNamed("infr", membersOf(POOLS, NODES)), /no pool infr. Its pools: infra/);
  });
});

describe("whether berth vacate may evict a pod", () => {
  function verdictOn(spec, { others = [], object, ...cluster } = {}) {
    const pod = runningPod("app-0", "infra-1", spec);
    const { stays, node } = judgeFor(clusterOf([pod, ...others], cluster))(pod, object);
    return stays?.code ?? node;
  }

  it("is no for a pod that nothing would replace, or whose work would be lost", () => {
    const kinds = [null, "Node", "DaemonSet", "Job", "ReplicaSet", "SomeOperator"];
    assert.deepEqual(
      kinds.map((kind) => verdictOn({ kind })),
      ["none", "static", "daemon", "batch", "worker-1", "worker-1"],
    );
  });

  it("is no for local data of any kind", () => {
    const claims = new Map([
      ["default/disk", { volume: { metadata: { name: "pv" }, spec: { local: { path: "/d" } } } }],
    ]);
    for (const volume of [
      { emptyDir: {} },
      { hostPath: { path: "/d" } },
      { ephemeral: {} },
      { persistentVolumeClaim: { claimName: "disk" } },
    ])
      assert.equal(verdictOn({ volumes: [volume] }, { claims }), "localData");
  });

  it("is no if the only other node is cordoned or in maintenance", () => {
    for (const key of ["node.kubernetes.io/unschedulable", "kubevirt.io/drain"])
      assert.equal(verdictOn({}, { nodes: [NODES[0], nodeWith("worker-1", key)] }), "nowhere");
  });

  it("goes by the template that the replacement comes from", () => {
    assert.equal(verdictOn({}, { object: workload("app", { nodeName: "infra-1" }) }), "pinned");
    const updated = { ...workload("app", { nodeSelector: { disk: "ssd" } }), status: { updateRevision: "2" } };
    assert.equal(verdictOn({}, { object: updated }), "nowhere");
  });

  it("is yes only if every node that it might land on has its driver's plugin", () => {
    const spec = { volumes: [{ csi: { driver: DRIVER } }] };
    const others = [runningPod("plugin-a", "worker-1", { kind: "DaemonSet" })];
    const served = { daemonSets: [nodePlugin("plugin", DRIVER)], csiDrivers: [DRIVER], others };
    assert.equal(verdictOn(spec, served), "worker-1");
    assert.equal(verdictOn(spec, { ...served, nodes: [...NODES, nodeWith("worker-2")] }), "noPlugin");
  });

  it("is no for the pod of a CSI plugin that is no DaemonSet", () => {
    const { volumes } = pluginPod("infra-1", DRIVER).pod.spec;
    assert.deepEqual([verdictOn({ volumes }), verdictOn({ volumes, kind: null })], ["plugin", "plugin"]);
  });

  it("is yes where such a plugin serves the other node, but not if its pod is not Ready", () => {
    const spec = { volumes: [{ csi: { driver: DRIVER } }] };
    const { pod, csiNodes } = pluginPod("worker-1", DRIVER);
    const daemonSets = [nodePlugin("plugin", DRIVER, { nodeSelector: { os: "other" } })];
    assert.equal(verdictOn(spec, { csiNodes, others: [pod], daemonSets }), "worker-1");
    assert.equal(verdictOn(spec, { csiNodes, others: [{ ...pod, status: {} }] }), "noPlugin");
  });

  it("does not promise the same room twice", () => {
    const pods = ["app-0", "app-1"].map((name) => runningPod(name, "infra-1", { requests: { cpu: "10" } }));
    const judge = judgeFor(clusterOf(pods));
    assert.deepEqual(
      pods.map((pod) => judge(pod).stays?.code),
      [undefined, "noRoom"],
    );
  });
});

describe("moving a workload, against a mock of its controller", () => {
  /** `replace` gives what takes an evicted pod's place, or throws as the API server would. */
  async function move({
    replace = (name) => runningPod(name, "worker-1"),
    judge = () => ({ node: "worker-1" }),
    unready,
  }) {
    let pods = ["db-0", "db-1", "db-2"].map((name) => ({
      ...runningPod(name, "infra-1"),
      ...(name === unready && { status: {} }),
    }));
    async function request({ body: { metadata } }) {
      const successors = [replace(metadata.name) ?? []]
        .flat()
        .map((pod) => ({ ...pod, metadata: { ...pod.metadata, uid: `new ${metadata.name}` } }));
      pods = [...pods.filter((pod) => pod.metadata.name !== metadata.name), ...successors];
    }
    const view = {
      ...{ judge, replicas: async () => ({ pods }), podsOf: () => pods, budgetsOver: () => [] },
      isUnwelcome: ({ spec }) => spec.nodeName === "infra-1",
    };
    const mover = new Mover(
      { api: { request }, signal: new AbortController().signal, progress() {}, stallTimeoutMs: 50 },
      view,
    );
    await mover.move(workloadOf(pods[0]), pods);
    return [mover.evicted.map(({ metadata }) => metadata.name), mover.findings.map(({ finding }) => finding.code)];
  }
  function declining(status, times) {
    return (name) => {
      if (times-- > 0) throw new ApiError(status, "no");
      return runningPod(name, "worker-1");
    };
  }

  it("takes the pod that is not Ready first", async () => {
    assert.deepEqual(await move({ unready: "db-1" }), [["db-1", "db-0", "db-2"], []]);
  });

  it("stops when no replacement comes", async () => {
    assert.deepEqual(await move({ replace: () => undefined }), [
      ["db-0"],
      ["replacementNotReady", "unhealthy", "unhealthy"],
    ]);
  });

  it("stops when the replacement is put on the same node", async () => {
    assert.deepEqual(await move({ replace: (name) => runningPod(name, "infra-1") }), [
      ["db-0"],
      Array(3).fill("cameBack"),
    ]);
  });

  it("asks again while a budget says no, until the time is up", async () => {
    assert.deepEqual(await move({ replace: declining(429, 1) }), [["db-0", "db-1", "db-2"], []]);
    assert.deepEqual(await move({ replace: declining(429, Infinity) }), [[], Array(3).fill("declined")]);
  });

  it("goes on with the next pod after a denial, or one that has gone", async () => {
    assert.deepEqual(await move({ replace: declining(403, 1) }), [["db-1", "db-2"], ["declined"]]);
    assert.deepEqual(await move({ replace: declining(404, 1) }), [["db-1", "db-2"], []]);
  });

  it("leaves a pod whose room has gone since it was shown", async () => {
    const judge = ({ metadata }) => (metadata.name === "db-2" ? { stays: { code: "noRoom" } } : { node: "worker-1" });
    assert.deepEqual(await move({ judge }), [["db-0", "db-1"], ["noRoom"]]);
  });
});
