import assert from "node:assert/strict";
import { claimsOf } from "../../../core/overlay/inventory.ts";
import { merge } from "../../../core/overlay/merge.ts";
import { findUnreviewedChanges } from "../../../core/reviewed/changes.ts";
import {
  consentInUse,
  findAutoscaledTaints,
  keeperForecast,
  lateEntries,
  planKeeper,
  withKeepersClaims,
} from "../../../features/keeper/index.ts";
import { planPools } from "../../../features/pools/index.ts";
import { CORDON, NOT_READY, tolerates } from "../../../kube/taints.ts";
import { parseConfig } from "../../../planner/config.ts";
import { inWords } from "../../../planner/findings.ts";
import { checkLedgers } from "../../../planner/ledgers.ts";
import { reviewedOf } from "../../../planner/reviewed.ts";
import { findUnneededConsent } from "../../../planner/unneeded-consent.ts";
import { reportText, stackContext } from "../../support/reports.js";

const CLAIMANT = "berth/test#berth/pools";
const READY = { conditions: [{ type: "Ready", status: "True" }] };
const [OLD, TIER] = ["spec.taints(old:NoSchedule)", "metadata.labels.tier"];
const POOLS = { a: { selector: "pool=a", taints: "old:NoSchedule" } };

const configOf = (settings) => parseConfig(settings, { context: "test" });
const codesOf = (findings) => findings.map(({ code }) => code);
const claimed = (object, intent) => merge(object, CLAIMANT, intent).after;
const planned = (pools, nodes) => planPools({ stack: stackContext(), pools: configOf({ pools }).pools }, nodes);

function node(name, labels = {}, { annotations = {}, taints } = {}) {
  const all = { pool: "a", "kubernetes.io/os": "linux", ...labels };
  return { metadata: { name, uid: "abcdef", labels: all, annotations }, spec: { taints }, status: READY };
}

const TAINTED = claimed(node("n"), { set: { [OLD]: { key: "old", effect: "NoSchedule" } } });

/** `live` is an earlier plan, whose objects the cluster has. */
function keeperPlan(
  settings,
  { live, known = live?.known, secrets = [], reboots = [], hasAgents = false, nodes = [TAINTED], ...snapshot } = {},
) {
  const { keeper, pools, nodeservice, imagePullSecrets } = configOf(settings);
  const request = {
    stack: { ...stackContext(), secrets: { certain: secrets } },
    config: keeper,
    runsNodeservice: nodeservice !== undefined,
    pools,
    overlay: planned(settings.pools, nodes).overlay,
    allow: { evictions: [], reboots, stranding: [] },
    image: { image: "node", imagePullSecrets },
    hasAgents,
    known,
  };
  const found = { objects: live?.work.manifests ?? [], hasAllObjects: true, servesPolicies: true, ...snapshot };
  const goal = keeper || nodeservice ? "deploy" : "remove";
  return planKeeper(request, { goal, missingSecrets: [], bundle: { code: "code", digest: "0123456789" }, ...found });
}

const holdsOf = ({ work }) => work.manifests.filter(({ name }) => name.endsWith("-hold"));
const tableIn = (manifests) =>
  JSON.parse(manifests.find(({ object }) => object.data?.["table.json"]).object.data["table.json"]);

