import assert from "node:assert/strict";
import { parseConfig } from "../../../planner/config.ts";
import { DEFAULT_NODES } from "../../../sandbox/cluster/nodes.ts";
import { addOnWorld } from "../../support/addon-world.js";
import { stackOn } from "../../support/in-process.js";
import { INFRA } from "../../support/kept-add-ons.js";
import { app, running } from "../../support/services.js";
import { nodePlugin } from "../../support/workloads.js";

const ZONE = "topology.kubernetes.io/zone";
const APART = {
  podAntiAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: [
      { topologyKey: "kubernetes.io/hostname", labelSelector: { matchLabels: { app: "web" } } },
    ],
  },
};

const web = (options) => addOnWorld([], { objects: [app("Deployment", "web", options)] });
const router = (spec, options) => addOnWorld([{ name: "router", controllers: { default: spec } }], options);

async function assertRefused(world, settings, pattern) {
  const allow = ["evictions", "stranding"];
  await assert.rejects(stackOn(world.api).up(settings, { allow, stallMs: 0 }), { code: "refused", message: pattern });
  assert.deepEqual(world.writes, []);
}

/** A StatefulSet whose second replica has no pod just now, with a volume of one CSI driver for each, in these zones. */
function withVolumes(...zones) {
  const volumes = zones.map((zone, ordinal) => ({
    apiVersion: "v1",
    kind: "PersistentVolume",
    metadata: { name: `volume-${ordinal}`, labels: { [ZONE]: zone } },
    spec: { claimRef: { namespace: "default", name: `data-db-${ordinal}` }, csi: { driver: "disk.example" } },
  }));
  const db = app("StatefulSet", "db", { spec: { volumeClaimTemplates: [{ metadata: { name: "data" } }] } });
  const plugin = { apiVersion: "apps/v1", kind: "DaemonSet", ...nodePlugin("disks", "disk.example") };
  const driver = { apiVersion: "storage.k8s.io/v1", kind: "CSIDriver", metadata: { name: "disk.example" } };
  const world = addOnWorld([], { objects: [db, plugin, driver, ...volumes] });
  const { list } = world.api;
  world.api.list = async (...request) => (await list(...request)).filter(({ metadata }) => metadata.name !== "db-1");
  return world;
}

describe("a service is not moved, whatever the consent,", () => {
  it("to a pool with fewer nodes than it has replicas that keep apart", () =>
    assertRefused(
      router({ replicas: 3 }),
      running("router"),
      /Not all replicas of these workloads of router could be scheduled.*anti-affinity/,
    ));

  it("to a pool whose nodes lack a label that its own selector has", () =>
    assertRefused(
      web({ pod: { nodeSelector: { [ZONE]: "zone-c" } } }),
      running("default/web"),
      /selector.* needs topology/,
    ));

  it("to a pool that needs a cordoned node", async () => {
    const world = router({});
    world.edit("Node", "infra-2", { spec: { unschedulable: true } });
    await assertRefused(world, running("router"), /would not tolerate node.kubernetes.io\/unschedulable/);
  });

  it("to a pool whose room is taken by pods that a NoSchedule taint leaves running", async () => {
    const world = web({ pod: { requests: { cpu: "10" } } });
    const spec = { nodeName: "infra-1", containers: [{ resources: { requests: { cpu: "10" } } }] };
    const ownerReferences = [{ kind: "Job", name: "batch", controller: true }];
    world.add({
      apiVersion: "v1",
      kind: "Pod",
      metadata: { namespace: "default", name: "batch", ownerReferences },
      spec,
    });
    await assertRefused(world, running("default/web"), /Each pod requests 10 of cpu, and at most 6 is free/);
  });

  it("to a pool that the volume of any replica cannot reach", () =>
    assertRefused(
      withVolumes("zone-a", "zone-c"),
      running("default/db", undefined, { keep: "storage" }),
      /their volume needs .*zone-c/,
    ));

  it("to a pool that lacks the CSI plugin of its volumes, until the pool keeps that", async () => {
    const world = withVolumes("zone-a", "zone-b");
    await assertRefused(world, running("default/db"), /no CSI plugin of disk.example.*infra-2[^]*keep: \[storage\]/);
    await stackOn(world.api).up(running("default/db", undefined, { keep: "storage" }), { stallMs: 0 });
    assert.deepEqual(world.writes.slice(0, 2), ["update DaemonSet disks", "update StatefulSet db"]);
  });

  it("to a pool that no plain labels select", async () => {
    const cure = /Add to berth:pools.infra: labels: \{ pool: "infra" \}/;
    const pools = [
      { nodes: ["infra-1", "infra-2"], compute: true },
      { selector: `${INFRA},${ZONE} notin (zone-c)` },
      { selector: INFRA, except: "infra-2" },
      { selector: ZONE },
      { nodes: ["infra-1", "infra-2"], labels: { "kubernetes.io/os": "linux" } },
    ];
    for (const pool of pools) await assertRefused(router({}), { pools: { infra: { ...pool, runs: "router" } } }, cure);
  });

  it("behind the back of an operator", async () => {
    const owned = web({ metadata: { ownerReferences: [{ kind: "Shop", name: "main" }] } });
    await assertRefused(owned, running("default/web"), /would be reverted, because Shop main manages/);
    const labelled = web({ metadata: { labels: { "app.kubernetes.io/managed-by": "shop-operator" } } });
    await assertRefused(labelled, running("default/web"), /because an operator manages/);
  });

  it("if nothing would replace its pods", async () => {
    await assertRefused(web({ spec: { paused: true } }), running("default/web"), /paused, partitioned or OnDelete/);
    const unmanaged = addOnWorld(["registry"]);
    unmanaged.edit("Config", "cluster", { spec: { managementState: "Unmanaged" } });
    await assertRefused(unmanaged, running("registry"), /managementState is Unmanaged/);
  });
});

