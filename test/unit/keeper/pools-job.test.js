import assert from "node:assert/strict";
import * as fc from "fast-check";
import { ApiError } from "../../../base/errors.ts";
import { readLedger } from "../../../core/overlay/ledger.ts";
import { findHeldNodes } from "../../../features/keeper/held.ts";
import { keysOf, rulesFor } from "../../../features/keeper/contract/permissions.ts";
import { tablePools } from "../../../features/keeper/contract/table.ts";
import { planPools } from "../../../features/pools/index.ts";
import { poolsJob } from "../../../programs/keeper/pools/job.ts";
import { NOT_READY } from "../../../sandbox/cluster/nodes.ts";
import { poolsOf, tableOf } from "../../support/keeper-table.js";
import { stackContext } from "../../support/reports.js";
import { nodePlugin, runningPod } from "../../support/workloads.js";

const INFRA = "node-role.kubernetes.io/infra";
const WORKER = "node-role.kubernetes.io/worker";
const TRUSTED = "node-restriction.kubernetes.io/team";

const node = (labels, taints, annotations) => ({ metadata: { name: "n", labels, annotations }, spec: { taints } });
const taintKeys = ({ spec }) => (spec.taints ?? []).map(({ key }) => key);
const up = (pools, before, owner) =>
  planPools({ stack: stackContext(owner), pools: poolsOf(pools), runsNodeservice: false }, [before]);

function isHeld(pools, { metadata, spec }) {
  const status = { conditions: [{ type: "Ready", status: "True" }] };
  const rebooted = { metadata, spec: { taints: [NOT_READY, ...(spec.taints ?? [])] }, status };
  return findHeldNodes([rebooted], [tableOf(pools)]).some(({ code }) => code === "nodesHeld");
}

/** `lists` has the items of each resource that the cluster serves. */
async function keep(pools, before, { lists = {}, others = [{ metadata: { name: "spare" } }], ...options } = {}) {
  const nodes = new Map([before, ...others].map((each) => [each.metadata.name, each]));
  async function send(_method, path) {
    const items = { pods: [], ...lists }[/(\w+)\?/.exec(path)[1]];
    if (!items) throw new ApiError(404, path);
    return { metadata: {}, items };
  }
  const outcome = await poolsJob({ api: { send }, nodes }).rewrite(before, tableOf(pools, options));
  const warnings = (outcome.notices ?? []).filter(({ type }) => type === "Warning");
  return { ...outcome, labels: outcome.node.metadata.labels, reasons: warnings.map(({ reason }) => reason) };
}

