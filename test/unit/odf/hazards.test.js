import assert from "node:assert/strict";
import { freshInstall } from "../../../sandbox/stand-ins/odf/fresh-install.ts";
import { placementInEffect } from "../../../sandbox/stand-ins/odf/model.ts";
import { memoryWorld, OCS, odfStack, XYZ } from "../../support/odf-world.js";

const EVERYWHERE = { odf: { tolerations: "xyz=true:NoSchedule" } };

async function after(options, settings = EVERYWHERE, prepare = () => undefined) {
  const world = memoryWorld(freshInstall(options));
  prepare(world);
  const [stack, before] = [odfStack(world), placementInEffect(await world.objects())];
  const report = await stack.up(settings);
  const { spec } = world.find("StorageCluster");
  const placement = spec.placement ?? {};
  const rbd = world.find("Driver", "rbd")?.spec;
  return {
    world,
    stack,
    report,
    spec,
    placement,
    keys: Object.keys(placement).sort(),
    rbd,
    before,
    effect: placementInEffect(await world.objects()),
  };
}

// H1 to H18: each way in which the vendor's procedure, taken literally, harms a cluster.
describe("where the vendor's procedure goes wrong, berth", () => {
  it("keeps the metadata servers apart, across the real failure domain (H1)", async () => {
    const { placement } = await after({ release: "4.18" });
    const matchExpressions = [
      { key: "rook_file_system", operator: "In", values: ["ocs-storagecluster-cephfilesystem"] },
    ];
    assert.deepEqual(placement.mds.podAntiAffinity, {
      requiredDuringSchedulingIgnoredDuringExecution: [
        { labelSelector: { matchExpressions }, topologyKey: "topology.kubernetes.io/zone" },
      ],
    });
    assert.equal(placement.rgw.podAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution[0].weight, 100);
  });

  it("keeps CSI topology on, and follows it when it changes (H2)", async () => {
    const { rbd, world, stack } = await after({ topology: true });
    assert.deepEqual(rbd.nodePlugin.topology, { domainLabels: ["topology.kubernetes.io/zone"] });
    world.edit("StorageCluster", "", { spec: { managedResources: null } });
    await stack.up(EVERYWHERE);
    assert.equal(world.find("Driver", "rbd").spec.nodePlugin.topology, undefined);
  });

  it("keeps provisioners on the host network, and leaves that to the operator from 4.21 (H3)", async () => {
    assert.equal((await after({ release: "4.19", hostNetwork: true })).rbd.controllerPlugin.hostNetwork, true);
    const { report } = await after({ release: "4.21", hostNetwork: true });
    assert.doesNotMatch(JSON.stringify(report), /hostNetwork/);
  });

  it("keeps the tolerations that were there, inherited ones too (H4)", async () => {
    const mine = { key: "mine", operator: "Exists" };
    const { rbd, world } = await after({ release: "4.18", mode: "provider", subscriptionTolerations: [mine] });
    assert.deepEqual(
      rbd.nodePlugin.tolerations.map(({ key }) => key),
      [OCS.key, "node-role.kubernetes.io/master", "xyz"],
    );
    assert.deepEqual(world.find("Subscription", "odf-operator").spec.config.tolerations, [mine, XYZ]);
  });

  it("keeps the exporter and the provider server on the storage nodes, but not in external mode (H5)", async () => {
    const { placement } = await after({ release: "4.19" });
    for (const key of ["metrics-exporter", "api-server"])
      assert.match(JSON.stringify(placement[key].nodeAffinity), /openshift-storage/);
    assert.deepEqual((await after({ release: "4.19", mode: "external" })).placement["metrics-exporter"], {
      tolerations: [XYZ],
    });
  });

  it("never gives a pod the ocs toleration twice (H6)", async () => {
    const { placement, effect } = await after({ release: "4.17" });
    for (const key of ["toolbox", "metrics-exporter", "csi-plugin", "csi-provisioner"])
      assert.deepEqual(placement[key].tolerations, [XYZ]);
    for (const { tolerations } of Object.values(effect))
      assert.equal(tolerations.filter(({ key }) => key === OCS.key).length, 1);
  });

  it("reaches NFS, rbd-mirror and the arbiter where they are on, and only there (H7)", async () => {
    const optional = ["arbiter", "nfs", "rbd-mirror"];
    assert.deepEqual(
      (await after({ mode: "stretch", nfs: true, mirroring: true })).keys.filter((key) => optional.includes(key)),
      optional,
    );
    assert.deepEqual(
      (await after({})).keys.filter((key) => optional.includes(key)),
      [],
    );
  });

  it("leaves no empty key behind, even after an operator has written the block back (H8)", async () => {
    const { world, stack } = await after({ topology: true });
    world.edit("Driver", "rbd", { spec: { nodePlugin: { imagePullPolicy: "", resources: {} } } });
    await stack.destroy();
    assert.deepEqual(world.find("Driver", "rbd").spec, {});
    assert.equal(world.find("StorageCluster").spec.placement, undefined);
  });

  it("reaches OSDs through `all`, and writes no key that crashes the operator (H9)", async () => {
    for (const release of ["4.16", "4.17", "4.20"]) {
      const { keys, effect } = await after({ release });
      assert.deepEqual(
        keys.filter((key) => /osd|mon|mgr/.test(key)),
        [],
      );
      assert.deepEqual(effect["rook-ceph-osd-0"].tolerations.at(-1), XYZ);
    }
  });

  it("warns of a key that is empty on purpose, and does not bring its defaults back (H10)", async () => {
    const { placement, report } = await after({ storageCluster: { placement: { mds: {} } } });
    assert.deepEqual(placement.mds, {});
    assert.deepEqual(report.findings.find(({ message }) => /are empty/.test(message)).names, ["mds"]);
  });

  it("leaves device sets alone (H11)", async () => {
    const { spec } = await after({});
    assert.deepEqual(
      spec.storageDeviceSets,
      freshInstall().find(({ kind }) => kind === "StorageCluster").spec.storageDeviceSets,
    );
  });

  it("gives the arbiter no key while it goes by `all` (H12)", async () => {
    const arbiter = { enable: true, disableMasterNodeToleration: true };
    const { keys, effect, before } = await after({ mode: "stretch", storageCluster: { arbiter } });
    assert.ok(!keys.includes("arbiter"));
    assert.deepEqual(effect["rook-ceph-mon-c"], { rest: before["rook-ceph-mon-c"].rest, tolerations: [OCS, XYZ] });
  });

  it("patches the key that a standalone gateway goes by (H13)", async () => {
    const noobaaKeys = async (options) =>
      (await after({ mode: "standalone", ...options })).keys.filter((key) => key.startsWith("noobaa"));
    assert.deepEqual(await noobaaKeys({ release: "4.14" }), ["noobaa-standalone"]);
    assert.deepEqual(await noobaaKeys({ release: "4.15" }), ["noobaa-core"]);
    const storageCluster = { placement: { "noobaa-standalone": { tolerations: [OCS] } } };
    assert.deepEqual(await noobaaKeys({ release: "4.15", storageCluster }), ["noobaa-standalone"]);
  });

  it("finds an external cluster by any name, in any namespace, and patches what runs there (H14)", async () => {
    const { keys, rbd } = await after({
      mode: "external",
      namespace: "fusion",
      storageClusterName: "far",
      subscriptionName: "sub",
    });
    assert.deepEqual(keys, ["metrics-exporter", "noobaa-core", "toolbox"]);
    assert.deepEqual(rbd.nodePlugin.tolerations, [OCS, XYZ]);
  });

  it("takes the route to CSI that the release reads (H15)", async () => {
    const kinds = async (options) =>
      (await after(options, { odf: { nodePluginTolerations: XYZ } })).report.changes.map(({ kind }) => kind);
    assert.deepEqual(await kinds({ release: "4.15" }), ["ConfigMap"]);
    assert.deepEqual(await kinds({ release: "4.18" }), ["StorageCluster"]);
    assert.deepEqual(await kinds({ release: "4.18", mode: "provider" }), ["Driver"]);
    assert.deepEqual(await kinds({ release: "4.19" }), ["Driver"]);
  });

  it("puts blackbox-exporter in the StorageCluster, where it is read (H16)", async () => {
    const { placement, rbd } = await after({ release: "4.21" });
    assert.deepEqual(placement["blackbox-exporter"].tolerations, [OCS, XYZ]);
    assert.deepEqual(Object.keys(rbd.nodePlugin), ["tolerations"]);
  });

  it("restarts only node plugins for a pool that only mounts (H17)", async () => {
    const { report } = await after(
      { release: "4.18" },
      { pools: { infra: { selector: "infra", taints: "infra:NoSchedule" } } },
    );
    assert.deepEqual(report.findings.find(({ topic }) => topic === "restarts").names, [
      "csi-rbdplugin",
      "csi-cephfsplugin",
    ]);
  });

  it("refuses a mistyped toleration that the CRD would store (H18)", async () => {
    const tolerations = [
      { key: "a", effect: "NoSchedul" },
      { key: "a b" },
      { key: "a", operator: "Exists", value: "1" },
    ];
    await assert.rejects(
      after({}, { odf: { tolerations } }),
      /\[0\].effect: must be.*\n.*\[1\].key: "a b".*\n.*\[2\]: operator Exists takes no value/,
    );
  });
});