describe("the plan of a keeper", () => {
  it("reads berth:keeper as a boolean or a map", () => {
    const read = (keeper) => configOf({ keeper }).keeper;
    assert.deepEqual([true, "yes", {}, { hold: "no" }, false, null].map(read), [
      ...[true, true, true, false].map((hold) => ({ hold })),
      undefined,
      undefined,
    ]);
    assert.throws(() => read({ holds: true }), /berth:keeper: unknown key "holds"/);
  });

  it("goes on from its interim objects under a review, but drops no pool that has come since", () => {
    const managedFields = [{ manager: "berth", operation: "Apply", fieldsV1: {} }];
    const asApplied = ({ object, ...address }) => ({
      ...address,
      object: { ...object, metadata: { ...object.metadata, managedFields } },
    });
    const withPools = (pools, live) =>
      keeperPlan({ keeper: true, pools }, { live, objects: live?.work.manifests.map(asApplied) ?? [] });
    const renamed = { a: { ...POOLS.a, taints: "new:NoSchedule" } };
    const before = withPools(POOLS);
    const shown = withPools(renamed, before);
    const refused = (live) => findUnreviewedChanges(withPools(renamed, live).changes, reviewedOf(shown));
    const manifests = [...shown.work.interim, ...before.work.manifests];
    assert.deepEqual(refused({ ...before, work: { manifests } }), []);
    const later = withPools({ ...renamed, gpu: { selector: "pool=gpu", mayBeEmpty: true, taints: "gpu:NoSchedule" } });
    assert.match(reportText({ changes: [], findings: refused(later) }), /does not show .*pool "gpu"/);
  });

  it("gets a note, and no warning, for standing consent that it may need", () => {
    const codesFor = (keeper, taints, isOpenShift) => {
      const { pools } = configOf({ pools: { a: { ...POOLS.a, taints, labels: { tier: "a" } } } });
      const request = {
        stack: stackContext(),
        config: keeper,
        pools,
        allow: { evictions: ["*"], reboots: ["a-*"], stranding: [] },
      };
      const inUse = consentInUse(request, { goal: "deploy", isOpenShift });
      return codesOf(findUnneededConsent(["evictions", "reboots:a-*"], [], inUse));
    };
    const unneeded = ["consentNotNeeded", "narrowedConsentNotNeeded"];
    assert.deepEqual(codesFor({}, "t:NoExecute", true), ["consentStandsForKeeper", "consentStandsForKeeper"]);
    assert.deepEqual(codesFor({}, "t:NoSchedule", false), unneeded);
    assert.deepEqual(codesFor(undefined, "t:NoExecute", true), unneeded);
  });

  it("has no hold and no pools for the nodeservice alone", () => {
    const plan = keeperPlan({ nodeservice: true, pools: POOLS });
    assert.deepEqual([holdsOf(plan), tableIn(plan.work.manifests).pools, plan.known.slots], [[], [], []]);
    assert.equal(holdsOf(keeperPlan({ keeper: true, pools: POOLS })).length, 2);
  });

  it("runs alone on an old cluster, and says so unless no hold is wanted", () => {
    const plan = keeperPlan({ keeper: true, pools: POOLS }, { servesPolicies: false });
    assert.deepEqual([holdsOf(plan), codesOf(plan.findings)], [[], ["holdNotServed"]]);
    assert.deepEqual(keeperPlan({ keeper: { hold: false }, pools: POOLS }, { servesPolicies: false }).findings, []);
  });

  it("puts no secret in any object, and names what waits for the next up", () => {
    const pools = {
      a: { selector: "pool=a", taints: "hush-hush:NoExecute", labels: { "node-role.kubernetes.io/infra": "" } },
    };
    const plan = keeperPlan(
      { keeper: true, pools },
      {
        secrets: ["hush-hush:NoExecute", "hush-1"],
        reboots: ["hush-1", "b"],
        nodes: [TAINTED, node("plain", { pool: "b" })],
      },
    );
    assert.deepEqual(tableIn(plan.work.manifests).allow.reboots, ["b"]);
    assert.doesNotMatch(JSON.stringify(plan), /hush/);
    assert.deepEqual(codesOf(plan.findings), ["secretsNotKept", "labelsNotKept"]);
  });

  describe("on tainted nodes", () => {
    const taint = (key) => ({ key, effect: "NoSchedule" });
    const pools = { a: { selector: "pool=a", taints: "old:NoSchedule", tolerate: "template:NoSchedule" } };
    const theirs = node("theirs", {}, { taints: [taint("theirs")] });
    const DRAINING = [CORDON, taint("ToBeDeletedByClusterAutoscaler"), taint("karpenter.sh/disrupted")];

    function toleratedOf(taints, options) {
      const { manifests } = keeperPlan({ keeper: true, pools }, options).work;
      const { tolerations } = manifests.find(({ collection }) => collection.kind === "Deployment").object.spec.template
        .spec;
      return taints.filter((each) => tolerates(tolerations, each));
    }

    it("can start on a held node and on the control plane, but not on a node that is being drained", () => {
      const needed = [NOT_READY, ...["old", "template", "node-role.kubernetes.io/control-plane"].map(taint)];
      assert.deepEqual(toleratedOf([...needed, ...DRAINING]), needed);
    });

    it("tolerates the taints of others only where it would have no node otherwise", () => {
      const cordoned = { ...node("cordoned"), spec: { unschedulable: true, taints: [CORDON] } };
      const asked = [taint("theirs"), ...DRAINING];
      assert.deepEqual(toleratedOf(asked, { nodes: [theirs, node("plain")] }), []);
      assert.deepEqual(toleratedOf(asked, { nodes: [theirs, cordoned] }), [taint("theirs")]);
      assert.deepEqual(codesOf(keeperPlan({ keeper: true, pools }, { nodes: [cordoned] }).findings), [
        "keeperHasNoNode",
      ]);
    });

    it("can start where every node has a secret taint, and does not name it", () => {
      const options = { nodes: [theirs], secrets: ["theirs:NoSchedule"] };
      assert.deepEqual(toleratedOf([taint("theirs")], options), [taint("theirs")]);
      assert.doesNotMatch(JSON.stringify(keeperPlan({ keeper: true, pools }, options)), /theirs/);
    });
  });

  it("promises the guards no toleration of a secret taint, which its pods will not get", () => {
    const { pools } = configOf({ pools: { a: { selector: "a", taints: ["hush:NoExecute", "open:NoExecute"] } } });
    const forecast = keeperForecast({ ...stackContext(), secrets: { certain: ["hush:NoExecute"] } }, pools);
    assert.deepEqual(
      forecast.specAfter({ spec: {} }).tolerations.map(({ key }) => key),
      ["open"],
    );
  });

  it("is waited for before running agents are replaced, and is refused if its namespace lacks a pull secret", () => {
    const settings = { nodeservice: true, imagePullSecrets: "mirror" };
    const [first, upgrade] = [keeperPlan(settings), keeperPlan(settings, { hasAgents: true })];
    assert.deepEqual([first.work.goesFirst, upgrade.work.goesFirst], [false, true]);
    assert.deepEqual(upgrade.findings, []);
    const lacking = keeperPlan(settings, { hasAgents: true, missingSecrets: ["mirror"] });
    assert.equal(lacking.findings[0].level, "refusal");
    assert.match(reportText(lacking), /namespace berth-system, which lacks .*: mirror/);
  });

  it("counts a missing pull secret among what a dependency of the component may yet create", () => {
    const topics = ["pullSecretsMissing", "agentPullSecretsMissing"].map(
      (code) => inWords({ code, level: "refusal", values: {}, subjects: [] }).topic,
    );
    assert.deepEqual(topics, ["missing", "missing"]);
  });

  it("refuses pools that do not fit its table", () => {
    const nodes = Array.from({ length: 5000 }, (_, index) => `${"node.".repeat(42)}${index}`);
    assert.deepEqual(codesOf(keeperPlan({ keeper: true, pools: { a: { nodes } } }).findings), ["keeperTableTooLarge"]);
  });

  it("goes on by the former table while nodes are written, but only if state knows that table", () => {
    const live = keeperPlan({ keeper: true, pools: POOLS });
    const renamed = { keeper: true, pools: { a: { selector: "pool=a", taints: "new:NoSchedule" } } };
    const plan = keeperPlan(renamed, { live });
    assert.deepEqual(tableIn(plan.work.interim), { ...tableIn(live.work.manifests), leftAlone: ["n"] });
    assert.deepEqual([plan.known.slots, plan.work.addsTaints], [["spec.taints(new:NoSchedule)", OLD], true]);
    assert.match(reportText(plan), /taints of pool "a": old:NoSchedule → new:NoSchedule/);

    const forged = keeperPlan(renamed, { live, known: { slots: [] } });
    assert.deepEqual([tableIn(forged.work.interim).pools, forged.known.slots], [[], ["spec.taints(new:NoSchedule)"]]);
  });

  it("removes the hold when it is turned off, and a keeper that state does not know only with consent", () => {
    const live = keeperPlan({ keeper: true, pools: POOLS });
    const { formerHold } = keeperPlan({ keeper: { hold: false }, pools: POOLS }, { live }).work;
    assert.deepEqual(
      formerHold.map(({ collection }) => collection.kind),
      ["ValidatingAdmissionPolicyBinding", "ValidatingAdmissionPolicy"],
    );
    assert.deepEqual(codesOf(keeperPlan({ pools: POOLS }, { live }).findings), []);
    assert.deepEqual(codesOf(keeperPlan({ pools: POOLS }, { live, known: null }).findings), ["keeperLeftOver"]);
  });
});

