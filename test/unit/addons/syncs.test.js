import assert from "node:assert/strict";
import { parse } from "yaml";
import { ApiError } from "../../../base/errors.ts";
import { redactor } from "../../../core/report/redact.ts";
import { findingText } from "../../../core/report/text.ts";
import { parseConfig } from "../../../planner/config.ts";
import { inWords } from "../../../planner/findings.ts";
import { planUp } from "../../../planner/index.ts";
import { comment } from "../../../programs/cli/review/comment.ts";
import { reviewOf } from "../../../programs/cli/review/review.ts";
import { freshInstall } from "../../../sandbox/stand-ins/odf/fresh-install.ts";
import { addOnWorld } from "../../support/addon-world.js";
import { apiOf } from "../../support/adoption.js";
import { stackOn } from "../../support/in-process.js";
import { keeping } from "../../support/kept-add-ons.js";
import { memoryWorld, XYZ } from "../../support/odf-world.js";
import { stackContext } from "../../support/reports.js";

const OWN = { key: "own", operator: "Exists" };
const GIVEN = { key: "dedicated", operator: "Equal", value: "infra", effect: "NoSchedule" };
const LIST = ["spec", "template", "spec", "tolerations"];
const POINTER = "/spec/template/spec/tolerations";

const HELM = { annotations: { "meta.helm.sh/release-name": "web", "meta.helm.sh/release-namespace": "apps" } };
const ARGO = { annotations: { "argocd.argoproj.io/tracking-id": "web:apps/DaemonSet:apps/agent" } };
const flux = (group) => ({
  labels: { [`${group}.toolkit.fluxcd.io/name`]: "web", [`${group}.toolkit.fluxcd.io/namespace`]: "flux" },
});

/** An entry of managedFields that has these paths. */
function entry(manager, operation, ...paths) {
  const fieldsV1 = {};
  for (const path of paths) path.reduce((set, key) => (set[`f:${key}`] ??= {}), fieldsV1);
  return { manager, operation, fieldsV1 };
}

/** The marks, as written by a manager that also has these fields. */
function markedBy(manager, operation, marks, ...fields) {
  const paths = Object.entries(marks).flatMap(([section, map]) =>
    Object.keys(map).map((key) => ["metadata", section, key]),
  );
  return { ...marks, managedFields: [entry(manager, operation, ...paths, ...fields)] };
}

/** A cluster with the DaemonSet apps/agent. Its first write takes the list from its manager, as a server's does. */
function withAgent(metadata, tolerations = [OWN], objects = []) {
  const labels = { app: "agent" };
  const template = {
    metadata: { labels },
    spec: { containers: [{ name: "main" }], tolerations: tolerations ?? undefined },
  };
  const spec = { selector: { matchLabels: labels }, template };
  const agent = {
    apiVersion: "apps/v1",
    kind: "DaemonSet",
    metadata: { namespace: "apps", name: "agent", ...metadata },
    spec,
  };
  const world = addOnWorld([], { objects: [agent, ...objects] });
  const { update } = world.api;
  world.api.update = (collection, before, after) => {
    const copy = structuredClone(after);
    for (const { fieldsV1 } of copy.metadata.managedFields ?? []) delete fieldsV1["f:spec"];
    return update(collection, before, copy);
  };
  return world;
}

const AGENT = keeping("apps/agent");
const saidIn = ({ findings }) => findings.map(inWords).filter(({ topic }) => topic === "reverted");
const codesIn = (plan) => saidIn(plan).map(({ code }) => code);

