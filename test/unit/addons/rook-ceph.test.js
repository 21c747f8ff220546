import assert from "node:assert/strict";
import { stackOn } from "../../support/in-process.js";
import {
  assertRefused,
  AT_ONCE,
  isTainted,
  keysOf,
  start,
  TAINT,
  tainting,
  TOLERATION,
} from "../../support/keep-hazards.js";
import { INFRA, keeping } from "../../support/kept-add-ons.js";

describe("keep: [rook-ceph], on a stand-in operator in memory,", () => {
  it("opens no node outside the pool to a Ceph that uses all nodes, unless its placement leaves that out", async () => {
    const started = start(["rook"], { nodes: tainting(/worker-1/) });
    await assertRefused(started, keeping("rook-ceph"), /rook-ceph could take the blank disks .*: worker-1\./);
    const nodeSelectorTerms = [{ matchExpressions: [{ key: INFRA, operator: "Exists" }] }];
    const osd = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } };
    started.world.edit("CephCluster", "rook-ceph", { spec: { placement: { osd } } });
    assert.doesNotMatch((await started.stack.preview(keeping("rook-ceph"))).text, /blank disks/);
  });

  it("restarts the daemons of a Ceph at HEALTH_WARN with a warning, and at HEALTH_ERR only with consent", async () => {
    const started = start(["rook"]);
    const { world, stack } = started;
    const setHealth = (health) => world.edit("CephCluster", "rook-ceph", { status: { ceph: { health } } });
    setHealth("HEALTH_WARN");
    const { findings } = await stack.preview(keeping("rook-ceph"));
    assert.equal(findings.find(({ code }) => code === "cephIsUnhealthy").level, "warning");

    setHealth("HEALTH_ERR");
    assert.doesNotMatch((await stack.preview(keeping("rook"))).text, /HEALTH_ERR/);
    await assertRefused(started, keeping("rook-ceph"), /Ceph is at HEALTH_ERR[^]*stranding:CephCluster\/rook-ceph/);
    await stack.up(keeping("rook-ceph"), { allow: "stranding:CephCluster/rook-ceph", ...AT_ONCE });
    await assert.rejects(stack.destroy(), /HEALTH_ERR/);
  });

  describe("for a Ceph with onlyApplyOSDPlacement", () => {
    function startWith(storage) {
      const { world } = start(["rook"]);
      world.edit("CephCluster", "rook-ceph", { spec: { storage: { onlyApplyOSDPlacement: true, ...storage } } });
      return { world, stack: stackOn(world.api), original: world.snapshot() };
    }
    const keysWritten = (world) => Object.keys(world.find("CephCluster").spec.placement).sort();

    it("reaches OSDs on hosts and the Jobs that prepare them by their own keys, and undoes that", async () => {
      const { world, stack, original } = startWith({});
      await stack.up(keeping("rook-ceph"), AT_ONCE);
      assert.deepEqual(keysWritten(world), ["all", "osd", "prepareosd"]);
      assert.deepEqual([keysOf(world, "rook-ceph/rook-ceph-osd-0"), isTainted(world)], [["dedicated"], true]);
      assert.deepEqual((await stack.preview(keeping("rook-ceph"))).changes, []);
      assert.deepEqual((await stack.destroy(AT_ONCE)).warnings, []);
      assert.deepEqual(world.snapshot(), original);
    });

    it("opens no node outside the pool whose disks only the prepare Jobs' placement has protected", async () => {
      const started = startWith({});
      started.world.edit("Node", "worker-1", { spec: { taints: [TAINT] } });
      started.world.edit("CephCluster", "rook-ceph", { spec: { placement: { all: { tolerations: [TOLERATION] } } } });
      await assertRefused(started, keeping("rook-ceph"), /could take the blank disks .*: worker-1\./);
    });

    it("refuses at once for OSDs on claims in the pool, until their device set has the toleration", async () => {
      const started = startWith({ useAllNodes: false, storageClassDeviceSets: [{}] });
      const { world, stack } = started;
      for (const id of [0, 1, 2])
        world.edit("Deployment", `rook-ceph-osd-${id}`, { metadata: { labels: { "ceph.rook.io/pvc": `data-${id}` } } });
      const node = world.find("Deployment", "rook-ceph-osd-0").spec.template.spec.nodeSelector;
      const onItsNode = keeping("rook-ceph", undefined, { selector: node });
      await assertRefused(started, onItsNode, /onlyApplyOSDPlacement.*tolerate dedicated\S+: rook-ceph-osd-0\./);

      const storageClassDeviceSets = [{ placement: { tolerations: [TOLERATION] } }];
      world.edit("CephCluster", "rook-ceph", { spec: { storage: { storageClassDeviceSets } } });
      await stack.up(onItsNode, AT_ONCE);
      assert.deepEqual(keysWritten(world), ["all"]);
    });
  });
});
