import assert from "node:assert/strict";
import { planPools } from "../../../features/pools/index.ts";
import { parseConfig } from "../../../planner/config.ts";
import { reportText, stackContext } from "../../support/reports.js";

const node = (name, labels = {}, annotations = {}) => ({ metadata: { name, labels, annotations } });

function plan(settings, nodes, { runsNodeservice = false, accepted } = {}) {
  const { pools } = parseConfig({ pools: settings }, { context: "test" });
  const planned = planPools({ stack: stackContext(), pools, runsNodeservice, accepted }, nodes);
  return { ...planned, nodes: planned.overlay.objects.map(({ after }) => after), text: reportText(planned) };
}

describe("node pools", () => {
  it("show each change once, under the nodes that share it", () => {
    const nodes = [node("a", { zone: "1", tier: "old" }), node("b", { zone: "2", tier: "old" })];
    assert.equal(
      plan({ p: { selector: "zone", labels: { tier: "new" }, taints: "x:NoSchedule", rackFromLabel: "zone" } }, nodes)
        .text,
      [
        "2 Nodes: a, b",
        "  label tier: old → new",
        "  taint: (none) → x:NoSchedule",
        "Node a",
        "  annotation hpe.com/rack: (none) → 1",
        "Node b",
        "  annotation hpe.com/rack: (none) → 2",
      ].join("\n"),
    );
  });

  it("refuse to put a startup taint on a node, and warn of putting back one for maintenance", () => {
    const outcome = (key, nodes = [node("a")]) =>
      plan({ p: { nodes: "a", taints: `${key}:NoSchedule` } }, nodes).findings.map(({ code, level }) => [code, level]);
    const key = "node.cilium.io/agent-not-ready";
    assert.deepEqual(outcome(key), [["startupTaintSet", "refusal"]]);
    assert.deepEqual(outcome("weave.works/kured-node-reboot"), [["maintenanceTaintSet", "warning"]]);
    assert.deepEqual(outcome(key, [{ ...node("a"), spec: { taints: [{ key, effect: "NoSchedule" }] } }]), []);
  });

  it("settle after one run, even if they change the labels that they select by", () => {
    const pools = {
      rename: { selector: "tier=old", labels: { tier: "new", zone: "9" }, rackFromLabel: "zone" },
      chained: { selector: "tier=new", mayBeEmpty: true, labels: { second: "yes" } },
    };
    const { nodes } = plan(pools, [node("a", { tier: "old" })]);
    assert.deepEqual(
      [nodes[0].metadata.labels, nodes[0].metadata.annotations["hpe.com/rack"]],
      [{ tier: "new", zone: "9" }, "9"],
    );
    assert.deepEqual(plan(pools, nodes).changes, []);
  });

  it("warn of nodes that a selector would match only by another pool's doing", () => {
    const nodes = [node("a", { old: "" }), node("b", { tier: "gpu" }), node("c")];
    const warnings = (second, first = { labels: { tier: "gpu" } }) =>
      plan({ one: { nodes: "a", ...first }, two: { mayBeEmpty: true, ...second } }, nodes).findings.map(
        ({ code, values, subjects }) => [code, values, subjects.map(({ name }) => name)],
      );
    const leavesOutA = (label) => [["selectsOwnLabel", { pool: "two", setter: "one", label }, ["a"]]];
    assert.deepEqual(warnings({ selector: "tier=gpu" }), leavesOutA("tier"));
    assert.deepEqual(warnings({ selector: "!old" }, { remove: { labels: "old" } }), leavesOutA("old"));
    assert.deepEqual(warnings({ selector: "tier=infra" }), []);
    assert.deepEqual(warnings({ selector: "tier=gpu", except: "a" }), []);
  });

  it("leave out the nodes under except, and restore one that is added there", () => {
    const nodes = [node("a", { x: "" }), node("b", { x: "" })];
    const pool = { selector: "x", labels: { tier: "1" } };
    assert.equal(plan({ p: { ...pool, except: "b" } }, nodes).text, "Node a\n  label tier: (none) → 1");
    const applied = plan({ p: pool }, nodes).nodes;
    assert.deepEqual(plan({ p: { ...pool, except: "b" } }, applied).nodes, [applied[0], nodes[1]]);
  });

  it("let go of a node that loses the label which they select by and merely restate", () => {
    const pools = {
      p: { selector: "tier=infra", mayBeEmpty: true, labels: { tier: "infra" }, taints: "x:NoSchedule" },
    };
    const [applied] = plan(pools, [node("a", { tier: "infra" })]).nodes;
    const [left] = plan(pools, [{ ...applied, metadata: { ...applied.metadata, labels: { tier: "other" } } }]).nodes;
    assert.deepEqual(left, node("a", { tier: "other" }));
  });

  it("do not select by the defaults of their own stack's agent", () => {
    const nodes = [
      node("a", { "hpe.com/compute": "true" }, { "berth/defaults": '{"labels":{"hpe.com/compute":"true"}}' }),
    ];
    const pools = { p: { selector: "hpe.com/compute", mayBeEmpty: true, labels: { a: "b" } } };
    assert.equal(plan(pools, nodes, { runsNodeservice: true }).text, "");
    assert.match(plan(pools, nodes).text, /label a/);
  });

  it("may overlap, but not disagree", () => {
    const nodes = [node("a", { x: "" }), node("b")];
    const pools = (second) => ({
      one: { selector: "x", labels: { tier: "1" } },
      two: { nodes: ["a", "b"], ...second },
    });
    assert.equal(plan(pools({ labels: { tier: "1" } }), nodes).text, "2 Nodes: a, b\n  label tier: (none) → 1");
    assert.match(
      plan(pools({ labels: { tier: "2" } }), nodes).text,
      /^For label tier, pool one sets "1" and pool two sets "2"\. Both pools include: a\./,
    );
    assert.match(plan(pools({ remove: { labels: "tier" } }), nodes).text, /pool two removes it/);
  });

  it("point to remove when usenode is false, and name nodes that have no rack label", () => {
    const { text } = plan({ p: { nodes: "a", usenode: false, rackFromLabel: "zone" } }, [node("a")]);
    assert.match(text, /remove: \{ labels: \[hpe.com\/usenode\] \}/);
    assert.match(text, /sets no rack on the nodes that lack that label: a\./);
  });

  it("refuse to take a node's annotations past 256 KiB", () => {
    assert.match(
      plan({ p: { nodes: "a", labels: { a: "b" } } }, [node("a", {}, { big: "x".repeat(262_100) })]).text,
      /limit of 256 KiB on: a\./,
    );
  });

  it("keep a value from the cluster as text", () => {
    const { text } = plan({ p: { nodes: "a", annotations: { note: "new" } } }, [
      node("a", {}, { note: "\u001b[2J\nerror: x" }),
    ]);
    assert.equal(text, "Node a\n  annotation note: \\u001b[2J\\u000aerror: x → new");
  });

  describe("that find nothing", () => {
    const nodes = [node("a", { x: "" })];
    const review = (pools, before) => plan(pools, [], { accepted: before && plan(before, nodes).accepted });
    const codesOf = (...args) => review(...args).findings.map(({ level, code }) => `${level} ${code}`);

    it("are refused if they never did", () => {
      assert.match(
        review({ p: { selector: "x" }, q: { nodes: "a" } }).text,
        /p\.selector: matches no node[^]*q\.nodes: the cluster has no such node: a\./,
      );
      assert.deepEqual(codesOf({ p: { selector: "typo" } }, { p: { selector: "x" } }), [
        "refusal selectorNeverMatched",
      ]);
      assert.match(review({ p: { nodes: ["a", "typo"] } }, { p: { nodes: "a" } }).text, /no such node: typo\./);
    });

    it("under except are refused if they never were nodes, also where the pool may be empty", () => {
      const pools = { p: { selector: "x", mayBeEmpty: true, except: "a" } };
      assert.match(review(pools).text, /p\.except: the cluster has no such node: a\./);
      assert.deepEqual(codesOf(pools, pools), ["warning nodesAreGone"]);
    });

    it("are let through if their nodes have gone since, or if they may be empty", () => {
      const pools = { p: { selector: "x" }, q: { nodes: "a" } };
      assert.deepEqual(codesOf(pools, pools), ["warning poolIsEmpty", "warning nodesAreGone"]);
      assert.deepEqual(codesOf({ p: { selector: "x", mayBeEmpty: true }, q: { nodes: "b", mayBeEmpty: true } }), [
        "warning nodesAreGone",
      ]);
    });
  });
});
