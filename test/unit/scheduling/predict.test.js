import assert from "node:assert/strict";
import {
  apart,
  CORDON,
  cores,
  mounts,
  near,
  node,
  outcomesOf,
  pod,
  spread,
  TAINT,
  term,
  verdictsOf,
  volumeOn,
} from "../../support/scheduling.js";

const TAINTED = { taints: [TAINT] };
const TWO = [node("a"), node("b")];
const ZONED = ["a", "b", "c"].map((name) => node(name, { zone: name }));

describe("what a change does to workloads", () => {
  it("is told by workload, with the cause, and leaves out those that stay", () => {
    const pods = [
      pod("web-1", "a"),
      pod("web-2", "a"),
      pod("web-3", "b"),
      pod("db-1", "a", { tolerations: [{ operator: "Exists" }] }),
    ];
    assert.deepEqual(outcomesOf(pods, TWO, { a: TAINTED }), [
      {
        workload: { kind: "StatefulSet", namespace: "shop", name: "web", successor: "scheduled" },
        pods: pods.slice(0, 2),
        node: "a",
        cause: { rule: "taints", taints: ["infra:NoSchedule"] },
        verdict: "moves",
      },
    ]);
  });

  it("has replicas and workloads compete for the same nodes", () => {
    const replicas = ["a", "b"].map((name, index) => pod(`web-${index}`, name, apart(term("web", "host"))));
    assert.deepEqual(verdictsOf(replicas, ZONED, { a: TAINTED, b: TAINTED }), { "web-0": "moves", "web-1": "nowhere" });
    const large = [pod("web-1", "a", cores("3")), pod("db-1", "b", cores("3")), pod("tiny-1", "b", cores("1"))];
    assert.deepEqual(verdictsOf(large, ZONED, { a: TAINTED, b: TAINTED }), {
      "web-1": "moves",
      "db-1": "noRoom",
      "tiny-1": "moves",
    });
  });

  it("does not include what was stuck, or had to move, anyway", () => {
    const pods = [
      pod("web-1", undefined, { nodeSelector: { gpu: "yes" } }),
      pod("db-1", "a", { nodeSelector: { host: "b" } }),
    ];
    assert.deepEqual(verdictsOf(pods, TWO, { a: TAINTED }), { "web-1": "stuckAlready" });
  });

  it("does not include that another replica is the one left over", () => {
    const pods = [pod("web-1", "a", apart(term("web", "host"))), pod("web-2", undefined, apart(term("web", "host")))];
    assert.deepEqual(verdictsOf(pods, [node("a"), node("b", {}, TAINTED)], { a: TAINTED, b: { taints: [] } }), {
      "web-1": "stuckAlready",
    });
  });

  it("includes a pod that loses its only other node, or the drained one that it waits for", () => {
    const [misplaced] = outcomesOf([pod("web-1", "a")], [node("a", {}, TAINTED), node("b")], { b: TAINTED });
    assert.deepEqual([misplaced.verdict, misplaced.node], ["nowhere", "b"]);
    const [drained, claims] = [
      [node("a", {}, { taints: [CORDON] }), node("b")],
      { "shop/one": { volume: volumeOn("host", "a") } },
    ];
    assert.deepEqual(
      verdictsOf([pod("db-1", undefined, mounts("one"))], drained, { a: { taints: [CORDON, TAINT] } }, { claims }),
      { "db-1": "nowhere" },
    );
  });

  it("takes a cordoned node as a place to go", () => {
    assert.deepEqual(
      verdictsOf([pod("web-1", "a")], [node("a"), node("b", {}, { taints: [CORDON] })], { a: TAINTED }),
      { "web-1": "moves" },
    );
  });

  it("reaches pods on other nodes through their topology", () => {
    const shy = [pod("web-1", "a", { ...apart(term("db", "zone")), nodeSelector: { host: "a" } }), pod("db-1", "b")];
    assert.deepEqual(verdictsOf(shy, ZONED, { b: { labels: { zone: "a" } } }), { "web-1": "nowhere" });
    const even = ["a", "a"].map((name, index) => pod(`web-${index}`, name, spread("web", "zone")));
    assert.deepEqual(verdictsOf(even, [ZONED[0], node("b", {}, TAINTED)], { b: { labels: { zone: "b" } } }), {
      "web-0": "nowhere",
    });
  });

  it("has a pod follow the one that it must be near", () => {
    const pods = [
      pod("web-1", "a", { ...near(term("db", "host")), tolerations: [{ operator: "Exists" }] }),
      pod("db-1", "a"),
    ];
    assert.deepEqual(verdictsOf(pods, TWO, { a: TAINTED }), { "db-1": "moves", "web-1": "moves" });
  });

  it("tells daemon, static and bare pods apart, and keeps no room for a bare one", () => {
    const pods = [
      pod("log-1", "a", {}, { kind: "DaemonSet" }),
      pod("etcd-1", "a", {}, { kind: "Node" }),
      pod("debug-1", "a", cores("2"), { kind: null }),
      pod("web-1", "a", cores("3")),
    ];
    assert.deepEqual(verdictsOf(pods, TWO, { a: TAINTED }), {
      "log-1": "leaves",
      "debug-1": "moves",
      "web-1": "moves",
    });
  });

  it("goes by the spec that an operator will restart a pod with, resting or not", () => {
    const tolerant = { tolerations: [{ key: "infra", operator: "Exists" }] };
    const pods = [
      pod("mon-1", "a", tolerant),
      pod("stuck-1", "a", { nodeSelector: { gpu: "yes" } }),
      pod("follower-1", "a", tolerant),
    ];
    const change = {
      specAfter: ({ spec }) => ({ ...spec, tolerations: [] }),
      restingPods: [pod("osd-1", undefined, tolerant)],
      isExempt: (each) => each === pods[2],
    };
    assert.deepEqual(verdictsOf(pods, [node("a", {}, TAINTED)], {}, change), {
      "mon-1": "nowhere",
      "stuck-1": "nowhere",
      "osd-1": "nowhere",
    });
  });
});