describe("entries on a node that state has never seen", () => {
  function findingsOfDestroy(object, slots, claims = []) {
    const { overlay } = planned({}, [object]);
    const goal = { stack: stackContext(), config: configOf({}), inventory: { claims }, isDestroy: true };
    return codesOf(checkLedgers(goal, [overlay], overlay, withKeepersClaims(claims, overlay, slots)));
  }

  it("are undone with no consent in the keeper's slots, and are leftovers in any other", () => {
    const [evicting, worker] = ["spec.taints(legacy:NoExecute)", "metadata.labels[node-role.kubernetes.io/worker]"];
    const born = node(
      "n",
      { tier: "theirs", "node-role.kubernetes.io/worker": "" },
      { taints: [{ key: "legacy", effect: "NoExecute" }] },
    );
    const kept = claimed(born, { set: { [TIER]: "ours" }, remove: [evicting, worker] });
    assert.deepEqual(findingsOfDestroy(kept, [TIER, evicting, worker]), []);
    assert.ok(findingsOfDestroy(kept, [evicting, worker]).includes("leftovers"));
  });

  it("need no consent either where the keeper has claimed a slot as it was", () => {
    const asItWas = claimed(node("n", { tier: "theirs" }), { set: { [TIER]: "theirs" }, remove: [OLD] });
    assert.deepEqual(findingsOfDestroy(asItWas, [TIER, OLD]), []);
  });

  it("give no node a privileged label on its ledger's word", () => {
    const infra = "metadata.labels[node-role.kubernetes.io/infra]";
    const forged = claimed(node("n", { "node-role.kubernetes.io/infra": "" }), { remove: [infra] });
    assert.deepEqual(findingsOfDestroy(forged, [infra]), ["rowNotVouchedFor"]);
  });

  it("are held to their seal once state has seen them", () => {
    const withFormer = (tier) => claimed(node("n", { tier }), { set: { [TIER]: "ours" } });
    const { overlay } = planned({ a: { selector: "pool=a", labels: { tier: "ours" } } }, [withFormer("theirs")]);
    const claims = claimsOf([overlay], withKeepersClaims([], overlay, [TIER]));
    assert.deepEqual(findingsOfDestroy(withFormer("theirs"), [TIER], claims), []);
    assert.deepEqual(findingsOfDestroy(withFormer("forged"), [TIER], claims), ["rowNotVouchedFor"]);
  });

  it("are brought up to date within a run, which leaves other drift for the next preview", () => {
    const served = claimed(node("served"), { set: { [TIER]: "old", "metadata.labels.stray": "x" } });
    const drifted = claimed(node("drifted"), { set: { [TIER]: "new" } });
    delete drifted.metadata.labels.tier;
    const { overlay } = planned({ a: { selector: "pool=a", labels: { tier: "new" } } }, [
      served,
      drifted,
      node("bare"),
    ]);
    const { objects, writes } = lateEntries(overlay, [TIER]);
    assert.deepEqual(
      writes.flatMap(({ names }) => names),
      ["served"],
    );
    assert.partialDeepStrictEqual(objects[0].after.metadata.labels, { tier: "new", stray: "x" });
  });
});

