import assert from "node:assert/strict";
import { assessImpact } from "../../../core/guards/assess.ts";
import { findCompetingControllers } from "../../../core/guards/competing-controllers.ts";
import { readImpactInput } from "../../../core/guards/impact-input.ts";
import { Checks } from "../../../core/steps/checks.ts";
import { forecastOf, specsAfter } from "../../../features/addons/odf/forecast.ts";
import { inWords } from "../../../planner/findings.ts";
import { partOf } from "../../../features/addons/odf/workloads.ts";

const RBD = "odf.rbd.csi.ceph.com";
const TAINT = { key: "x", effect: "NoSchedule" };
const EVICTING = { key: "x", effect: "NoExecute" };
const X = { key: "x", operator: "Exists" };

const node = (name, labels = {}, ...taints) => ({
  metadata: { name, labels: { host: name, ...labels } },
  spec: { taints },
});
const same = (object) => ({ before: object, after: object });
const tainted = (name, taint = TAINT, labels = {}) => ({
  before: node(name, labels),
  after: node(name, labels, taint),
});
const pod = (id, nodeName, spec = {}, { kind = "ReplicaSet", labels } = {}) => {
  const [namespace, name] = id.split("/");
  return {
    metadata: { namespace, name, labels: labels ?? { app: name }, ownerReferences: [{ kind, controller: true }] },
    spec: { nodeName, ...spec },
  };
};
const workload = (id, spec = {}) => {
  const [namespace, name] = id.split("/");
  const object = {
    metadata: { namespace, name },
    spec: { selector: { matchLabels: { app: name } }, template: { spec } },
  };
  return { ...object, part: partOf(object) };
};
const claiming = (claimName) => ({ volumes: [{ name: "v", persistentVolumeClaim: { claimName } }] });
const volume = (namespace, name, spec) => ({ metadata: { name }, spec: { claimRef: { namespace, name }, ...spec } });

/** Runs the guards over a mock of the API. ODF's parts are about to get the tolerations in `wanted`, or to lose those in `lifted`. */
async function findings(nodes, { Pod = [], workloads = [], wanted = {}, lifted, ...lists }) {
  const list = async ({ kind, namespace }, { fieldSelector = "", keep = () => true } = {}) => {
    const onNode = /spec.nodeName=(.*)/.exec(fieldSelector)?.[1];
    return ({ Pod, ...lists }[kind] ?? []).filter(
      (object) =>
        keep(object) &&
        (!namespace || object.metadata.namespace === namespace) &&
        (!onNode || object.spec.nodeName === onNode),
    );
  };
  const routes = workloads.map(({ part }) => ({ object: {}, list: ["tolerations"], parts: [part], implied: [] }));
  const specAfter = specsAfter(
    lifted ? [] : routes,
    { nodePlugins: [], others: [], ...wanted },
    ({ object }) => object,
    lifted,
  );
  const odf = forecastOf({ namespace: "odf", workloads }, specAfter);
  const found = assessImpact(await readImpactInput({ list }, nodes, [odf], new Checks()));
  return found.map(inWords).map(({ level, topic, names }) => `${level} ${topic}: ${names.join(", ")}`);
}