describe("ODF discovery", () => {
  const findings = async (world, settings = EVERYWHERE) =>
    (await odfStack(world).plan(settings)).report.findings
      .filter(({ topic }) => topic === "odf")
      .map(({ level, message }) => `${level}: ${message}`)
      .join("\n");
  const POOL = { pools: { infra: { selector: "infra", taints: "infra:NoSchedule" } } };
  const withApi = (objects) => ({
    api: {
      list: async ({ kind }) => objects.filter((object) => object.kind === kind),
      get: async () => undefined,
      versionsOf: async () => [],
    },
  });
  const subscription = (status) => ({
    kind: "Subscription",
    metadata: { name: "s", namespace: "odf" },
    spec: { name: "odf-operator" },
    status,
  });

  it("takes no ODF for an error only if berth:odf asks for it", async () => {
    assert.equal(await findings(withApi([]), POOL), "");
    assert.match(await findings(withApi([])), /^refusal: berth:odf asks for ODF/);
  });

  it("refuses while the release is unknown, unless the stack has nothing to give ODF", async () => {
    assert.match(await findings(withApi([subscription({})]), POOL), /^refusal: ODF in odf is half installed/);
    assert.equal(await findings(withApi([subscription({})]), { pools: { plain: { selector: "a" } } }), "");
  });

  it("lets nodes be prepared before there is a StorageCluster", async () => {
    const world = memoryWorld(freshInstall({ storageCluster: false }));
    assert.match(await findings(world, POOL), /^warning: .* has no StorageCluster yet/);
    assert.match(await findings(world), /^refusal: .* has no StorageCluster yet/);
  });

  it("refuses in the middle of an upgrade, but not while one waits for approval", async () => {
    const world = memoryWorld(freshInstall({ release: "4.19" }));
    world.edit("Subscription", "odf-operator", {
      status: { currentCSV: "odf-operator.v4.20.0", state: "UpgradePending" },
    });
    assert.equal(await findings(world), "");
    world.edit("StorageCluster", "", { status: { version: "4.18.9" } });
    assert.match(
      await findings(world),
      /^refusal: ODF is being upgraded: odf-operator is at 4.19 and StorageCluster .* at 4.18/,
    );
  });

  it("refuses a release before 4.14, and takes a newer one for the newest known", async () => {
    assert.match(
      await findings(withApi([subscription({ installedCSV: "odf-operator.v4.12.3" })])),
      /^refusal: This is ODF 4.12/,
    );
    assert.match(
      await findings(withApi([subscription({ installedCSV: "odf-operator.v5.3.0" })]), POOL),
      /does not know ODF 5.3, and treats it as 5.0/,
    );
  });
});