describe("an object that another tool applies", () => {
  const lastApplied = (spec) => ({
    annotations: {
      ...ARGO.annotations,
      "kubectl.kubernetes.io/last-applied-configuration": JSON.stringify({ spec: { template: { spec } } }),
    },
  });
  const mode = (value) => ({ labels: { "addonmanager.kubernetes.io/mode": value } });
  const edited = ({ managedFields, ...marks }) => ({
    ...marks,
    managedFields: [...managedFields, entry("editor", "Update", LIST)],
  });
  const optedOut = { ...flux("kustomize"), annotations: { "kustomize.toolkit.fluxcd.io/ssa": "IfNotPresent" } };
  const copied = { annotations: { "argocd.argoproj.io/tracking-id": "web:apps/DaemonSet:apps/another" } };

  const CASES = [
    ["Helm 3", markedBy("helm", "Update", HELM, LIST), "helmReverts"],
    ["Helm 4", markedBy("helm", "Apply", HELM, LIST), "helmConflicts"],
    ["Helm 4 with an empty list", markedBy("helm", "Apply", HELM, LIST), "helmConflicts", null],
    ["Helm with no list", markedBy("helm", "Apply", HELM), "syncKeeps", null],
    ["Helm, with a list that a person has edited", edited(markedBy("helm", "Update", HELM)), "helmReverts"],
    [
      "a Kustomization that has left another's list alone",
      edited(markedBy("kustomize-controller", "Apply", flux("kustomize"))),
      "syncKeeps",
    ],
    ["a HelmRelease", markedBy("helm-controller", "Apply", { ...HELM, ...flux("helm") }, LIST), "helmReleaseReverts"],
    ["a Kustomization", markedBy("kustomize-controller", "Apply", flux("kustomize"), LIST), "kustomizationReverts"],
    ["a Kustomization that applies it only once", markedBy("kustomize-controller", "Apply", optedOut, LIST)],
    ["Argo CD", lastApplied({ tolerations: [OWN] }), "argoReverts"],
    ["Argo CD with no list in Git", lastApplied({}), "syncKeeps"],
    ["Argo CD with the toleration in Git", lastApplied({ tolerations: [OWN, GIVEN] })],
    [
      "Argo CD by a label",
      markedBy("argocd-controller", "Apply", { labels: { "app.kubernetes.io/instance": "web" } }, LIST),
      "argoReverts",
    ],
    [
      "nobody, with the label that charts set",
      markedBy("kubectl", "Update", { labels: { "app.kubernetes.io/instance": "web" } }, LIST),
    ],
    ["nobody, with another object's tracking id", copied],
    ["EKS", markedBy("eks", "Apply", {}, LIST), "eksReverts"],
    ["an add-on manager", mode("Reconcile"), "addOnManagerReverts"],
    ["an add-on manager that only creates it", mode("EnsureExists")],
  ];
  for (const [tool, metadata, code, tolerations] of CASES) {
    it(`under ${tool} gets ${code ?? "no finding"}, and keeps a warning after the write`, async () => {
      const stack = stackOn(withAgent(metadata, tolerations).api);
      assert.deepEqual(codesIn(await stack.up(AGENT)), [code ?? []].flat());
      assert.deepEqual(codesIn(await stack.preview(AGENT)), code && code !== "syncKeeps" ? [code] : []);
      assert.deepEqual(codesIn(await stack.destroy()), []);
    });
  }

  it("gets none for marks that the operator which owns it has written", async () => {
    const world = addOnWorld([{ name: "rook", release: "1.20" }]);
    const codesWith = async (...fields) => {
      for (const { metadata } of world.all("Driver"))
        world.edit("Driver", metadata.name, { metadata: markedBy("rook", "Update", HELM, ...fields) });
      return codesIn(await stackOn(world.api).preview(keeping("rook")));
    };
    assert.deepEqual(await codesWith(), ["syncKeeps"]);
    assert.deepEqual(await codesWith(["metadata", "ownerReferences"]), []);
  });

  it("gets one if it is ODF's", async () => {
    const odf = memoryWorld(freshInstall({ release: "4.20" }));
    odf.edit("Driver", "rbd", { metadata: flux("kustomize"), spec: { nodePlugin: { tolerations: [OWN] } } });
    const [{ paste }, ...others] = saidIn(
      await stackOn(apiOf({ nodes: [], odf })).preview({ odf: { nodePluginTolerations: XYZ } }),
    );
    assert.deepEqual([parse(paste).spec.ignore[0].paths, others], [["/spec/nodePlugin/tolerations"], []]);
  });

  it("keeps a toleration that its chart has, also when a later up has taken the list again", async () => {
    const world = withAgent(markedBy("helm", "Apply", HELM, LIST));
    const stack = stackOn(world.api);
    await stack.up(AGENT);
    world.edit("DaemonSet", "agent", { metadata: markedBy("helm", "Apply", HELM, LIST) });
    const [{ paste }] = saidIn(await stack.up(keeping("apps/agent", "renamed:NoSchedule")));
    assert.deepEqual(
      parse(paste).tolerations.map(({ key }) => key),
      ["own", "dedicated", "renamed"],
    );
    await stack.destroy();
    assert.deepEqual(world.find("DaemonSet").spec.template.spec.tolerations, [OWN, GIVEN]);
  });
});