describe("the harm of moving a service", () => {
  const codesOf = async (world, settings) => (await stackOn(world.api).preview(settings)).codes;

  it("needs consent by name where monitoring has no volume, on the way back too", async () => {
    const config = "prometheusK8s: { volumeClaimTemplate: { spec: {} } }";
    const stack = stackOn(addOnWorld([{ name: "monitoring", config }]).api);
    const loss = {
      code: "refused",
      message: /loses the metrics and silences that they hold: \S+\/alertmanager-main\./,
    };
    await assert.rejects(stack.up(running("monitoring")), loss);
    for (const allow of ["evictions", "evictions:*/*", "evictions:openshift-monitoring/*"])
      await assert.rejects(stack.up(running("monitoring"), { allow }), loss);
    await stack.up(running("monitoring"), { allow: "evictions:openshift-monitoring/alertmanager-main" });
    assert.deepEqual((await stack.preview(running("monitoring"))).codes, []);
    await assert.rejects(stack.destroy(), loss);
  });

  it("needs consent where the registry has no lasting storage", () =>
    assert.rejects(
      stackOn(addOnWorld([{ name: "registry", storage: { emptyDir: {} } }]).api).up(running("registry")),
      /images in an emptyDir[^]*BERTH_ALLOW=evictions:openshift-image-registry\/image-registry /,
    ));

  it("is told where a load balancer has to follow, where it goes down, and where its rollout can stall", async () => {
    const onHost = router({ endpointPublishingStrategy: { type: "HostNetwork" } });
    const single = addOnWorld([{ name: "registry", replicas: 1, rolloutStrategy: "Recreate" }]);
    assert.deepEqual(await codesOf(router({}), running("router", [])), ["serviceRestarts"]);
    assert.deepEqual(await codesOf(onHost, running("router", [])), ["serviceChangesAddress", "serviceRestarts"]);
    assert.deepEqual(await codesOf(single, running("registry", [])), ["serviceGoesDown", "serviceRestarts"]);
    const apart = web({ pod: { affinity: APART } });
    assert.deepEqual(await codesOf(apart, running("default/web", [])), ["rolloutNeedsSpareNode", "serviceRestarts"]);
  });

  it("stops a destroy, until stranding is allowed, where the nodes that it came from are gone", async () => {
    const world = router({}, { nodes: DEFAULT_NODES.filter(({ name }) => name.startsWith("infra")) });
    const stack = stackOn(world.api);
    await stack.up(running("router"), { stallMs: 0 });
    await assert.rejects(stack.destroy(), /could not be scheduled on any node.*node-role.kubernetes.io\/worker/);
    await stack.destroy({ allow: "stranding", stallMs: 0 });
    assert.deepEqual(world.find("IngressController").spec, {});
  });

  it("is none where the service is not there, or the pool has no nodes", async () => {
    const world = addOnWorld(["monitoring"]);
    const { codes } = await stackOn(world.api).up(running(["gitops", "user-workload-monitoring", "shop/cart"], []));
    assert.deepEqual(codes, ["serviceNotFound", "serviceNotFound", "serviceNotFound"]);
    const empty = { pools: { spot: { selector: "spot=true", mayBeEmpty: true, runs: "monitoring" } } };
    assert.deepEqual((await stackOn(world.api).up(empty)).codes, ["poolHasNoNodes"]);
    assert.deepEqual(world.writes, []);
  });
});

describe("a taint that would strand the router", () => {
  it("is refused with runs as the cure, which then writes only the toleration", async () => {
    const world = router({ nodePlacement: { nodeSelector: { matchLabels: { [INFRA]: "" } } } });
    const stack = stackOn(world.api);
    await assert.rejects(stack.up(running([])), /could not be scheduled on any node[^]*set runs: \[router\] in a pool/);
    const { changes } = await stack.up(running("router"));
    assert.deepEqual(
      changes.flatMap(({ object, to }) => (object.kind === "Node" ? [] : to.key)),
      ["dedicated"],
    );
  });
});

describe("the words of runs", () => {
  it("are checked with the rest of the config", () => {
    const pools = {
      a: { nodes: "a", runs: ["routr", "router", "shop/*", "openshift-ingress/router-shard"] },
      b: { nodes: "b", runs: "router/default" },
    };
    const mistakes = [
      /a.runs: "routr" is neither a service.*router/,
      /a.runs: "shop\/\*" is not the namespace\/name of one Deployment/,
      /a.runs: the operator of openshift-ingress\/router-shard .*write router\/shard/,
      /b.runs: router runs in pool a too/,
    ];
    for (const mistake of mistakes) assert.throws(() => parseConfig({ pools }, { context: "c" }), mistake);
  });
});
