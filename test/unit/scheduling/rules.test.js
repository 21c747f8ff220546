import assert from "node:assert/strict";
import {
  daemonObstacle,
  lostTopology,
  readClusterState,
  Scheduler,
  workloadOf,
} from "../../../core/scheduling/index.ts";
import { Checks } from "../../../core/steps/checks.ts";
import {
  apart,
  asks,
  CORDON,
  cores,
  mounts,
  near,
  node,
  pod,
  REQUIRED,
  rulesAgainst,
  spread,
  stateOf,
  TAINT,
  term,
  volumeOn,
} from "../../support/scheduling.js";

const ZONE = "topology.kubernetes.io/zone";
const OPENSHIFT = "openshift.io/node-selector";
const KUBERNETES = "scheduler.alpha.kubernetes.io/node-selector";
const ZONED = [node("a1", { zone: "a" }), node("a2", { zone: "a" }), node("b1", { zone: "b" }), node("none")];
const placementOf = (pods, nodes, more, options) =>
  new Scheduler(stateOf(pods, more), nodes, options).placement(pods[0]);
const shop = (annotations) => ({ metadata: { name: "shop", annotations } });

describe("a node's labels and taints", () => {
  it("are named with the nearest miss first", () => {
    const nodes = [node("a", { role: "infra" }, { taints: [TAINT] }), node("b"), node("c")];
    assert.deepEqual(placementOf([pod("router-1", undefined, { nodeSelector: { role: "infra" } })], nodes).obstacles, [
      { rule: "taints", taints: ["infra:NoSchedule"], nodes: 1 },
      { rule: "nodeSelector", labels: ["role=infra"], nodes: 2 },
    ]);
  });

  it("need to meet only one term of a node affinity", () => {
    const nodeSelectorTerms = [
      { matchExpressions: [{ key: "zone", operator: "NotIn", values: ["a", "b"] }] },
      { matchFields: [{ key: "metadata.name", operator: "In", values: ["a2"] }] },
    ];
    const pods = [pod("web-1", undefined, { affinity: { nodeAffinity: { [REQUIRED]: { nodeSelectorTerms } } } })];
    assert.deepEqual(rulesAgainst(pods, ZONED), ["nodeSelector", null, "nodeSelector", null]);
    assert.equal(placementOf(pods, ZONED.slice(0, 3)).node, "a2");
  });

  it("include a cordon only for a caller that asks for it", () => {
    const [pods, nodes] = [
      [pod("web-1")],
      [node("a", {}, { taints: [CORDON] }), { ...node("b"), spec: { unschedulable: true } }],
    ];
    assert.equal(placementOf(pods, nodes).verdict, "fits");
    assert.deepEqual(placementOf(pods, nodes, {}, { heedsPassingTaints: true }).obstacles, [
      { rule: "passingTaints", taints: [`${CORDON.key}:NoSchedule`], nodes: 2 },
    ]);
  });
});

describe("a default node selector", () => {
  const needs = (annotations) =>
    daemonObstacle(stateOf([], { namespaces: [shop(annotations)], defaultNodeSelector: "a=1" }), "shop", {}, node("n"))
      ?.labels;

  it("is Kubernetes' annotation, or else OpenShift's, or else the cluster's", () => {
    assert.deepEqual(needs({ [KUBERNETES]: "c=3", [OPENSHIFT]: "b=2" }), ["c=3"]);
    assert.deepEqual(needs({ [OPENSHIFT]: "b=2, worker=" }), ["b=2", "worker="]);
    assert.deepEqual(needs({}), ["a=1"]);
    assert.equal(needs({ [OPENSHIFT]: "" }), undefined);
  });

  it("counts outside OpenShift only if the namespace's pods show that it is in force", async () => {
    async function annotationsWith(nodeSelector) {
      const lists = { Pod: [pod("web-1", "a", { nodeSelector })], Namespace: [shop({ [KUBERNETES]: "c=3" })] };
      const api = { request: async () => ({ metadata: {} }), list: async ({ kind }) => lists[kind] ?? [] };
      return (await readClusterState(api, new Checks())).namespaces.get("shop").metadata.annotations;
    }
    assert.deepEqual(await annotationsWith({ c: "3" }), { [KUBERNETES]: "c=3" });
    assert.deepEqual(await annotationsWith(undefined), {});
  });
});

describe("a cluster with over 300,000 pods", () => {
  it("is refused before they are listed", async () => {
    const api = {
      request: async () => ({ metadata: { remainingItemCount: 300_000 } }),
      list: async ({ kind }) => (kind === "Pod" ? assert.fail() : []),
    };
    await assert.rejects(readClusterState(api, new Checks()), { code: "limit", message: /has 300001 pods/ });
  });
});