describe("the text to paste", () => {
  const metadata = { namespace: "flux", name: "web" };
  const SYNCS = [
    [{ apiVersion: "argoproj.io/v1alpha1", kind: "Application", metadata }, ARGO],
    [{ apiVersion: "kustomize.toolkit.fluxcd.io/v1", kind: "Kustomization", metadata }, flux("kustomize")],
  ];
  for (const [sync, marks] of SYNCS) {
    it(`ends the warning once it is in the ${sync.kind}, and a destroy still restores`, async () => {
      const world = withAgent(marks, [OWN], [sync]);
      const stack = stackOn(world.api);
      const [{ paste, cure }] = saidIn(await stack.up(AGENT));
      assert.ok(paste.includes(POINTER));
      assert.doesNotMatch(cure, /cannot read/);
      world.edit(sync.kind, "web", parse(paste.replace('"agent"', '"another"')));
      assert.equal(saidIn(await stack.preview(AGENT)).length, 1);
      world.edit(sync.kind, "web", parse(paste));
      assert.deepEqual(saidIn(await stack.preview(AGENT)), []);

      // Both now apply the live list as if it were their own.
      world.edit("DaemonSet", "agent", { metadata: markedBy("argocd-controller", "Apply", marks, LIST) });
      await stack.destroy();
      assert.deepEqual(world.find("DaemonSet").spec.template.spec.tolerations, [OWN]);
    });
  }

  it("is still asked of an Application that ignores the list and does not respect that, or that cannot be read", async () => {
    const ignoreDifferences = [{ group: "apps", kind: "DaemonSet", jsonPointers: [POINTER] }];
    const spec = { ignoreDifferences, syncPolicy: { automated: { selfHeal: true } } };
    const { api } = withAgent(ARGO, [OWN], [{ ...SYNCS[0][0], spec }]);
    assert.match(
      (await stackOn(api).preview(AGENT)).text,
      /has selfHeal on, and will at once[^]*RespectIgnoreDifferences=true/,
    );

    const list = (all, options) =>
      all.kind === "Application" ? Promise.reject(new ApiError(403, "no")) : api.list(all, options);
    assert.match(
      (await stackOn({ ...api, list }).preview(AGENT)).text,
      /berth cannot read the Application on this cluster/,
    );
  });

  it("covers the ledger too where Argo CD replaces the object", async () => {
    const annotations = { ...ARGO.annotations, "argocd.argoproj.io/sync-options": "Prune=false,Replace=true" };
    const [{ paste }] = saidIn(await stackOn(withAgent({ annotations }, null).api).preview(AGENT));
    assert.deepEqual(parse(paste).spec.ignoreDifferences[0].jsonPointers, [
      POINTER,
      "/metadata/annotations/berth~1ledger",
    ]);
  });

  const OWN_YAML = "- key: own\n  operator: Exists\n";
  const KEYS = [
    [
      { name: "rook", release: "1.19", config: { CSI_PLUGIN_TOLERATIONS: OWN_YAML } },
      "ConfigMap",
      { csi: { pluginTolerations: [OWN, GIVEN] } },
    ],
    [{ name: "trident", tolerations: [OWN] }, "TridentOrchestrator", { tridentNodePluginTolerations: [OWN, GIVEN] }],
    [{ name: "hpe-csi", operator: false }, "DaemonSet", { node: { tolerations: [GIVEN] } }],
    [
      { name: "longhorn", value: "own:NoSchedule", defaults: "taint-toleration: own:NoSchedule\n" },
      "ConfigMap",
      { defaultSettings: { taintToleration: "own:NoSchedule;dedicated=infra:NoSchedule" } },
    ],
  ];
  for (const [standIn, kind, values] of KEYS) {
    it(`has the whole list under the key of ${standIn.name}'s chart`, async () => {
      const world = addOnWorld([standIn]);
      world.edit(kind, undefined, { metadata: markedBy("helm", "Apply", HELM) });
      const [{ paste, cure }] = saidIn(await stackOn(world.api).preview(keeping(standIn.name)));
      assert.deepEqual(parse(paste), values);
      assert.doesNotMatch(cure, /does not know this chart/);
    });
  }

  it("has no value that a ledger marks as secret", async () => {
    const { api } = withAgent(markedBy("helm", "Apply", HELM, LIST));
    const context = { ...stackContext(), secrets: { certain: ["dedicated=infra:NoSchedule"] } };
    const { plan } = await planUp(api, context, parseConfig(AGENT, context.cluster));
    assert.deepEqual(parse(saidIn(plan)[0].paste).tolerations, [OWN, { ...GIVEN, key: "[secret]", value: "[secret]" }]);
  });

  it("comes through the terminal and the comment as the same YAML, and hides secrets", async () => {
    const odd = { key: "odd", value: "``` # <b>: 1.10" };
    const { findings } = await stackOn(withAgent(markedBy("helm", "Apply", HELM, LIST), [odd]).api).preview(AGENT);
    const [said] = saidIn({ findings });
    const values = { tolerations: [odd, GIVEN] };
    assert.deepEqual(parse(findingText(said).split("\n").slice(2).join("\n")), values);

    const preview = { reports: [{ component: "berth", settings: "{}", changes: [], findings }], steps: [], errors: [] };
    const markdown = comment([reviewOf({ name: "prod", components: [], formerObjects: [] }, preview, [])]);
    assert.deepEqual(parse(/^ {4}````text\n([^]*?)^ {4}````$/m.exec(markdown)[1]), values);

    const { paste } = redactor({ certain: ["dedicated=infra:NoSchedule"] })(said);
    assert.deepEqual(parse(paste).tolerations[1], { ...GIVEN, key: "[secret]", value: "[secret]" });
  });
});
