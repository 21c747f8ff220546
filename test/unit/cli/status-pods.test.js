import assert from "node:assert/strict";
import { statusPage } from "../../../programs/cli/status/page.ts";
import { statusText } from "../../../programs/cli/status/table.ts";
import { nodeObject } from "../../../sandbox/cluster/nodes.ts";
import { statusOf } from "../../support/status.js";
import { nodePlugin, pluginPod, runningPod } from "../../support/workloads.js";

const DRIVER = "disk.example.com";
const taint = (key) => ({ key, effect: "NoSchedule" });
const nodeWith = (name, ...keys) => nodeObject({ name, taints: keys.map(taint) });
const cordoned = (node) => ({
  ...node,
  spec: { unschedulable: true, taints: [taint("node.kubernetes.io/unschedulable"), ...node.spec.taints] },
});
const levelsIn = ({ findings }) => findings.map(({ level, code }) => `${level} ${code}`);

describe("the status of a driver that is not ODF's", () => {
  const driver = { daemonSets: [nodePlugin("plugin", DRIVER)], csiDrivers: [DRIVER] };
  const nodes = [nodeWith("n", "infra")];
  const user = runningPod("db-0", "n", {
    tolerations: [{ operator: "Exists" }],
    volumes: [{ csi: { driver: DRIVER } }],
  });
  const keptOff = { a: { nodes: "n", keepOff: "default/plug*" } };

  it("is a warning where no volume needs it, whatever the pool asks of ODF, which goes unmentioned", () => {
    const status = statusOf({ ...driver, nodes, pools: { a: { nodes: "n" } } });
    assert.deepEqual(levelsIn(status), ["warning pluginBlocked"]);
    assert.match(status.findings[0].cure, /missing from DaemonSet default\/plugin\./);
    assert.doesNotMatch(statusText(status) + statusPage(status), /odf/i);
  });

  it("is in order where a pool keeps the plugin off", () => {
    const status = statusOf({ ...driver, nodes, pools: keptOff });
    assert.deepEqual([levelsIn(status), status.nodes[0].storage[0].state], [[], "blocked"]);
    assert.match(statusText(status), /^n +kept off [^]*healthy on 1 of 1/m);
  });

  it("is a problem where a volume is in use, keepOff or not", () => {
    const status = statusOf({ ...driver, nodes, pods: [user], pools: keptOff });
    assert.deepEqual(levelsIn(status), ["refusal pluginBlocked", "refusal volumesWithoutPlugin"]);
    assert.ok(status.nodes[0].isStranded);
  });

  it("is a problem where a volume is in use and the plugin is gone altogether", () => {
    const status = statusOf({ csiDrivers: [DRIVER], nodes, pods: [user] });
    assert.deepEqual(levelsIn(status), ["refusal pluginMissing", "refusal volumesWithoutPlugin"]);
  });

  describe("whose plugin is no DaemonSet", () => {
    function statusWith(spec, more) {
      const { pod, csiNodes } = pluginPod("n", DRIVER, spec);
      return statusOf({ nodes, pods: [user, { ...pod, ...more }], csiNodes });
    }
    const stateWith = (...args) => statusWith(...args).nodes[0].storage[0].state;
    const { tolerations } = user.spec;

    it("is ready if its pod is Ready and would come back, or has no controller", () => {
      assert.deepEqual([stateWith({ tolerations }), stateWith({ kind: null })], ["ready", "ready"]);
      assert.equal(stateWith({ tolerations }, { status: {} }), "failing");
    });

    it("is a problem if a taint keeps its next pod off, and names the workload to edit", () => {
      const status = statusWith({});
      assert.deepEqual(levelsIn(status).slice(0, 2), ["refusal pluginBlocked", "refusal volumesWithoutPlugin"]);
      assert.match(status.findings[0].cure, /missing from StatefulSet default\/csi\. Add it to the pod template/);
    });
  });

  for (const key of ["kubevirt.io/drain", "efs.csi.aws.com/agent-not-ready", "ToBeDeletedByClusterAutoscaler"]) {
    it(`calls for no toleration of ${key}, and no pod is out of place for it`, () => {
      const pods = [runningPod("plugin-a", "n", { kind: "DaemonSet" }), runningPod("web-0", "n")];
      const status = statusOf({ ...driver, nodes: [cordoned(nodeWith("n", key))], pods });
      assert.deepEqual(levelsIn(status), ["warning nodesCordoned"]);
      assert.match(statusText(status), /^n +cordoned +ready /m);
    });
  }
});

describe("the pods in a status", () => {
  const nodes = [nodeWith("infra-1", "infra"), nodeWith("worker-1")];
  const on = (name) => ({ nodeSelector: { "kubernetes.io/hostname": name } });

  it("do not belong where taints or labels would not admit them, static ones aside", () => {
    const pods = [
      ...["db-0", "db-1"].map((name) => runningPod(name, "infra-1")),
      runningPod("proxy-a", "infra-1", { kind: "Node" }),
      runningPod("fast-0", "worker-1", { nodeSelector: { disk: "ssd" } }),
    ];
    const status = statusOf({ nodes, pods, pools: { infra: { nodes: "infra-1", taints: "infra:NoSchedule" } } });
    assert.deepEqual(
      status.nodes.map(({ misplaced }) => misplaced.map(({ name, pods }) => [name, pods])),
      [[["db", 2]], [["fast", 1]]],
    );
    assert.match(status.nodes[1].misplaced[0].reason, /disk=ssd/);
    assert.deepEqual(
      status.findings.map(({ cure }) => cure?.includes("berth vacate --pool infra")),
      [true, undefined],
    );
  });

  it("are Pending for a taint or a label, and not merely for want of room", () => {
    const pods = [
      runningPod("router-0", undefined, on("infra-1")),
      runningPod("lost-0", undefined, on("gone")),
      runningPod("huge-0", undefined, { requests: { cpu: "100" } }),
    ];
    const status = statusOf({ nodes, pods });
    assert.deepEqual(
      status.pending.map(({ name }) => name),
      ["router", "lost"],
    );
    assert.match(status.pending[0].reason, /^on the closest matching node they would not tolerate infra:NoSchedule/);
    assert.deepEqual(levelsIn(status), ["warning podsPending", "warning podsPending"]);
  });

  it("are not told to tolerate the maintenance that keeps them Pending", () => {
    const inMaintenance = [nodes[0], cordoned(nodeWith("worker-1", "kubevirt.io/drain"))];
    const [{ code, cure }] = statusOf({ nodes: inMaintenance, pods: [runningPod("web-0")] }).findings;
    assert.equal(code, "podsPending");
    assert.doesNotMatch(cure, /tolerat/);
  });

  it("are a problem if they are Ceph's daemons and have no node, for whatever reason", () => {
    const full = {
      conditions: [{ type: "PodScheduled", status: "False", reason: "Unschedulable", message: "Insufficient cpu" }],
    };
    const pods = ["rook-ceph-osd-0-a", "rook-ceph-mon-d-canary-a"].map((name) => ({
      ...runningPod(name),
      status: full,
    }));
    const status = statusOf({ nodes, pods });
    assert.deepEqual(levelsIn(status), ["refusal storageDaemonsPending"]);
    assert.match(statusText(status), /Insufficient cpu[^]*^1 storage daemon is Pending\./m);
  });
});