describe("a volume", () => {
  it("ties its pod to the nodes of its affinity, and is named", () => {
    const claims = { "shop/one": { volume: volumeOn("zone", "c") }, "shop/two": { volume: volumeOn("zone", "c") } };
    const pods = [pod("db-1", undefined, mounts("one")), pod("db-2", undefined, mounts("two"))];
    const scheduler = new Scheduler(stateOf(pods, { claims }), ZONED);
    assert.deepEqual(
      pods.flatMap((each) => scheduler.placement(each).obstacles),
      Object.keys(claims).map((claim) => ({ rule: "volume", claim, volume: "pv-c", labels: ["zone=c"], nodes: 4 })),
    );
  });

  it("ties it to the zones in its labels, old or new, and to nodes in no zone", () => {
    const nodes = [node("a", { [ZONE]: "a" }), node("c", { [ZONE]: "c" }), node("none")];
    for (const key of [ZONE, "failure-domain.beta.kubernetes.io/zone"]) {
      const claims = { "shop/one": { volume: { metadata: { name: "pv", labels: { [key]: "a__b" } }, spec: {} } } };
      assert.deepEqual(rulesAgainst([pod("db-1", undefined, mounts("one"))], nodes, { claims }), [
        null,
        "volume",
        null,
      ]);
    }
  });

  const csiNodes = [{ metadata: { name: "a2" }, spec: { drivers: [{ name: "disk", topologyKeys: ["rack"] }] } }];

  it("that is ephemeral is made anew, where its class and its driver can", () => {
    const allowedTopologies = [{ matchLabelExpressions: [{ key: "zone", values: ["a"] }] }];
    const storageClass = { metadata: { name: "fast" }, provisioner: "disk", allowedTopologies };
    const claims = { "shop/job-1-tmp": { volume: volumeOn("host", "b1"), storageClass } };
    const pods = [pod("job-1", "b1", { volumes: [{ name: "tmp", ephemeral: {} }] })];
    assert.deepEqual(rulesAgainst(pods, ZONED, { claims, csiNodes }), [
      null,
      "csiTopology",
      "storageClass",
      "storageClass",
    ]);
  });

  it("has a driver that loses its topology when the label changes or goes", () => {
    const lostWith = (labels) =>
      lostTopology(stateOf([], { csiNodes }), { before: node("a2", { rack: "1" }), after: node("a2", labels) });
    const lost = [{ driver: "disk", key: "rack" }];
    assert.deepEqual([{ rack: "1", more: "" }, { rack: "2" }, {}].map(lostWith), [[], lost, lost]);
  });
});

describe("pod anti-affinity", () => {
  const SHUNNED = ["antiAffinity", "antiAffinity", null, null];
  const FREE = [null, null, null, null];

  it("keeps a pod from the domains of others, whichever of them has it, and not from its own", () => {
    assert.deepEqual(
      rulesAgainst([pod("web-1", "b1", apart(term("web", "zone"))), pod("web-2", "a1")], ZONED),
      SHUNNED,
    );
    assert.deepEqual(rulesAgainst([pod("web-1"), pod("db-1", "a1", apart(term("web", "zone")))], ZONED), SHUNNED);
  });

  it("looks into other namespaces only if it names or selects them", () => {
    const namespaces = [{ metadata: { name: "bank", labels: { team: "b" } } }];
    const against = (where) =>
      rulesAgainst(
        [pod("web-1", undefined, apart(term("db", "zone", where))), pod("db-1", "a1", {}, { namespace: "bank" })],
        ZONED,
        { namespaces },
      );
    const selecting = (team) => ({ namespaceSelector: { matchLabels: { team } } });
    assert.deepEqual([{}, selecting("a")].map(against), [FREE, FREE]);
    assert.deepEqual([{ namespaces: ["bank"] }, { namespaceSelector: {} }, selecting("b")].map(against), [
      SHUNNED,
      SHUNNED,
      SHUNNED,
    ]);
  });

  it("goes by the pod's own values of matchLabelKeys and mismatchLabelKeys", () => {
    const against = (keys) =>
      rulesAgainst(
        [
          pod("web-1", undefined, apart(term("web", "zone", keys)), { labels: { hash: "new" } }),
          pod("web-2", "a1", {}, { labels: { hash: "old" } }),
        ],
        ZONED,
      );
    assert.deepEqual([{ matchLabelKeys: ["hash"] }, { mismatchLabelKeys: ["hash"] }].map(against), [FREE, SHUNNED]);
  });
});

describe("pod affinity", () => {
  it("needs one pod that matches all terms", () => {
    const others = [pod("db-1", "a1"), pod("cache-1", "a1")];
    const against = (...terms) => rulesAgainst([pod("web-1", undefined, near(...terms)), ...others], ZONED);
    assert.deepEqual(against(term("db", "zone")), [null, null, "affinity", "affinity"]);
    assert.deepEqual(against(term("db", "zone"), term("cache", "zone")), Array(4).fill("affinity"));
  });

  it("lets the first of a group go to any domain", () => {
    assert.deepEqual(rulesAgainst([pod("web-1", "a1", near(term("web", "zone")))], ZONED), [
      null,
      null,
      null,
      "affinity",
    ]);
  });
});

