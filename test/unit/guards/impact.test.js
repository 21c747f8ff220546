import assert from "node:assert/strict";
import { parse } from "yaml";
import { findCompetingControllers } from "../../../core/guards/competing-controllers.ts";
import { findingText } from "../../../core/report/text.ts";
import { keptOffBy } from "../../../features/addons/index.ts";
import { inWords } from "../../../planner/findings.ts";
import {
  assessed,
  claiming,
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

const affinity = (...what) => ({
  affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: term(...what) } },
});

describe("the guards", () => {
  const replicas = (name, nodes, spec) =>
    nodes.map((on, index) => pod(`${name}-${index}`, on, spec, { owner: name.split("/")[1] }));

  it("only note, by workload, the pods that can move", async () => {
    const Pod = [...replicas("shop/cart", ["a", "a", "a", "b"]), pod("shop/till", "a")];
    const [note, ...others] = await assessed([tainted("a"), same(node("b"))], { Pod });
    assert.deepEqual([note.level, others], ["note", []]);
    assert.match(findingText(note), /next restart: Deployment shop\/cart, 3 pods; Deployment shop\/till, 1 pod\.$/);
  });

  it("refuse to leave a workload no node, and give a toleration to paste that cures it", async () => {
    const taint = { key: "team", value: "true", effect: "NoSchedule" };
    const nodes = [tainted("a", taint), tainted("b", taint)];
    const [refusal] = await assessed(nodes, { Pod: replicas("kube-system/dns", ["a", "b"]) });
    assert.equal(refusal.consent, "stranding");
    assert.match(
      findingText(refusal),
      /not tolerate team=true:NoSchedule.*Deployment kube-system\/dns, 2 pods on a and b/,
    );

    const cure = parse(/tolerations: \[.*?\]/.exec(refusal.cure)[0]);
    assert.deepEqual(cure, { tolerations: [taint] });
    assert.deepEqual(await findings(nodes, { Pod: replicas("kube-system/dns", ["a", "b"], cure) }), []);
  });

  it("refuse to take away the label that a workload selects, or to add one that it avoids", async () => {
    const [lost] = await assessed([relabelled("a", { tier: "web" }, {}), same(node("b"))], {
      Pod: [pod("app/web", "a", { nodeSelector: { tier: "web" } })],
    });
    assert.match(findingText(lost), /on any node.*selector or affinity needs tier=web.*app\/web[^]*leave the labels/);
    assert.deepEqual(
      await findings([relabelled("a", {}, { infra: "" })], {
        Pod: [pod("app/web", "a", affinity("infra", "DoesNotExist"))],
      }),
      ["refusal workloadsUnschedulable: Deployment app/web, 1 pod on a"],
    );
  });

  it("refuse to leave a pod no node by its local volume, and say that the volume ties it", async () => {
    const [refusal] = await assessed([tainted("a"), same(node("b"))], {
      Pod: [pod("app/db", "a", claiming("data"))],
      PersistentVolume: [volume("app", "data", { nodeAffinity: { required: term("host", "In", "a") } })],
    });
    assert.match(findingText(refusal), /not tolerate x:NoSchedule, and a volume ties them to it: Deployment app\/db/);
  });

  it("point to the pool's setting for a pod of ODF's, and not for a stranger in its namespace", async () => {
    const pinned = { nodeSelector: { host: "a" } };
    const Pod = [pod("odf/rook-ceph-osd-0", "a", pinned), pod("odf/stranger", "a", pinned), pod("odf/operator", "a")];
    const workloads = [workload("odf/rook-ceph-osd-0", pinned, "Deployment")];
    const [own, stranger, note] = await assessed([tainted("a"), same(node("b"))], { Pod, workloads });
    assert.match(findingText(own), /osd-0, 1 pod on a\.\n.*set odf: host in a pool/);
    assert.match(findingText(stranger), /stranger, 1 pod on a\.\n.*tolerations: /);
    assert.deepEqual(note.names, ["Deployment odf/operator, 1 pod"]);
  });

  it("know that anti-affinity and topology spread leave a mon no other node", async () => {
    const apart = { labelSelector: { matchLabels: { app: "mon" } }, topologyKey: "zone" };
    const specs = [
      { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [apart] } } },
      { topologySpreadConstraints: [{ ...apart, maxSkew: 1, whenUnsatisfiable: "DoNotSchedule" }] },
    ];
    for (const spec of specs) {
      const Pod = ["a", "b"].map((name) => pod(`odf/mon-${name}`, name, spec, { labels: { app: "mon" } }));
      const nodes = [
        tainted("a", TAINT, { zone: "1" }),
        same(node("b", { zone: "2" })),
        same(node("c", { zone: "2" })),
      ];
      assert.deepEqual(await findings(nodes, { Pod }), [
        "refusal workloadsUnschedulable: Deployment odf/mon-a, 1 pod on a",
      ]);
      assert.deepEqual(await findings([...nodes, same(node("d", { zone: "1" }))], { Pod }), [
        "note podsWillMove: Deployment odf/mon-a, 1 pod",
      ]);
    }
  });

  it("are not got round by draining the node first, or by scaling its OSD down", async () => {
    const pinned = { nodeSelector: { host: "a" } };
    const resting = workload("odf/rook-ceph-osd-1", pinned, "Deployment");
    resting.spec.replicas = 0;
    const Pod = [
      pod("odf/rook-ceph-osd-0", undefined, pinned),
      pod("odf/hopeless", undefined, { nodeSelector: { host: "z" } }),
    ];
    const cordon = { key: "node.kubernetes.io/unschedulable", effect: "NoSchedule" };
    const nodes = [{ before: node("a", {}, cordon), after: node("a", {}, cordon, TAINT) }, same(node("b"))];
    assert.deepEqual(await findings(nodes, { Pod, workloads: [resting] }), [
      "refusal workloadsUnschedulable: Deployment odf/rook-ceph-osd-0, 1 pod on a; Deployment odf/rook-ceph-osd-1, 1 pod on a",
    ]);
  });

  it("do not promise two pods the one node that is left", async () => {
    const apart = { labelSelector: { matchLabels: { app: "mds" } }, topologyKey: "host" };
    const spec = { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [apart] } } };
    const Pod = ["a", "b"].map((name) => pod(`odf/mds-${name}`, name, spec, { labels: { app: "mds" } }));
    assert.deepEqual(await findings([tainted("a"), tainted("b"), same(node("c"))], { Pod }), [
      "refusal workloadsUnschedulable: Deployment odf/mds-b, 1 pod on b",
      "note podsWillMove: Deployment odf/mds-a, 1 pod",
    ]);
  });

  it("warn of too little room, with the numbers", async () => {
    const asking = (memory) => ({ containers: [{ resources: { requests: { memory } } }] });
    const Pod = [pod("app/big", "a", asking("6Gi")), pod("app/other", "b", asking("7680Mi"))];
    const [warning, ...others] = await assessed([tainted("a"), same(node("b"))], { Pod });
    assert.deepEqual([warning.level, others], ["warning", []]);
    assert.match(findingText(warning), /requests 6Gi of memory, and at most 512Mi is free on the 1 node.*app\/big/);
  });

  it("tell apart the pods that nothing re-creates, and refuse nothing for them but an eviction", async () => {
    const Pod = [pod("app/bare", "a", {}, { kind: "Pod" })];
    assert.deepEqual(await findings([tainted("a")], { Pod }), ["note podsWillNotReturn: app/bare"]);
    assert.deepEqual(await findings([tainted("a", EVICTING)], { Pod }), ["refusal taintEndsPods: app/bare"]);
  });

  it("refuse evictions, also those that come after some seconds, but not of static or finished pods", async () => {
    const Pod = [
      pod("app/now", "a"),
      pod("app/later", "a", { tolerations: [{ ...X, tolerationSeconds: 60 }] }),
      pod("app/never", "a", { tolerations: [X] }),
      pod("kube-system/static", "a", {}, { kind: "Node" }),
      { ...pod("app/done", "a"), status: { phase: "Succeeded" } },
    ];
    assert.deepEqual(await findings([tainted("a", EVICTING), same(node("b"))], { Pod }), [
      "refusal taintEvicts: Deployment app/now, 1 pod; Deployment app/later, 1 pod",
    ]);
  });

  it("warn of a DaemonSet that stops being scheduled, except where a pool keeps it off", async () => {
    const DaemonSet = [workload("logs/shipper"), workload("net/agent", { tolerations: [X] })];
    const nodes = [tainted("a"), tainted("b")];
    const [warning, ...others] = await assessed(nodes, { DaemonSet });
    assert.deepEqual([warning.level, warning.names, others], ["warning", ["a", "b"], []]);
    assert.match(warning.cure, /keepOff: \[logs\/shipper\].*tolerations: /);

    const isKeptOff = keptOffBy([{ pool: { keepOff: ["logs/*"] }, nodes: [node("a")] }]);
    assert.deepEqual(await findings(nodes, { DaemonSet, isKeptOff }), ["warning daemonSetExcluded: b"]);
  });

  it("list all pods once, and only for a change that one could feel", async () => {
    async function podLists(changes, objects = {}) {
      const listed = [];
      await assessed(changes, { Pod: [pod("app/web", "a")], ...objects, listed });
      return listed.filter(({ kind, fieldSelector }) => kind === "Pod" && !fieldSelector.includes("nodeName")).length;
    }
    const gaining = relabelled("a", {}, { tier: "new" });
    assert.equal(await podLists([same(node("a")), { before: node("b", {}, TAINT), after: node("b") }]), 0);
    assert.equal(await podLists([gaining, same(node("b"))]), 0);
    assert.equal(await podLists([gaining, same(node("b", { tier: "old" }))]), 1);
    assert.equal(
      await podLists([gaining], { DaemonSet: [workload("net/agent", affinity("tier", "DoesNotExist"))] }),
      1,
    );
    assert.equal(await podLists([tainted("a", EVICTING)]), 1);
  });

  it("refuse a label that moves a node to another MachineConfigPool, except a master", async () => {
    const MachineConfigPool = ["master", "worker", "infra"].map((name) => ({
      metadata: { name },
      spec: { nodeSelector: { matchLabels: { [name]: "" } } },
    }));
    const toInfra = (name, role) => ({
      before: node(name, { [role]: "" }),
      after: node(name, { [role]: "", infra: "" }),
    });
    assert.deepEqual(await findings([toInfra("a", "worker"), toInfra("m", "master")], { MachineConfigPool }), [
      "refusal labelsReboot: a",
    ]);
  });

  it("warn of what Argo CD, Flux, a Machine or an agent pool would revert, and of nothing else", () => {
    const edited = (name, metadata, from) => ({
      source: { kind: "Node" },
      before: { metadata: { name, ...metadata } },
      edits: [{ slot: "metadata.labels.tier", from, to: "new", cause: "wanted" }],
    });
    const ofMachine = (machine) => ({ annotations: { "machine.openshift.io/machine": `api/${machine}` } });
    const machines = [
      { metadata: { namespace: "api", name: "sets" }, spec: { metadata: { labels: { tier: "old" } } } },
      { metadata: { namespace: "api", name: "silent" }, spec: {} },
    ];
    const found = findCompetingControllers(
      [
        edited("argo", { annotations: { "argocd.argoproj.io/tracking-id": "a" } }),
        edited("flux", { labels: { "kustomize.toolkit.fluxcd.io/name": "a" } }),
        edited("machine", ofMachine("sets"), "old"),
        edited("quiet", ofMachine("silent"), "old"),
        edited("aks", { labels: { "kubernetes.azure.com/agentpool": "p" } }, "old"),
        edited("added", { labels: { "kubernetes.azure.com/agentpool": "p" } }),
      ],
      machines,
    );
    assert.deepEqual(
      found.map(inWords).flatMap(({ names }) => names),
      ["argo", "flux", "machine", "aks"],
    );
  });
});
