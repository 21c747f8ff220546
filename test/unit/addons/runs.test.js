import assert from "node:assert/strict";
import { parse } from "yaml";
import { DEFAULT_NODES } from "../../../sandbox/cluster/nodes.ts";
import { addOnWorld } from "../../support/addon-world.js";
import { stackOn } from "../../support/in-process.js";
import { INFRA } from "../../support/kept-add-ons.js";
import { EVICTIONS_AND_LOSSES, app, running, whereabouts } from "../../support/services.js";

const OPTIONS = { allow: EVICTIONS_AND_LOSSES, stallMs: 0 };
const LINUX = { "kubernetes.io/os": "linux" };
const [WORKER, MASTER] = ["worker", "master"].map((role) => `node-role.kubernetes.io/${role}`);
const DEDICATED = { key: "dedicated", operator: "Equal", value: "infra", effect: "NoExecute" };
const OWN = { key: "own", operator: "Exists" };
const TYPED = `# Ask the platform team first.
prometheusK8s:
    retention:   15d   # the auditors want this
    tolerations: [{ key: own, operator: Exists }]
    nodeSelector: {}
enableUserWorkload: yes
`;

const infraWith = (more) =>
  DEFAULT_NODES.map((node) =>
    node.name.startsWith("infra") ? { ...node, ...more, labels: { ...node.labels, ...more.labels } } : node,
  );
const textOf = (world) => world.find("ConfigMap", "cluster-monitoring-config").data["config.yaml"];
const podSpecOf = (world, name) =>
  (world.find("Deployment", name) ?? world.find("StatefulSet", name)).spec.template.spec;

/** The word in `runs`, the cluster, the workloads that move, and the one write. */
const CASES = [
  ["router", [["router"]], /router-default/, "update IngressController default"],
  [
    "router/shard",
    [[{ name: "router", controllers: { default: {}, shard: { nodePlacement: { tolerations: [OWN] } } } }]],
    /router-shard/,
    "update IngressController shard",
  ],
  ["registry", [["registry"]], /image-registry$/, "update Config cluster"],
  ["monitoring", [["monitoring"]], /./, "create ConfigMap cluster-monitoring-config"],
  ["monitoring", [[{ name: "monitoring", release: "4.14" }]], /./, "create ConfigMap cluster-monitoring-config"],
  [
    "monitoring",
    [[{ name: "monitoring", release: "4.22", config: TYPED }]],
    /^openshift-monitoring/,
    "update ConfigMap cluster-monitoring-config",
  ],
  [
    "user-workload-monitoring",
    [[{ name: "monitoring", userWorkload: true }]],
    /^openshift-user/,
    "update ConfigMap user-workload-monitoring-config",
  ],
  ["gitops", [["gitops"]], /./, "update GitopsService cluster"],
  [
    "default/web",
    [[], { objects: [app("Deployment", "web", { pod: { nodeSelector: LINUX } }), app("Deployment", "other")] }],
    /web/,
    "update Deployment web",
  ],
  [
    "default/db",
    [[], { objects: [app("StatefulSet", "db", { pod: { tolerations: [OWN] } })] }],
    /db/,
    "update StatefulSet db",
  ],
];

describe("a service, on its stand-in operator in memory,", () => {
  for (const [index, [word, cluster, moved, write]] of CASES.entries()) {
    it(`${word} (case ${index + 1}) moves to its pool in one write, keeps what it had, and comes back`, async () => {
      const world = addOnWorld(...cluster);
      const [original, before, stack] = [world.snapshot(), world.placement(), stackOn(world.api)];
      const settings = running(word, "dedicated=infra:NoExecute");

      const { findings } = await stack.up(settings, OPTIONS);
      assert.deepEqual(world.writes, [write, "update Node infra-1", "update Node infra-2"]);
      const restarts = findings.filter(({ code }) => code === "serviceRestarts").flatMap(({ subjects }) => subjects);
      for (const [id, nodes] of Object.entries(whereabouts(world))) {
        const [had, has] = [before[id], world.placement()[id]];
        assert.equal(
          restarts.some(({ namespace, name }) => `${namespace}/${name}` === id),
          moved.test(id),
          id,
        );
        if (!moved.test(id)) assert.deepEqual(has, had, id);
        else {
          assert.match(nodes.join(), /^infra-1(,infra-2)?$/, id);
          assert.deepEqual(has.tolerations, [...had.tolerations.filter(({ key }) => key === OWN.key), DEDICATED], id);
          assert.deepEqual(has.rest.nodeSelector, { ...(word !== "default/db" && LINUX), [INFRA]: "" }, id);
        }
      }

      world.writes.length = 0;
      assert.deepEqual((await stack.up(settings, OPTIONS)).changes, []);
      assert.deepEqual(world.writes, []);

      assert.deepEqual((await stack.destroy(OPTIONS)).warnings, []);
      assert.equal(world.writes.filter((each) => !each.includes("Node")).length, 1);
      assert.deepEqual([world.snapshot(), world.placement()], [original, before]);
    });
  }
});

