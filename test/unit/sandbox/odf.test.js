import assert from "node:assert/strict";
import { parse, stringify } from "yaml";
import { freshInstall, MODES } from "../../../sandbox/stand-ins/odf/fresh-install.ts";
import { placementInEffect, reconciled, upgraded, workloadsOf } from "../../../sandbox/stand-ins/odf/model.ts";
import { OCS_TOLERATION as ocs } from "../../../sandbox/stand-ins/odf/objects.ts";
import { RELEASES } from "../../../sandbox/stand-ins/odf/release.ts";

const xyz = { key: "xyz", operator: "Equal", value: "true", effect: "NoSchedule" };
const only = { tolerations: [xyz] };
const RBD = "openshift-storage.rbd.csi.ceph.com";
const MDS = "rook-ceph-mds-ocs-storagecluster-cephfilesystem-a";

const named = (objects, name) => objects.find(({ metadata }) => metadata.name === name);
const rookConfig = (objects) => named(objects, "rook-ceph-operator-config").data;
const withKeys = (release, placement, options) =>
  placementInEffect(freshInstall({ release, storageCluster: { placement }, ...options }));

describe("the stand-in ODF operators", () => {
  it("leave a fresh install as it is, on each release and in each mode", () => {
    for (const release of RELEASES) {
      for (const mode of MODES) {
        const objects = freshInstall({ release, mode, nfs: true, mirroring: true });
        assert.deepEqual(reconciled(objects), objects);
        const names = workloadsOf(objects).map(({ metadata }) => metadata.name);
        assert.equal(new Set(names).size, names.length, `${release} ${mode} has a workload twice`);
        assert.equal(names.includes("rook-ceph-osd-0"), !["external", "standalone"].includes(mode));
        assert.equal(
          names.some((name) => /rbd.*plugin/.test(name)),
          mode !== "standalone",
        );
      }
    }
  });

  describe("for a placement key with only tolerations", () => {
    it("drop the default toleration and anti-affinity up to 4.19, and keep the node affinity", () => {
      const before = withKeys("4.19", {})[MDS];
      const after = withKeys("4.19", { mds: only })[MDS];
      const [term] = before.rest.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution;
      assert.equal(term.topologyKey, "topology.kubernetes.io/zone");
      assert.deepEqual(after.tolerations, [xyz]);
      assert.equal(after.rest.podAntiAffinity, undefined);
      assert.deepEqual(after.rest.nodeAffinity, before.rest.nodeAffinity);
    });

    it("keep the defaults from 4.20, but for the toleration in its first builds", () => {
      assert.deepEqual(withKeys("4.20", { mds: only })[MDS], { ...withKeys("4.20", {})[MDS], tolerations: [ocs, xyz] });
      assert.deepEqual(withKeys("4.20.0", { mds: only })[MDS].tolerations, [xyz]);
    });

    it("let the metrics exporter leave the storage nodes on 4.16 to 4.19", () => {
      assert.ok(withKeys("4.16", {})["ocs-metrics-exporter"].rest.nodeAffinity);
      assert.ok(!withKeys("4.16", { "metrics-exporter": only })["ocs-metrics-exporter"].rest.nodeAffinity);
    });

    it("repeat the ocs toleration where they add it themselves", () => {
      const both = { tolerations: [ocs, xyz] };
      const effect = withKeys("4.18", { toolbox: both, "csi-plugin": both, all: both, mon: both });
      assert.deepEqual(effect["rook-ceph-tools"].tolerations, [ocs, ocs, xyz]);
      assert.deepEqual(effect["csi-rbdplugin"].tolerations, [ocs, xyz, ocs]);
      assert.deepEqual(effect["rook-ceph-mon-a"].tolerations, [ocs, xyz, ocs, xyz]);
    });

    it("give `all` to mons, managers and OSDs, and not to the arbiter or the MDS", () => {
      const effect = withKeys("4.20", { all: only }, { mode: "stretch" });
      const reached = Object.keys(effect).filter((name) => effect[name].tolerations.some(({ key }) => key === "xyz"));
      assert.deepEqual(
        reached.map((name) => name.replace("rook-ceph-", "")),
        ["mon-a", "mon-b", "mgr-a", "osd-0", "osd-1", "osd-2"],
      );
    });

    it("read the standalone gateway's own key, and from 4.15 fall back to noobaa-core", () => {
      const noobaa = (release, placement) => withKeys(release, placement, { mode: "standalone" })["noobaa-core"];
      assert.deepEqual(noobaa("4.14", { "noobaa-core": only }).tolerations, [ocs]);
      assert.deepEqual(noobaa("4.15", { "noobaa-core": only }).tolerations, [xyz]);
      assert.ok(!noobaa("4.15", {}).rest.nodeAffinity);
      assert.ok(noobaa("4.15", { "noobaa-standalone": only }).rest.nodeAffinity);
    });
  });

  it("take an empty key for no placement at all from 4.20", () => {
    const { tolerations, rest } = withKeys("4.20", { mds: {} })[MDS];
    assert.deepEqual([tolerations, rest.nodeAffinity, rest.topologySpreadConstraints], [[], undefined, undefined]);
  });

  it("panic on an OSD key without spread constraints, on the releases that do", () => {
    assert.throws(() => withKeys("4.16", { "osd-prepare-tsc": only }), /panics/);
    assert.throws(() => withKeys("4.17", { "osd-prepare": only }), /panics/);
    assert.throws(() => withKeys("4.20", { osd: {} }), /panics/);
    assert.deepEqual(withKeys("4.18", { "osd-prepare": only }), withKeys("4.18", {}));
  });

  it("pass the parent Subscription's list on from 4.16, over what a child had", () => {
    const objects = freshInstall({ release: "4.15", subscriptionTolerations: [xyz] });
    const own = { key: "own", operator: "Exists" };
    objects.find(({ spec }) => spec?.name === "mcg-operator").spec.config = { tolerations: [own] };
    assert.deepEqual(placementInEffect(objects)["noobaa-operator"].tolerations, [ocs, own]);
    assert.deepEqual(placementInEffect(upgraded(objects, "4.16"))["noobaa-operator"].tolerations, [ocs, xyz]);
  });

  describe("for CSI", () => {
    const byHand = { CSI_PLUGIN_TOLERATIONS: stringify([{ key: "by-hand", operator: "Exists" }]) };

    it("overwrite a hand-written ConfigMap key with the placement key, and delete it with that", () => {
      let objects = freshInstall({ release: "4.17", rookConfig: byHand });
      assert.deepEqual(rookConfig(objects), byHand);

      named(objects, "ocs-storagecluster").spec.placement = { "csi-plugin": only };
      objects = reconciled(objects);
      assert.deepEqual(parse(rookConfig(objects).CSI_PLUGIN_TOLERATIONS), [xyz, ocs]);

      delete named(objects, "ocs-storagecluster").spec.placement;
      assert.equal(rookConfig(reconciled(objects)), undefined);
    });

    it("let a driver's own ConfigMap key replace the common one", () => {
      const config = { ...byHand, CSI_RBD_PLUGIN_TOLERATIONS: stringify([xyz]) };
      const effect = placementInEffect(freshInstall({ release: "4.14", rookConfig: config }));
      assert.deepEqual(effect["csi-rbdplugin"].tolerations, [xyz]);
      assert.equal(effect["csi-cephfsplugin"].tolerations[0].key, "by-hand");
    });

    it("copy the ConfigMap into a new Driver on 4.19, once", () => {
      const objects = reconciled(upgraded(freshInstall({ release: "4.18", rookConfig: byHand }), "4.19"));
      rookConfig(objects).CSI_PLUGIN_TOLERATIONS = stringify([xyz]);
      assert.deepEqual(
        placementInEffect(objects)[`${RBD}-nodeplugin`].tolerations,
        parse(byHand.CSI_PLUGIN_TOLERATIONS),
      );
    });

    it("lose topology and the host network once a Driver has blocks of its own", () => {
      const objects = freshInstall({ release: "4.20", topology: true, hostNetwork: true });
      const inherited = () => {
        const effect = placementInEffect(objects);
        const topology = effect[`${RBD}-nodeplugin`].rest.args.some((arg) => arg.startsWith("--domainlabels="));
        return [topology, effect[`${RBD}-ctrlplugin`].rest.hostNetwork];
      };
      assert.deepEqual(inherited(), [true, true]);
      named(objects, RBD).spec = { nodePlugin: only, controllerPlugin: only };
      assert.deepEqual(inherited(), [false, false]);
      assert.equal(placementInEffect(upgraded(objects, "4.21"))[`${RBD}-ctrlplugin`].rest.hostNetwork, true);
    });

    it("reset the OperatorConfig", () => {
      const objects = freshInstall();
      named(objects, "ceph-csi-operator-config").spec.driverSpecDefaults.nodePlugin = only;
      assert.deepEqual(reconciled(objects), freshInstall());
    });

    it("keep an NFS Driver only while NFS is on", () => {
      const objects = freshInstall({ nfs: true });
      assert.ok(named(objects, "openshift-storage.nfs.csi.ceph.com"));
      delete named(objects, "ocs-storagecluster").spec.nfs;
      assert.deepEqual(reconciled(objects), freshInstall());
    });
  });
});
