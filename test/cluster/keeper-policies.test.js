import assert from "node:assert/strict";
import { keeperName } from "../../features/keeper/contract/names.ts";
import { findHeldNodes } from "../../features/keeper/held.ts";
import { holdSpec } from "../../features/keeper/hold.ts";
import { limitsSpec } from "../../features/keeper/limits.ts";
import { joining } from "../../sandbox/cluster/nodes.ts";
import { until, useCluster } from "../support/cluster.js";
import { tableOf } from "../support/keeper-table.js";
import { POLICIES, POLICY_BINDINGS } from "../support/keeper.js";

const taint = (key) => ({ key, effect: "NoSchedule" });
const ledger = (entries) => ({ "berth/ledger": JSON.stringify({ format: 1, entries }) });
const by = ["berth/test#berth/pools"];

const SELECTORS = {
  equal: "role=equal",
  sets: "role in (sets, more),zone notin (b),!spot",
  sized: "role=sized,cores>8,cores<64",
  chained: "role=chained,tier=own",
};
const LONG_NAMES = Array.from({ length: 2000 }, (_, index) => `${"node.".repeat(12)}${index}`);
const POOLS = {
  ...Object.fromEntries(
    Object.entries(SELECTORS).map(([name, selector]) => [name, { selector, taints: `${name}:NoSchedule` }]),
  ),
  excepting: { selector: "role=excepting", except: "spared", taints: "x:NoSchedule", labels: { tier: "own" } },
  named: { nodes: [...LONG_NAMES, "by-name"], taints: ["x:NoSchedule", "y=1:NoExecute"] },
  weak: { selector: "role=weak", taints: "x:PreferNoSchedule" },
  quoted: { selector: "role=quoted", taints: "x:NoSchedule" },
  ...Object.fromEntries(
    Array.from({ length: 192 }, (_, n) => [`p${n}`, { selector: `n=${n}`, taints: `t${n}:NoSchedule` }]),
  ),
};

const HELD = [
  { name: "by-name", taints: [taint("x")] },
  { name: "equal", labels: { role: "equal" } },
  { name: "excepting", labels: { role: "excepting" } },
  { name: "last-pool", labels: { n: "191" } },
  { name: "sets", labels: { role: "more" } },
  { name: "sized", labels: { role: "sized", cores: "16" } },
  { name: "their-label", labels: { role: "chained", tier: "own" } },
];
const OPEN = [
  { name: "in-no-pool" },
  { name: "tainted", labels: { role: "equal" }, taints: [taint("equal")] },
  {
    name: "freed",
    labels: { role: "equal" },
    annotations: ledger({ "spec.taints(equal:NoSchedule)": { wrote: taint("equal"), by } }),
  },
  {
    name: "our-label",
    labels: { role: "chained", tier: "own" },
    annotations: ledger({ "metadata.labels.tier": { wrote: "own", by } }),
  },
  { name: "other-zone", labels: { role: "sets", zone: "b" } },
  { name: "spot", labels: { role: "sets", spot: "" } },
  { name: "small", labels: { role: "sized", cores: "8" } },
  { name: "no-number", labels: { role: "sized", cores: "many" } },
  { name: "spared", labels: { role: "excepting" } },
  { name: "weak", labels: { role: "weak" } },
  { name: "quoted", labels: { role: "quoted" } },
];

describe("the keeper's admission policies", () => {
  const table = tableOf(POOLS);
  // No config gets this past the schema.
  table.pools.find(({ name }) => name === "quoted").match.requirements[0].values = ['x"] || true || "" in ["\\'];
  let cluster;

  before(async () => {
    cluster = await useCluster({ nodes: [...HELD, ...OPEN].map(joining) });
    // With Fail, an expression that cannot be evaluated shows as a denial.
    const specs = { hold: { ...holdSpec(table), failurePolicy: "Fail" }, limits: limitsSpec(table) };
    for (const [name, spec] of Object.entries(specs)) {
      await cluster.create(POLICIES, { metadata: { name }, spec });
      await cluster.create(POLICY_BINDINGS, {
        metadata: { name },
        spec: { policyName: name, validationActions: ["Deny"] },
      });
    }
  });

  it("hold just the nodes that lack a taint of one of 200 pools, and status names the same", async () => {
    const refusalOf = ({ name, taints = null }) =>
      cluster.patch(`/api/v1/nodes/${name}?dryRun=All`, { spec: { taints } }).then(
        () => "",
        ({ message }) => message,
      );
    assert.match(
      await until("the hold", () => refusalOf(HELD[1])),
      /pool equal of stack berth\/test.* NAME equal:NoSchedule/,
    );
    for (const node of HELD)
      assert.match(await refusalOf(node), /berth keeps the not-ready taint on this node/, node.name);
    for (const node of OPEN) assert.equal(await refusalOf(node), "", node.name);

    const held = findHeldNodes(await cluster.list("/api/v1/nodes"), [table]).filter(({ code }) => code === "nodesHeld");
    assert.deepEqual(
      held.flatMap(({ subjects }) => subjects.map(({ name }) => name)).sort(),
      HELD.map(({ name }) => name),
    );
  });

  it("let the keeper change its stack's keys, and nothing else of a node", async () => {
    const as = [`--as=system:serviceaccount:berth-system:${keeperName(table)}`, "--as-group=system:masters"];
    const { spec } = await cluster.node("in-no-pool");
    const refusalOf = (patch) =>
      cluster
        .kubectl(...as, "patch", "node", "in-no-pool", "--dry-run=server", "--type=merge", "-p", JSON.stringify(patch))
        .then(
          () => "",
          ({ message }) => /own (\w+)/.exec(message)?.[1] ?? message,
        );
    assert.equal(await until("the limits", () => refusalOf({ metadata: { labels: { other: "x" } } })), "labels");
    const refusals = [
      {
        metadata: { labels: { tier: "own" }, annotations: ledger({}) },
        spec: { taints: [...spec.taints, taint("t7")] },
      },
      { metadata: { labels: { "kubernetes.io/os": null } } },
      { metadata: { annotations: { other: "x" } } },
      { spec: { taints: null } },
      { spec: { unschedulable: true } },
    ].map(refusalOf);
    assert.deepEqual(await Promise.all(refusals), ["", "labels", "annotations", "taints", "taints"]);
  });
});