describe("the defaults that a service's selector switches off", () => {
  it("are restated for the router where all nodes of the pool have them, and go when those lose them", async () => {
    const world = addOnWorld(["router"], { nodes: infraWith({ labels: { [WORKER]: "" } }) });
    const stack = stackOn(world.api);
    await stack.up(running("router"), OPTIONS);
    assert.deepEqual(podSpecOf(world, "router-default").nodeSelector, { ...LINUX, [WORKER]: "", [INFRA]: "" });

    world.writes.length = 0;
    await stack.up(running("router", undefined, { remove: { labels: WORKER } }), OPTIONS);
    assert.deepEqual(podSpecOf(world, "router-default").nodeSelector, { ...LINUX, [INFRA]: "" });
    assert.equal(world.writes[0], "update IngressController default");
  });

  it("are not restated where somebody else's selector has switched them off", async () => {
    const nodePlacement = { nodeSelector: { matchLabels: { "kubernetes.io/arch": "amd64" } } };
    const world = addOnWorld([{ name: "router", controllers: { default: { nodePlacement } } }]);
    await stackOn(world.api).up(running("router"), OPTIONS);
    assert.deepEqual(podSpecOf(world, "router-default").nodeSelector, { "kubernetes.io/arch": "amd64", [INFRA]: "" });
  });

  it("keep the registry spread over hosts, and over zones if the pool's nodes are in any", async () => {
    const spreadOn = async (nodes) => {
      const world = addOnWorld([{ name: "registry", replicas: 3 }], { nodes });
      await stackOn(world.api).up(running("registry"), OPTIONS);
      return podSpecOf(world, "image-registry").topologySpreadConstraints.map(({ topologyKey }) => topologyKey);
    };
    assert.deepEqual(await spreadOn(DEFAULT_NODES), ["kubernetes.io/hostname", "topology.kubernetes.io/zone"]);
    const inNoZone = infraWith({ labels: { "topology.kubernetes.io/zone": undefined } });
    assert.deepEqual(await spreadOn(inNoZone), ["kubernetes.io/hostname"]);
  });

  it("let monitoring's operator onto a pool's nodes that have the master taint", async () => {
    const taints = [{ key: MASTER, effect: "NoSchedule" }];
    const nodes = [...DEFAULT_NODES, { name: "infra-3", labels: { [INFRA]: "" }, taints }];
    const world = addOnWorld(["monitoring"], { nodes });
    await stackOn(world.api).up(running("monitoring"), OPTIONS);
    const keysOf = (name) => podSpecOf(world, name).tolerations.map(({ key }) => key);
    assert.deepEqual(["prometheus-operator", "thanos-querier"].map(keysOf), [[MASTER, "dedicated"], ["dedicated"]]);
  });
});

describe("monitoring's ConfigMap", () => {
  async function moved(options) {
    const world = addOnWorld([{ name: "monitoring", ...options }]);
    const stack = stackOn(world.api);
    await stack.up(running("monitoring"), OPTIONS);
    return { world, stack };
  }

  it("has the key of the metrics API that its release knows", async () => {
    for (const [release, key] of Object.entries({ 4.15: "k8sPrometheusAdapter", 4.22: "metricsServer" })) {
      const keys = Object.keys(parse(textOf((await moved({ release })).world)));
      assert.deepEqual(
        keys.filter((each) => /Adapter|Server/.test(each)),
        [key],
      );
    }
  });

  it("keeps its comments and its order", async () => {
    const { world } = await moved({ config: TYPED });
    assert.match(
      textOf(world),
      /^# Ask the platform team first.\nprometheusK8s:\n +retention: 15d # the auditors[^]*\nenableUserWorkload: yes\nalertmanagerMain:/,
    );
  });

  it("stays, if berth has created it, with what somebody has added since", async () => {
    for (const addition of ["enableUserWorkload: false\n", "# Ask first.\n"]) {
      const { world, stack } = await moved();
      world.edit("ConfigMap", "cluster-monitoring-config", { data: { "config.yaml": addition + textOf(world) } });
      await stack.destroy(OPTIONS);
      assert.ok(textOf(world).startsWith(addition) && !textOf(world).includes("nodeSelector"), textOf(world));
    }
    const { world, stack } = await moved();
    world.edit("ConfigMap", "cluster-monitoring-config", { metadata: { labels: { team: "a" } } });
    await stack.destroy(OPTIONS);
    assert.equal(textOf(world), "");
    assert.deepEqual(world.find("ConfigMap", "cluster-monitoring-config").metadata.annotations, {});
  });

  it("goes with the last of two stacks that run monitoring in the same pool", async () => {
    const { world, stack } = await moved();
    const second = stackOn(world.api, "other/prod");
    assert.deepEqual((await second.up(running("monitoring"))).codes, []);
    await stack.destroy();
    assert.deepEqual(whereabouts(world)["openshift-monitoring/prometheus-k8s"], ["infra-1", "infra-2"]);
    await second.destroy(OPTIONS);
    assert.equal(world.find("ConfigMap", "cluster-monitoring-config"), undefined);
  });
});
