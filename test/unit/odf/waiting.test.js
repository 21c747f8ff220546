import assert from "node:assert/strict";
import { outstandingIn } from "../../../features/addons/apply/readiness.ts";
import { rolloutOf } from "../../../features/addons/odf/apply/readiness.ts";
import { partOf } from "../../../features/addons/odf/parts.ts";
import { waitFor } from "../../../core/steps/wait.ts";
import { freshInstall } from "../../../sandbox/stand-ins/odf/fresh-install.ts";
import { memoryWorld, odfStack, XYZ } from "../../support/odf-world.js";

const READY = { conditions: [{ type: "Ready", status: "True" }] };

const ownedBy = (kind, name, owner = "o") => ({ name, ownerReferences: [{ kind, name: owner }] });

function workload(metadata, spec = {}) {
  const { name } = metadata;
  const object = {
    metadata,
    spec: { selector: { matchLabels: { app: name } }, template: { spec: {} }, ...spec },
  };
  return { ...object, kind: "Workload", part: partOf(object) };
}

function outstanding(workloads, rest = {}) {
  const parts = ["noobaa", "mds", "nodePlugin:a.csi.ceph.com"];
  const routes = parts.map((part) => ({
    kind: "Kind",
    object: { metadata: { name: "o" } },
    list: ["spec", "tolerations"],
    parts: [part],
    implied: [],
  }));
  const now = {
    routes,
    wanted: { nodePlugins: [], others: [XYZ] },
    workloads,
    pendingPods: [],
    pods: [],
    newTaints: [],
    down: [],
    ...rest,
  };
  return outstandingIn(rolloutOf(now), now);
}

describe("the wait for ODF", () => {
  it("is only for workloads that an operator looks after", () => {
    const lines = outstanding([
      workload(ownedBy("NooBaa", "noobaa-core")),
      workload(ownedBy("CephFilesystem", "rook-ceph-mds-fs-a")),
      workload({ name: "rook-ceph-mds-ocs-cephfilesystem-a" }),
      workload(ownedBy("NooBaa", "noobaa-db-pg"), { replicas: 0 }),
    ]);
    assert.deepEqual(
      lines.map((line) => line.split(" ")[1]),
      ["noobaa-core", "rook-ceph-mds-fs-a"],
    );
  });

  it("names an operator that cannot be scheduled", () => {
    const operator = workload(ownedBy("ClusterServiceVersion", "ocs-operator"));
    const pendingPods = [{ metadata: { name: "ocs-operator-a", labels: { app: "ocs-operator" } }, spec: {} }];
    const lines = outstanding([operator, workload(ownedBy("NooBaa", "noobaa-core"))], { pendingPods });
    assert.match(lines[0], /noobaa-core .*; ocs-operator-a is not running/);
  });

  it("counts a pool's pods as NooBaa's", () => {
    assert.equal(partOf({ metadata: ownedBy("BackingStore", "store-noobaa-pod-1a2b") }), "noobaa");
  });

  it("is for a Job to finish that a NoExecute taint would evict, where its successor gets the toleration", () => {
    const routes = [{ kind: "Kind", object: { metadata: { name: "o" } }, list: ["t"], parts: ["all"], implied: [] }];
    const taint = { key: "x", effect: "NoExecute" };
    const waitingFor = (name, phase) => {
      const metadata = { name, ownerReferences: [{ kind: "Job", name, controller: true }] };
      return outstanding([], {
        routes,
        wanted: { nodePlugins: [], others: [{ key: "x", operator: "Exists" }] },
        pods: [{ metadata, spec: { nodeName: "n" }, status: { phase } }],
        newTaints: [{ node: { metadata: { name: "n" }, status: READY }, taints: [taint] }],
      });
    };
    for (const job of ["rook-ceph-detect-version", "ceph-file-controller-detect-version", "rook-ceph-osd-prepare-a"]) {
      assert.match(waitingFor(`${job}-x1`, "Running")[0], /its Job has to finish first/);
      assert.deepEqual(waitingFor(`${job}-x1`, "Succeeded"), []);
    }
  });

  it("has no route to a part that the operator only made once", async () => {
    const managedResources = {
      cephFilesystems: { reconcileStrategy: "init" },
      cephCluster: { reconcileStrategy: "ignore" },
    };
    const world = memoryWorld(freshInstall({ storageCluster: { managedResources } }));
    await odfStack(world).up({ odf: { tolerations: XYZ } });
    const keys = Object.keys(world.find("StorageCluster").spec.placement);
    assert.deepEqual(
      ["all", "mds", "rgw"].filter((key) => keys.includes(key)),
      ["rgw"],
    );
  });

  it("names the node that holds up a rollout, and goes on without a rollout that cannot come if the taint evicts nothing", () => {
    const name = "a.csi.ceph.com-nodeplugin";
    const plugin = workload(ownedBy("Driver", name, "a.csi.ceph.com"), {
      template: { spec: { tolerations: [{ operator: "Exists" }] } },
    });
    const pods = [{ metadata: { name: "old", labels: { app: name } }, spec: { nodeName: "n" }, status: READY }];
    const onNode = (effect) => [{ node: { metadata: { name: "n" }, status: READY }, taints: [{ key: "x", effect }] }];
    assert.match(
      outstanding([plugin], { pods, newTaints: onNode("NoExecute"), down: ["far"] })[0],
      /waits for far to be Ready/,
    );
    assert.deepEqual(outstanding([plugin], { pods, newTaints: onNode("NoSchedule"), down: ["far"] }), []);
    assert.match(outstanding([plugin], { pods, newTaints: onNode("NoSchedule") })[0], /has not been replaced yet/);

    plugin.spec.updateStrategy = { type: "OnDelete" };
    assert.deepEqual(outstanding([plugin], { pods, newTaints: onNode("NoSchedule") }), []);
  });

  it("does not time out while a rollout gets on elsewhere", async () => {
    const run = { signal: new AbortController().signal, progress() {} };
    function waiting(headway) {
      let polls = 0;
      const outstanding = async () => (++polls < 4 ? ["a node"] : []);
      return waitFor({ what: "it", advice: "", stallTimeoutMs: 50, outstanding, headway: () => headway(polls) }, run);
    }
    await waiting((polls) => polls);
    await assert.rejects(
      waiting(() => 1),
      /No progress/,
    );
  });
});