describe("taints on nodes that come and go", () => {
  const machine = { annotations: { "machine.openshift.io/machine": "openshift-machine-api/m" } };
  const nodes = [
    node("of-set", {}, machine),
    node("of-karpenter", { "karpenter.sh/nodepool": "p" }),
    node("in-template", { "kubernetes.azure.com/agentpool": "p" }, { taints: [{ key: "old", effect: "NoSchedule" }] }),
    node("master", { "node-role.kubernetes.io/master": "" }, machine),
    node("bare-metal"),
  ];
  const textFor = (pools, hasKeeper) =>
    reportText({ changes: [], findings: findAutoscaledTaints(planned(pools, nodes).members, hasKeeper) });

  it("are warned of without a keeper, unless the nodes are born with them", () => {
    assert.deepEqual(textFor(POOLS, false).match(/because .* created these: .*/g), [
      "because a MachineSet created these: of-set.",
      "because Karpenter created these: of-karpenter.",
    ]);
    assert.equal(textFor({ a: { selector: "pool=a", tolerate: "old:NoSchedule" } }, false), "");
  });

  it("still belong in the template with a keeper, for scaling from zero", () => {
    const empty = { selector: "gpu", mayBeEmpty: true, taints: "gpu:NoSchedule" };
    const fixed = { nodes: "bare-metal", taints: "fixed:NoSchedule" };
    assert.match(textFor({ ...POOLS, empty, fixed }, true), /from zero.* these pools: a, empty\.\n.*template/);
  });
});
