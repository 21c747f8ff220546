import assert from "node:assert/strict";
import { findingText } from "../../../core/report/text.ts";
import {
  assessed,
  claiming,
  csiNode,
  EVICTING,
  findings,
  node,
  pod,
  relabelled,
  same,
  TAINT,
  tainted,
  term,
  volume,
  workload,
  X,
} from "../../support/impact.js";

const RBD = "odf.rbd.csi.ceph.com";
const DISKS = "disks.example.com";
const STRANDED = "refusal volumesLosePlugin: Deployment app/db, 1 pod on a";
const MOVES = "note podsWillMove: Deployment app/db, 1 pod";
const B = same(node("b"));

const registering = (directory, spec) => ({
  containers: [{ args: [`--kubelet-registration-path=/var/lib/kubelet/plugins/${directory}/csi.sock`] }],
  ...spec,
});

describe("the guards of storage", () => {
  describe("where berth gives the plugin its tolerations", () => {
    const plugin = workload(`odf/${RBD}-nodeplugin`);
    const mounting = {
      workloads: [plugin],
      Pod: [pod("app/db", "a", claiming("data"))],
      PersistentVolume: [volume("app", "data", { csi: { driver: RBD } })],
    };

    it("refuse a taint that takes the plugin from a pod with a volume, and point to the pool's setting", async () => {
      assert.deepEqual(await findings([tainted("a"), B], mounting), [STRANDED, MOVES]);
      assert.match((await assessed([tainted("a"), B], mounting))[0].cure, /set odf: mount in a pool/);
    });

    it("let it through once the plugin is to tolerate it, or if the volume is another driver's", async () => {
      assert.deepEqual(await findings([tainted("a"), B], { ...mounting, wanted: { nodePlugins: [X] } }), [MOVES]);
      const PersistentVolume = [volume("app", "data", { csi: { driver: "ebs" } })];
      assert.deepEqual(await findings([tainted("a"), B], { ...mounting, PersistentVolume }), [
        "warning daemonSetExcluded: a",
        MOVES,
      ]);
    });

    it("see ephemeral and inline volumes", async () => {
      const Pod = [
        pod("app/e", "a", { tolerations: [X], volumes: [{ name: "v", ephemeral: {} }] }),
        pod("app/i", "a", { tolerations: [X], volumes: [{ name: "v", csi: { driver: RBD } }] }),
      ];
      const PersistentVolume = [volume("app", "e-v", { csi: { driver: RBD } })];
      assert.deepEqual(await findings([tainted("a")], { workloads: [plugin], Pod, PersistentVolume }), [
        "refusal volumesLosePlugin: Deployment app/e, 1 pod on a; Deployment app/i, 1 pod on a",
      ]);
    });

    it("refuse a rollout that would take away a plugin pod from before a foreign taint", async () => {
      const Pod = [
        pod("app/db", "a", { ...claiming("data"), tolerations: [X] }),
        pod(`odf/${RBD}-nodeplugin`, "a", {}, { kind: "DaemonSet" }),
      ];
      const input = { ...mounting, Pod, wanted: { nodePlugins: [{ key: "other", operator: "Exists" }] } };
      assert.deepEqual(await findings([same(node("a", {}, TAINT))], input), [STRANDED]);
    });

    it("warn where a toleration goes and its taint stays, and refuse that under a volume", async () => {
      const lifting = { workloads: [workload(`odf/${RBD}-nodeplugin`, { tolerations: [X] })], lifted: [X] };
      const nodes = [same(node("a", {}, TAINT)), B];
      const Pod = [pod("app/db", "a", { ...claiming("data"), tolerations: [X] })];
      assert.deepEqual(await findings(nodes, lifting), ["warning taintOutlivesToleration: a"]);
      assert.deepEqual(await findings(nodes, { ...mounting, Pod, ...lifting }), [
        STRANDED,
        "warning taintOutlivesToleration: a",
      ]);
    });

    it("go by the volume that a claim has, not by one that it once had", async () => {
      const released = { ...volume("app", "data", { csi: { driver: "ebs" } }), status: { phase: "Released" } };
      const PersistentVolume = [...mounting.PersistentVolume, released];
      assert.deepEqual(await findings([tainted("a"), B], { ...mounting, PersistentVolume }), [STRANDED, MOVES]);
    });
  });

  describe("for any other driver", () => {
    const db = (nodeName, spec) => pod("app/db", nodeName, { ...claiming("data"), tolerations: [X], ...spec });
    const using = (...plugins) => ({
      DaemonSet: plugins.map((spec, index) => workload(`csi/node-${index}`, registering(DISKS, spec))),
      Pod: [db("a")],
      PersistentVolume: [volume("app", "data", { csi: { driver: DISKS } })],
    });
    const losing = relabelled("a", { csi: "yes" }, {});

    it("refuse a taint, name the driver, and give the DaemonSet's toleration", async () => {
      const [refusal, ...others] = await assessed([tainted("a")], using({}));
      assert.deepEqual(others, []);
      assert.match(
        findingText(refusal),
        /plugin of disks\.example\.com could no longer run on some nodes.*Deployment app\/db, 1 pod on a/,
      );
      assert.match(
        refusal.cure,
        /tolerations: \[{ key: "x", operator: Exists, effect: NoSchedule }\] to DaemonSet csi\/node-0/,
      );
    });

    it("refuse it although a pool keeps the plugin off", async () => {
      assert.deepEqual(await findings([tainted("a")], { ...using({}), isKeptOff: () => true }), [STRANDED]);
    });

    it("refuse to evict a pod together with the plugin that has to unmount its volume", async () => {
      const found = await assessed([tainted("a", EVICTING), B], { ...using({}), Pod: [db("a", { tolerations: [] })] });
      assert.deepEqual(
        found.map(({ consent }) => consent),
        ["stranding", "evictions"],
      );
    });

    it("refuse to evict a plugin pod from before a foreign taint, and let another NoSchedule taint pass", async () => {
      const old = { key: "old", effect: "NoSchedule" };
      const tolerant = db("a", { tolerations: [{ operator: "Exists" }] });
      const objects = { ...using({}), Pod: [tolerant, pod("csi/node-0", "a", {}, { kind: "DaemonSet" })] };
      const adding = (taint) => [{ before: node("a", {}, old), after: node("a", {}, old, taint) }];
      assert.equal((await findings(adding(EVICTING), objects))[0], STRANDED);
      assert.deepEqual(await findings(adding(TAINT), objects), []);
    });

    it("refuse to remove a label that the plugin selects, unless another of its DaemonSets takes over", async () => {
      const selecting = { nodeSelector: { csi: "yes" } };
      assert.deepEqual(await findings([losing], using(selecting)), [STRANDED]);
      const moved = relabelled("a", { csi: "yes" }, { csi: "new" });
      assert.deepEqual(await findings([moved], using(selecting, { nodeSelector: { csi: "new" } })), [
        "warning daemonSetExcluded: a",
      ]);
    });

    it("refuse to remove a label that the plugin's namespace, or OpenShift, selects by default", async () => {
      const Namespace = [{ metadata: { name: "csi", annotations: { "openshift.io/node-selector": "csi=yes" } } }];
      assert.deepEqual(await findings([losing], { ...using({}), Namespace }), [STRANDED]);
      const Scheduler = [{ metadata: { name: "cluster" }, spec: { defaultNodeSelector: "csi=yes" } }];
      assert.equal((await findings([losing], { ...using({}), Scheduler }))[0], STRANDED);
    });

    it("refuse for a plugin that never names its driver, and say that it is inferred", async () => {
      const DaemonSet = [workload("csi/node", registering("some-directory"))];
      const [refusal] = await assessed([tainted("a")], { ...using(), DaemonSet });
      assert.match(
        findingText(refusal),
        /app\/db[^]*No workload names this driver, and DaemonSet csi\/node may be its plugin/,
      );
    });

    it("refuse to leave a pod only nodes that lack its plugin", async () => {
      const objects = {
        ...using({ tolerations: [X], nodeSelector: { csi: "yes" } }),
        Pod: [db("a", { tolerations: [] })],
      };
      const nodes = [tainted("a", TAINT, { csi: "yes" }), B];
      assert.deepEqual(await findings(nodes, objects), [
        "refusal volumesMountNowhere: Deployment app/db, 1 pod",
        MOVES,
      ]);
      assert.deepEqual(await findings([nodes[0], same(node("c", { csi: "yes" }))], objects), [MOVES]);
    });

    it("warn if a pod that must move may get a node that lacks its plugin", async () => {
      const objects = {
        ...using({ tolerations: [X], nodeSelector: { csi: "yes" } }),
        Pod: [db("a", { tolerations: [] })],
      };
      const [a, c] = [tainted("a", TAINT, { csi: "yes" }), same(node("c", { csi: "yes" }))];
      const closed = same(node("d", {}, TAINT));
      assert.deepEqual(await findings([a, B, c], objects), [
        "warning volumesMayNotMount: Deployment app/db, 1 pod",
        MOVES,
      ]);
      assert.match((await assessed([a, B, c, closed], objects))[0].message, /plugin of disks.example.com on b, where/);
      assert.deepEqual(await findings([a, c, closed], objects), [MOVES]);
      assert.deepEqual(await findings([a, B, c], { ...objects, Pod: [db("c"), db(undefined)] }), []);
    });

    it("warn of a waiting pod only for the nodes that lose the plugin", async () => {
      const objects = { ...using({ nodeSelector: { csi: "yes" } }), Pod: [db(undefined)] };
      const nodes = [tainted("a", TAINT, { csi: "yes" }), B, same(node("c", { csi: "yes" }))];
      assert.match((await assessed(nodes, objects))[0].message, /plugin of disks.example.com on a, where/);
    });

    it("are not got round by draining the node first", async () => {
      const Pod = [db(undefined, { nodeSelector: { host: "a" } })];
      assert.deepEqual(await findings([tainted("a"), B], { ...using({}), Pod }), [
        "refusal volumesMountNowhere: Deployment app/db, 1 pod",
        "warning daemonSetExcluded: a",
      ]);
    });
  });

  describe("for a plugin that is no DaemonSet", () => {
    const mounting = (...paths) => paths.map((path) => ({ name: "v", hostPath: { path: `/var/lib/kubelet/${path}` } }));
    function plugin(kind, spec, directory = DISKS, on = "a") {
      const volumes = mounting("plugins_registry/", `plugins/${directory}`);
      return pod("csi/plugin", on, { volumes, ...spec }, { kind });
    }
    const using = (pods, tolerations = [X]) => ({
      Pod: [pod("app/db", "a", { ...claiming("data"), tolerations }), ...pods],
      PersistentVolume: [volume("app", "data", { csi: { driver: DISKS } })],
      CSINode: [csiNode("a", [{ name: DISKS }])],
    });
    const stranding = async (change, objects) =>
      (await findings([change, B], objects)).filter((line) => / volumes/.test(line));
    const evicting = tainted("a", EVICTING);

    it("refuse a taint or a label that takes it from a pod, and name its workload", async () => {
      for (const kind of ["Deployment", "StatefulSet"]) {
        assert.deepEqual(await stranding(evicting, using([plugin(kind)])), [STRANDED]);
        assert.deepEqual(await stranding(evicting, using([plugin(kind, { tolerations: [X] })])), []);
        const selecting = using([plugin(kind, { nodeSelector: { csi: "yes" } })]);
        assert.deepEqual(await stranding(relabelled("a", { csi: "yes" }, {}), selecting), [STRANDED]);
        const [refusal] = await assessed([tainted("a"), B], using([plugin(kind)]));
        assert.match(refusal.cure, new RegExp(`^Move the pods first. Or add tolerations: .* to ${kind} csi/plugin`));
      }
    });

    it("refuse only to evict one with no controller, and nothing for a static one", async () => {
      assert.deepEqual(await stranding(evicting, using([plugin("Pod")])), [STRANDED]);
      assert.deepEqual(await stranding(tainted("a"), using([plugin("Pod")])), []);
      assert.deepEqual(await stranding(evicting, using([plugin("Node")])), []);
    });

    it("infer one that never names its driver, but only on a node where the driver is registered", async () => {
      const objects = using([plugin("StatefulSet", {}, "some-directory")]);
      const [refusal] = await assessed([evicting, B], objects);
      assert.match(refusal.cure, /No workload names this driver, and StatefulSet csi\/plugin may be its plugin/);
      assert.deepEqual(await stranding(evicting, { ...objects, CSINode: [] }), []);
    });

    it("refuse to send a pod away from the only node that has it", async () => {
      assert.deepEqual(await stranding(tainted("a"), using([plugin("StatefulSet", { tolerations: [X] })], [])), [
        "refusal volumesMountNowhere: Deployment app/db, 1 pod",
      ]);
    });

    it("do not take a controller beside the driver's DaemonSet for one", async () => {
      const beside = (ofDaemonSet, ofController) => ({
        ...using([plugin("Deployment", ofController), pod("csi/node", "a", ofDaemonSet, { kind: "DaemonSet" })]),
        DaemonSet: [workload("csi/node", registering(DISKS, ofDaemonSet))],
      });
      assert.deepEqual(await stranding(tainted("a"), beside({ tolerations: [X] }, {})), []);
      assert.deepEqual(await stranding(tainted("a"), beside({}, { tolerations: [X] })), [STRANDED]);
    });
  });

  describe("for a volume that no pod uses", () => {
    const pinned = (claim, spec, hosts = ["a"]) =>
      volume("app", claim, { nodeAffinity: { required: term("host", "In", ...hosts) }, ...spec });
    function scaledDown(spec, more) {
      const object = workload("app/db", spec);
      return { metadata: object.metadata, spec: { ...object.spec, replicas: 0, ...more } };
    }
    const resting = (spec, PersistentVolume = [pinned("data")]) => ({
      PersistentVolume,
      Deployment: [scaledDown({ ...claiming("data"), ...spec })],
    });
    const REFUSED = ["refusal workloadsUnschedulable: Deployment app/db, 1 pod on a"];

    it("refuse a taint that strands its Deployment, unless that tolerates it or could not start before", async () => {
      assert.deepEqual(await findings([tainted("a"), B], resting()), REFUSED);
      assert.deepEqual(await findings([tainted("a"), B], resting({ tolerations: [X] })), []);
      assert.deepEqual(await findings([tainted("a"), B], resting({ nodeSelector: { host: "b" } })), []);
    });

    it("refuse it where the other nodes were tainted earlier, and on top of a taint that is tolerated", async () => {
      const shared = resting({}, [pinned("data", {}, ["a", "b"])]);
      assert.deepEqual(await findings([tainted("a"), same(node("b", {}, TAINT))], shared), REFUSED);
      const twice = { before: node("a", {}, TAINT), after: node("a", {}, TAINT, { ...TAINT, key: "y" }) };
      assert.deepEqual(await findings([twice, B], resting({ tolerations: [X] })), REFUSED);
    });

    it("find the replicas of a StatefulSet by the names of their claims", async () => {
      const StatefulSet = [scaledDown({}, { volumeClaimTemplates: [{ metadata: { name: "data" } }] })];
      const PersistentVolume = [pinned("data-db-0", {}, ["b"]), pinned("data-db-12"), pinned("data-db-old-0")];
      assert.deepEqual(await findings([tainted("a"), B], { StatefulSet, PersistentVolume }), [
        "refusal workloadsUnschedulable: StatefulSet app/db, 1 pod on a",
        "warning volumesBehindTaints: data-db-old-0 (claim app/data-db-old-0)",
      ]);
    });

    it("refuse if its workload tolerates the taint and its plugin does not", async () => {
      const objects = resting({ tolerations: [X] }, [pinned("data", { csi: { driver: DISKS } })]);
      const DaemonSet = [workload("csi/node", registering(DISKS))];
      assert.deepEqual(await findings([tainted("a"), B], { ...objects, DaemonSet }), [
        "refusal volumesMountNowhere: Deployment app/db, 1 pod",
        "warning daemonSetExcluded: a",
      ]);
    });

    it("say nothing, and list each kind once, if it keeps an untainted node or is released", async () => {
      const released = { ...pinned("old"), status: { phase: "Released" } };
      const [PersistentVolume, listed] = [[pinned("data", {}, ["a", "b"]), released], []];
      assert.deepEqual(await findings([tainted("a"), B], { PersistentVolume, listed }), []);
      const kinds = listed.map(({ kind }) => kind).filter((kind) => /Volume|Deployment|StatefulSet/.test(kind));
      assert.deepEqual(kinds.sort(), ["Deployment", "PersistentVolume", "StatefulSet"]);
    });
  });

  describe("for a label that volumes need", () => {
    const moved = relabelled("a", { zone: "1" }, { zone: "2" });
    const PersistentVolume = [volume("app", "data", { nodeAffinity: { required: term("zone", "In", "1") } })];

    it("refuse to leave a bound volume no node, although no pod uses it just now", async () => {
      assert.deepEqual(await findings([moved], { PersistentVolume }), [
        "refusal volumesLoseNodes: data (claim app/data)",
      ]);
      assert.deepEqual(await findings([moved, same(node("b", { zone: "1" }))], { PersistentVolume }), []);
    });

    it("name the workload instead, where there is one", async () => {
      assert.deepEqual(await findings([moved], { PersistentVolume, Pod: [pod("app/db", "a", claiming("data"))] }), [
        "refusal workloadsUnschedulable: Deployment app/db, 1 pod on a",
      ]);
    });

    it("refuse to change a label that a driver has registered as topology, and no other", async () => {
      const CSINode = [csiNode("a", [{ name: DISKS, topologyKeys: ["zone"] }])];
      assert.deepEqual(await findings([moved], { CSINode }), ["refusal topologyLabelChanges: a"]);
      assert.deepEqual(await findings([relabelled("a", { zone: "1", b: "" }, { zone: "1" })], { CSINode }), []);
    });
  });
});