describe("hard topology spread", () => {
  const nodes = [node("a", { zone: "a", disk: "ssd" }), node("b", { zone: "b" }, { taints: [TAINT] })];
  const onFirst = (more, spec) =>
    rulesAgainst([pod("web-1", undefined, { ...spread("web", "zone", more), ...spec }), pod("web-2", "a")], nodes)[0];

  it("allows no more than maxSkew, and no node outside the topology", () => {
    assert.deepEqual(rulesAgainst([pod("web-1", undefined, spread("web", "zone")), pod("web-2", "a1")], ZONED), [
      "spread",
      "spread",
      null,
      "spread",
    ]);
    assert.deepEqual([onFirst({ maxSkew: 2 }), onFirst({ whenUnsatisfiable: "ScheduleAnyway" })], [null, null]);
  });

  it("counts a tainted domain unless it honours taints", () => {
    assert.deepEqual([onFirst(), onFirst({ nodeTaintsPolicy: "Honor" })], ["spread", null]);
  });

  it("counts a domain that the pod does not select only if it ignores node affinity", () => {
    const ssd = { nodeSelector: { disk: "ssd" } };
    assert.deepEqual([onFirst({}, ssd), onFirst({ nodeAffinityPolicy: "Ignore" }, ssd)], [null, "spread"]);
  });

  it("counts as empty the domains that minDomains misses", () => {
    assert.equal(onFirst({ nodeTaintsPolicy: "Honor", minDomains: 2 }), "spread");
  });
});

describe("a host port", () => {
  it("is taken by protocol and address", () => {
    const on = (port) => ({ containers: [{ ports: [{ hostPort: 80, ...port }] }] });
    const others = [
      pod("x-1", "a1", on()),
      pod("x-2", "a2", on({ protocol: "UDP" })),
      pod("x-3", "b1", on({ hostIP: "10.0.0.2" })),
    ];
    assert.deepEqual(rulesAgainst([pod("web-1", undefined, on({ hostIP: "10.0.0.1" })), ...others], ZONED), [
      "hostPort",
      null,
      null,
      null,
    ]);
  });
});

describe("room", () => {
  const shortagesOf = (spec, allocatable) =>
    placementOf([pod("web-1", undefined, spec), pod("db-1", "a", cores("3700m"))], [node("a", {}, { allocatable })])
      .shortages;

  it("is what other pods leave of allocatable, to the millicore", () => {
    assert.equal(shortagesOf({ containers: [asks({ cpu: "100m" }), asks({ cpu: "200m" })] }), undefined);
    assert.deepEqual(shortagesOf(cores("301m")), [{ resource: "cpu", requested: 0.301, mostFree: 0.3, nodes: 1 }]);
  });

  it("is taken by sidecars and overhead too", () => {
    const spec = {
      ...cores("1"),
      initContainers: [asks({ cpu: "2" }, { restartPolicy: "Always" })],
      overhead: { cpu: "4" },
    };
    assert.equal(shortagesOf(spec)[0].requested, 7);
  });

  it("includes the number of pods, and extended resources", () => {
    const shortages = shortagesOf({ containers: [asks({ "example.com/gpu": "1" })] }, { pods: "1" });
    assert.deepEqual(
      shortages.map(({ resource }) => resource),
      ["pods", "example.com/gpu"],
    );
  });
});

describe("replicas that run on a tainted node", () => {
  function placements(pods, nodes) {
    const scheduler = new Scheduler(stateOf(pods), nodes);
    return pods.map((each) => scheduler.placement(each));
  }
  const tainted = (name, labels) => node(name, labels, { taints: [TAINT] });

  it("share one search if no node has room, but not with one that leaves room of its own", () => {
    const pods = ["a", "a", "b"].map((on, index) => pod(`web-${index}`, on, cores("3")));
    const [first, second, third] = placements(pods, [tainted("a"), node("b")]);
    assert.deepEqual([first.verdict, third.verdict], ["noRoom", "fits"]);
    assert.equal(second, first);
  });

  it("are searched for one by one if each counts for a rule where it is now", () => {
    const pods = ["a1", "b1"].map((on, index) => pod(`web-${index}`, on, apart(term("web", "zone"))));
    const nodes = [tainted("a1", { zone: "a" }), tainted("b1", { zone: "b" }), node("b2", { zone: "b" })];
    assert.deepEqual(
      placements(pods, nodes).map(({ verdict }) => verdict),
      ["nowhere", "fits"],
    );
  });
});

describe("a pod's workload", () => {
  it("is the one that people know it by", () => {
    const of = (kind, name) => {
      const ownerReferences = kind && [{ kind, name, controller: true }];
      const workload = workloadOf({
        metadata: { name: "p", labels: { "pod-template-hash": "5d8f" }, ownerReferences },
      });
      return `${workload.kind} ${workload.name} ${workload.successor}`;
    };
    assert.deepEqual(
      [
        of("ReplicaSet", "cart-5d8f"),
        of("ReplicaSet", "cart"),
        of("Job", "backup-29981234"),
        of("Job", "backup-2"),
        of("DaemonSet", "log"),
        of("Node", "a"),
        of(),
      ],
      [
        "Deployment cart scheduled",
        "ReplicaSet cart scheduled",
        "CronJob backup scheduled",
        "Job backup-2 scheduled",
        "DaemonSet log daemon",
        "Pod p static",
        "Pod p none",
      ],
    );
  });
});