describe("the keeper's work for pools", () => {
  it("leaves any new node as an up would, and then has nothing to do", async () => {
    const values = fc.dictionary(fc.constantFrom("a", "b", "c"), fc.constantFrom("x", "y"), { noNullPrototype: true });
    const pool = fc.record(
      {
        selector: fc.constantFrom("a", "!b", "c=x", "a!=y"),
        labels: values,
        annotations: values,
        rackFromLabel: fc.constantFrom("a", "c"),
        taints: fc.constantFrom("t=x:NoSchedule", "u:PreferNoSchedule"),
        remove: fc.constant({ labels: "d", taints: "old" }),
      },
      { requiredKeys: ["selector"], noNullPrototype: true },
    );
    const taints = fc.subarray(["old", "t"].map((key) => ({ key, effect: "NoSchedule" })));
    const property = fc.asyncProperty(pool, pool, values, taints, async (p, q, labels, taints) => {
      const before = node({ ...labels, d: "" }, taints);
      const plan = up({ p, q }, before);
      fc.pre(!plan.findings.some(({ code }) => code === "poolsDisagree"));
      const parts = (each) => [each.metadata.labels, each.spec, readLedger(each).entries];
      const kept = (await keep({ p, q }, before)).node;
      assert.deepEqual(parts(kept), parts(plan.overlay.objects[0].after));
      assert.deepEqual(up({ p, q }, kept).work.writes, []);
      assert.equal((await keep({ p, q }, kept)).node, kept);
    });
    await fc.assert(property, { seed: 1, numRuns: 150 });
  });

  it("neither fixes nor releases what the ledger claims", async () => {
    const pools = { p: { selector: "a", labels: { tier: "gold" }, taints: "t:NoSchedule" } };
    const { annotations } = (await keep(pools, node({ a: "" }))).node.metadata;
    for (const edited of [node({ a: "", tier: "tin" }, [], annotations), node({ tier: "gold" }, [], annotations)])
      assert.equal((await keep(pools, edited)).node, edited);
  });

  it("claims nothing where it runs only for the nodeservice", async () => {
    const before = node({ a: "" });
    assert.equal(
      (await keep({ p: { selector: "a", taints: "t:NoSchedule" } }, before, { keepsPools: false })).node,
      before,
    );
  });

  it("leaves out only the entry that two pools or two stacks disagree on, and shows no value", async () => {
    const p = { selector: "a", labels: { tier: "gold" }, taints: "t:NoSchedule" };
    const q = { selector: "a", labels: { tier: "hush" } };
    const theirs = up({ q }, node({ a: "" }), "other/prod").overlay.objects[0].after;
    const [ofPools, ofStacks] = [await keep({ p, q }, node({ a: "" })), await keep({ p }, theirs)];
    assert.deepEqual(
      [ofPools.reasons, ofPools.labels.tier, taintKeys(ofPools.node)],
      [["PoolsDisagree"], undefined, ["t"]],
    );
    assert.deepEqual(
      [ofStacks.reasons, ofStacks.labels.tier, taintKeys(ofStacks.node)],
      [["StacksDisagree"], "hush", ["t"]],
    );
    assert.match(ofStacks.notices.at(-1).message, /other\/prod/);
    assert.doesNotMatch(JSON.stringify([ofPools.notices, ofStacks.notices]), /hush|gold/);
  });

  it("waits for the cloud's labels only where a selector asks for the lack of one", async () => {
    const starting = node({ a: "" }, [{ key: "node.cloudprovider.kubernetes.io/uninitialized", effect: "NoSchedule" }]);
    const pools = { p: { selector: "a", labels: { p: "" } }, q: { selector: "a,zone!=east", labels: { q: "" } } };
    assert.deepEqual((await keep(pools, starting)).labels, { a: "", p: "" });
  });

  it("says that a ledger is damaged, and leaves the node alone", async () => {
    const before = node({ a: "" }, [], { "berth/ledger": "{" });
    const { node: after, reasons } = await keep({ p: { selector: "a", labels: { b: "" } } }, before);
    assert.deepEqual([after, reasons], [before, ["LedgerDamaged"]]);
  });

  describe("with a label that a kubelet may not set", () => {
    const pool = (members) => ({ p: { ...members, labels: { [INFRA]: "" }, taints: "t:NoSchedule" } });

    it("gives it only where the kubelet had no say in the pool", async () => {
      const before = node({ a: "", [WORKER]: "", [TRUSTED]: "x", "node.kubernetes.io/b": "" });
      for (const members of [{ nodes: "n" }, { selector: `a,${TRUSTED}=x` }])
        assert.equal((await keep(pool(members), before)).labels[INFRA], "");
      for (const selector of ["a", WORKER, "node.kubernetes.io/b", `a,${TRUSTED}!=y`]) {
        const { labels, reasons, node: after } = await keep(pool({ selector }), before);
        assert.deepEqual([labels[INFRA], reasons, taintKeys(after)], [undefined, ["PrivilegedLabel"], ["t"]]);
        assert.deepEqual(keysOf(tableOf(pool({ selector }))).labels, []);
      }
    });

    it("does not take a ledger's word that the node had one", async () => {
      const entries = { [`metadata.labels[${TRUSTED}]`]: { before: "x", by: ["berth/test#berth/pools"] } };
      const forged = node({}, [], { "berth/ledger": JSON.stringify({ format: 1, entries }) });
      assert.equal((await keep(pool({ selector: TRUSTED }), forged)).node, forged);
      const removing = { ...pool({ selector: TRUSTED }), q: { nodes: "other", remove: { labels: TRUSTED } } };
      assert.equal((await keep(removing, forged)).labels[INFRA], undefined);
    });
  });

  describe("with a NoExecute taint", () => {
    const pools = { p: { selector: "a", taints: ["out:NoExecute", "t:NoSchedule"] } };
    const lands = async (pod, taints, options) =>
      taintKeys((await keep(pools, node({ a: "" }, taints), { lists: { pods: [pod] }, ...options })).node).includes(
        "out",
      );

    it("sets the other taints, and comes back for this one, while it would evict", async () => {
      const outcome = await keep(pools, node({ a: "" }), { lists: { pods: [runningPod("db-0", "n")] } });
      assert.deepEqual([taintKeys(outcome.node), outcome.reasons, outcome.isPending], [["t"], ["WouldEvict"], true]);
    });

    it("counts only the pods that it would evict", async () => {
      const tolerating = (more) => runningPod("db-0", "n", { tolerations: [{ operator: "Exists", ...more }] });
      assert.equal(await lands(tolerating()), true);
      assert.equal(await lands(tolerating({ tolerationSeconds: 60 })), false);
      assert.equal(await lands(runningPod("etcd-n", "n", { kind: "Node" })), true);
      assert.equal(await lands({ ...runningPod("db-0", "n"), status: { phase: "Succeeded" } }), true);
    });

    it("overlooks a DaemonSet's pod only on a node that is still closed", async () => {
      const daemon = runningPod("logs-x", "n", { kind: "DaemonSet" });
      assert.deepEqual([await lands(daemon, [NOT_READY]), await lands(daemon, [])], [true, false]);
      assert.equal(await lands(runningPod("db-0", "n"), [NOT_READY]), false);
    });

    it("evicts no DaemonSet's pod from a node that has only rebooted, and lets it open again", async () => {
      const staying = runningPod("db-0", "n", { tolerations: [{ key: "out", operator: "Exists" }] });
      const pods = [staying, runningPod("logs-x", "n", { kind: "DaemonSet" })];
      const { node: after, reasons } = await keep(pools, node({ a: "" }, [NOT_READY]), { lists: { pods } });
      assert.deepEqual([taintKeys(after), reasons], [[NOT_READY.key, "t"], ["WouldEvict"]]);
      assert.equal(isHeld(pools, after), false);
    });

    it("evicts the workloads that the stack has consented to", async () => {
      const given = (...evictions) => lands(runningPod("db-0", "n"), [], { evictions });
      assert.deepEqual([await given("*"), await given("default/db"), await given("shop/*")], [true, true, false]);
    });
  });

  describe("on a node that has pods when it comes into a pool", () => {
    const pools = { p: { selector: "a", taints: "t:NoSchedule", labels: { tier: "gold" }, remove: { labels: "ssd" } } };
    const before = node({ a: "", ssd: "" });
    const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "data" } }];
    const tolerations = [{ key: "t", operator: "Exists" }];
    const db = (spec) => runningPod("db-0", "n", spec);
    const { containers } = nodePlugin("csi", "example.com").spec.template.spec;
    const plugin = (spec) => runningPod("csi-x", "n", { kind: "DaemonSet", containers, ...spec });

    async function leftOut(pods, options) {
      const { node: after, labels } = await keep(pools, before, { lists: { pods }, ...options });
      assert.equal(labels.tier, "gold");
      return [...(taintKeys(after).includes("t") ? [] : ["taint"]), ...("ssd" in labels ? ["label"] : [])];
    }

    it("takes from no pod its volume, its CSI plugin or its last node", async () => {
      assert.deepEqual(await leftOut([db({ volumes })]), ["taint"]);
      assert.deepEqual(await leftOut([db({ volumes, tolerations }), plugin()]), ["taint"]);
      assert.deepEqual(await leftOut([db()], { others: [] }), ["taint"]);
      assert.deepEqual(await leftOut([db({ tolerations, nodeSelector: { ssd: "" } })]), ["label"]);
    });

    it("counts a CSI plugin that is no DaemonSet, unless it keeps running despite the taint", async () => {
      const beside = (kind) => leftOut([db({ volumes, tolerations }), plugin({ kind })]);
      assert.deepEqual([await beside("StatefulSet"), await beside(null), await beside("Node")], [["taint"], [], []]);
    });

    it("does not evict a CSI plugin with no controller from under a volume, though evictions are allowed", async () => {
      const evicting = { p: { selector: "pool=p", taints: "t:NoExecute" } };
      const lists = { pods: [db({ volumes, tolerations }), plugin({ kind: null })] };
      const { reasons } = await keep(evicting, node({ pool: "p" }), { lists, evictions: ["*"] });
      assert.deepEqual(reasons, ["WouldStrand"]);
    });

    it("leaves out nothing for pods that can stay or move, or with consent", async () => {
      const logs = runningPod("logs-x", "n", { kind: "DaemonSet" });
      assert.deepEqual(await leftOut([db(), plugin()]), []);
      assert.deepEqual(await leftOut([db({ volumes, tolerations }), plugin({ tolerations }), logs]), []);
      assert.deepEqual(await leftOut([db({ volumes })], { stranding: ["default/db"] }), []);
    });

    it("leaves the entry to up for good, even after a drain, and does not hold the node for it", async () => {
      const { node: kept, reasons } = await keep(pools, before, { lists: { pods: [db({ volumes })] } });
      assert.deepEqual([reasons, isHeld(pools, before), isHeld(pools, kept)], [["WouldStrand"], true, false]);
      assert.equal((await keep(pools, kept)).node, kept);

      const parts = (each) => [each.metadata.labels, taintKeys(each), readLedger(each).entries];
      const afterUp = (config, each) => parts(up(config, each).overlay.objects[0].after);
      assert.deepEqual(afterUp(pools, kept), afterUp(pools, before));
      assert.deepEqual(afterUp({}, kept), parts(before));
    });

    it("reads no pods for a node that has just registered, unless it was relabelled since", async () => {
      const young = (labels) => ({ metadata: { name: "n", labels, creationTimestamp: new Date().toISOString() } });
      const send = (_method, path) => Promise.reject(new ApiError(403, path));
      const job = poolsJob({ api: { send }, nodes: new Map() });
      const table = tableOf({ p: { selector: "a", taints: "t:NoSchedule" } });
      assert.deepEqual(taintKeys((await job.rewrite(young({ a: "" }), table)).node), ["t"]);
      await job.rewrite(young({}), table);
      await assert.rejects(job.rewrite(young({ a: "" }), table), /pods/);
    });
  });

  it("moves a node to another MachineConfigPool only with consent", async () => {
    const configPool = (name, key) => ({ metadata: { name }, spec: { nodeSelector: { matchLabels: { [key]: "" } } } });
    const lists = { machineconfigpools: [configPool("worker", WORKER), configPool("fast", "fast")] };
    const pools = { p: { selector: WORKER, labels: { fast: "", tier: "gold" } } };
    const given = (...reboots) => keep(pools, node({ [WORKER]: "" }), { lists, reboots });
    const { labels, reasons } = await given("other-*");
    assert.deepEqual([labels, reasons], [{ [WORKER]: "", tier: "gold" }, ["WouldReboot"]]);
    assert.equal((await given("n")).labels.fast, "");
  });
});

describe("the keeper's table", () => {
  it("has no secret, and keeps the rest of its pool", () => {
    const pools = poolsOf({
      p: { selector: "a", labels: { b: "hush", c: "" }, annotations: { d: "a hush b" }, taints: ["t=hush:NoSchedule"] },
      q: { selector: "a=hush", labels: { e: "" } },
      r: { nodes: "hush", labels: { e: "" } },
    });
    const open = tablePools(pools, (text) => text.includes("hush"));
    assert.doesNotMatch(JSON.stringify(open), /hush/);
    assert.deepEqual(
      open.map(({ labels }) => labels),
      [{ c: "" }],
    );
  });

  it("lets the keeper list pods only if an entry could harm one", () => {
    const listsPods = (taints) =>
      JSON.stringify(rulesFor(tableOf({ p: { selector: "a", taints } }))).includes('"pods"');
    assert.deepEqual(["t:PreferNoSchedule", "t:NoSchedule", "t:NoExecute"].map(listsPods), [false, true, true]);
  });
});