describe("the guards", () => {
  const plugin = workload(`odf/${RBD}-nodeplugin`);
  const mounting = {
    workloads: [plugin],
    Pod: [pod("app/db", "a", claiming("data"))],
    PersistentVolume: [volume("app", "data", { csi: { driver: RBD } })],
  };

  it("refuse a taint that takes the CSI plugin from a pod with a volume", async () => {
    assert.deepEqual(await findings([tainted("a")], mounting), [
      "refusal stranding: app/db on a",
      "note moves: app/db",
    ]);
  });

  it("let it through once the plugin is to tolerate it, or if the volume is another driver's", async () => {
    assert.deepEqual(await findings([tainted("a")], { ...mounting, wanted: { nodePlugins: [X] } }), [
      "note moves: app/db",
    ]);
    const PersistentVolume = [volume("app", "data", { csi: { driver: "ebs" } })];
    assert.deepEqual(await findings([tainted("a")], { ...mounting, PersistentVolume }), ["note moves: app/db"]);
  });

  it("see ephemeral and inline volumes", async () => {
    const Pod = [
      pod("app/e", "a", { tolerations: [X], volumes: [{ name: "v", ephemeral: {} }] }),
      pod("app/i", "a", { tolerations: [X], volumes: [{ name: "v", csi: { driver: RBD } }] }),
    ];
    const PersistentVolume = [volume("app", "e-v", { csi: { driver: RBD } })];
    assert.deepEqual(await findings([tainted("a")], { workloads: [plugin], Pod, PersistentVolume }), [
      "refusal stranding: app/e on a, app/i on a",
    ]);
  });

  it("refuse a label change that the plugin's affinity does not survive", async () => {
    const change = { before: node("a", { csi: "yes" }), after: node("a") };
    const workloads = [workload(`odf/${RBD}-nodeplugin`, { nodeSelector: { csi: "yes" } })];
    assert.deepEqual(await findings([change], { ...mounting, workloads }), ["refusal stranding: app/db on a"]);
  });

  it("refuse a rollout that would take away a plugin pod from before a foreign taint", async () => {
    const Pod = [...mounting.Pod, pod(`odf/${RBD}-nodeplugin`, "a", {}, { kind: "DaemonSet" })];
    const input = { ...mounting, Pod, wanted: { nodePlugins: [{ key: "other", operator: "Exists" }] } };
    assert.deepEqual(await findings([same(node("a", {}, TAINT))], input), ["refusal stranding: app/db on a"]);
  });

  it("warn where a toleration goes and its taint stays, and refuse that under a volume", async () => {
    const lifting = { workloads: [workload(`odf/${RBD}-nodeplugin`, { tolerations: [X] })], lifted: [X] };
    const nodes = [same(node("a", {}, TAINT)), same(node("b"))];
    assert.deepEqual(await findings(nodes, lifting), ["warning coverage: a"]);
    assert.deepEqual(await findings(nodes, { ...mounting, ...lifting }), [
      "refusal stranding: app/db on a",
      "warning coverage: a",
    ]);
  });

  it("refuse to leave an ODF pod no node, by its selector or by its local volume", async () => {
    const onA = {
      required: { nodeSelectorTerms: [{ matchExpressions: [{ key: "host", operator: "In", values: ["a"] }] }] },
    };
    const Pod = [
      pod("odf/osd", "a", { nodeSelector: { host: "a" } }),
      pod("odf/mon", "a", claiming("mon")),
      pod("odf/operator", "a"),
    ];
    assert.deepEqual(
      await findings([tainted("a"), same(node("b"))], {
        Pod,
        PersistentVolume: [volume("odf", "mon", { nodeAffinity: onA })],
      }),
      ["refusal stranding: odf/osd on a, odf/mon on a", "note moves: odf/operator"],
    );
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
      assert.deepEqual(await findings(nodes, { Pod }), ["refusal stranding: odf/mon-a on a"]);
      assert.deepEqual(await findings([...nodes, same(node("d", { zone: "1" }))], { Pod }), ["note moves: odf/mon-a"]);
    }
  });

  it("are not got round by draining the node first, or by scaling its OSD down", async () => {
    const pinned = { nodeSelector: { host: "a" } };
    const resting = workload("odf/rook-ceph-osd-1", pinned);
    resting.spec.replicas = 0;
    const Pod = [
      pod("odf/rook-ceph-osd-0", undefined, pinned),
      pod("odf/hopeless", undefined, { nodeSelector: { host: "z" } }),
    ];
    const cordon = { key: "node.kubernetes.io/unschedulable", effect: "NoSchedule" };
    const nodes = [{ before: node("a", {}, cordon), after: node("a", {}, cordon, TAINT) }, same(node("b"))];
    assert.deepEqual(await findings(nodes, { Pod, workloads: [resting] }), [
      "refusal stranding: odf/rook-ceph-osd-0 on a, odf/rook-ceph-osd-1 on a",
    ]);
  });

  it("do not promise two pods the one node that is left", async () => {
    const term = { labelSelector: { matchLabels: { app: "mds" } }, topologyKey: "host" };
    const spec = { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } } };
    const Pod = ["a", "b"].map((name) => pod(`odf/mds-${name}`, name, spec, { labels: { app: "mds" } }));
    assert.deepEqual(await findings([tainted("a"), tainted("b"), same(node("c"))], { Pod }), [
      "refusal stranding: odf/mds-b on b",
      "note moves: odf/mds-a",
    ]);
  });

  it("go by the volume that a claim has, not by one that it once had", async () => {
    const released = { ...volume("app", "data", { csi: { driver: "ebs" } }), status: { phase: "Released" } };
    const [first] = await findings([tainted("a")], {
      ...mounting,
      PersistentVolume: [...mounting.PersistentVolume, released],
    });
    assert.equal(first, "refusal stranding: app/db on a");
  });

  it("refuse evictions, also those that come after some seconds, but not of static or finished pods", async () => {
    const Pod = [
      pod("app/now", "a"),
      pod("app/later", "a", { tolerations: [{ ...X, tolerationSeconds: 60 }] }),
      pod("app/never", "a", { tolerations: [X] }),
      pod("kube-system/static", "a", {}, { kind: "Node" }),
      { ...pod("app/done", "a"), status: { phase: "Succeeded" } },
    ];
    assert.deepEqual(await findings([tainted("a", EVICTING)], { Pod }), ["refusal evictions: app/now, app/later"]);
  });

  it("warn of a DaemonSet that stops being scheduled", async () => {
    const DaemonSet = [workload("logs/shipper"), workload("net/agent", { tolerations: [X] })];
    assert.deepEqual(await findings([tainted("a")], { DaemonSet }), ["warning daemonsets: a"]);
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
      "refusal reboots: a",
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
