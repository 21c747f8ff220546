import assert from "node:assert/strict";
import * as fc from "fast-check";
import { pathOf } from "../../../kube/collections.ts";
import { parseQuantity } from "../../../kube/quantity.ts";
import { fits } from "../../../kube/scheduling.ts";
import { matchesAll, parseSelector } from "../../../kube/selectors.ts";
import { covers, minimalTolerations, outlasts, tolerates } from "../../../kube/taints.ts";
import { listNames, printable } from "../../../base/text.ts";

describe("selectors", () => {
  const labels = { tier: "infra", empty: "", cores: "16" };
  const MATCHING = [
    "tier",
    "!gpu",
    "tier=infra",
    "tier == infra",
    "empty=",
    "gpu!=x",
    "tier in (a, infra), empty",
    "gpu notin (x)",
    "cores>8",
    "!constructor",
  ];

  it("match as kubectl's do", () => {
    for (const text of MATCHING) assert.ok(matchesAll(labels, parseSelector(text)), text);
    for (const text of [
      "gpu",
      "!tier",
      "tier!=infra",
      "tier notin (infra)",
      "gpu=",
      "cores<16",
      "tier>1",
      "tier,gpu",
      "toString",
    ]) {
      assert.ok(!matchesAll(labels, parseSelector(text)), text);
    }
  });

  it("refuse what kubectl refuses", () => {
    for (const text of ["a,", "a b", "a in b", "a=b=c", "=b", "a in (b", "a>b", "!a=b"])
      assert.throws(() => parseSelector(text), /is not a selector/, text);
  });
});

describe("tolerations", () => {
  const taints = ["a", "b"].flatMap((key) =>
    [undefined, "1", "2"].flatMap((value) => ["NoSchedule", "NoExecute"].map((effect) => ({ key, value, effect }))),
  );
  const effect = fc.constantFrom(undefined, "NoSchedule", "NoExecute");
  const toleration = fc.oneof(
    fc.record({ key: fc.constantFrom(undefined, "a", "b"), operator: fc.constant("Exists"), effect }),
    fc.record({
      key: fc.constantFrom("a", "b"),
      operator: fc.constantFrom(undefined, "Equal"),
      value: fc.constantFrom(undefined, "1"),
      effect,
    }),
  );

  it("cover another exactly when they tolerate all that it does", async () => {
    const holds = (wide, narrow) =>
      covers(wide, narrow) === taints.every((taint) => !tolerates([narrow], taint) || tolerates([wide], taint));
    await fc.assert(fc.property(toleration, toleration, holds), { seed: 1, numRuns: 1000 });
  });

  it("tolerate the same taints when cut down to the fewest", async () => {
    const holds = (list) =>
      taints.every((taint) => tolerates(list, taint) === tolerates(minimalTolerations(list), taint));
    await fc.assert(fc.property(fc.array(toleration), holds), { seed: 1, numRuns: 500 });
  });

  it("do not keep a pod for good if they run out", () => {
    const [timed, lasting] = [
      { key: "a", operator: "Exists", tolerationSeconds: 0 },
      { key: "a", operator: "Exists" },
    ];
    const taint = { key: "a", effect: "NoExecute" };
    assert.deepEqual(
      [outlasts([timed], taint), outlasts([lasting], taint), covers(timed, lasting)],
      [false, true, false],
    );
  });
});

describe("scheduling", () => {
  const node = (...taints) => ({ metadata: { name: "n", labels: { zone: "a" } }, spec: { taints } });
  const requiring = (...nodeSelectorTerms) => ({
    affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
  });
  const zone = (value) => ({ matchExpressions: [{ key: "zone", operator: "In", values: [value] }] });

  it("needs any one term of a node affinity, and an empty term matches nothing", () => {
    const byName = { matchFields: [{ key: "metadata.name", operator: "In", values: ["n"] }] };
    const specs = [
      requiring(zone("b"), zone("a")),
      requiring(byName),
      requiring(zone("b")),
      requiring({}),
      { nodeSelector: { zone: "b" } },
    ];
    assert.deepEqual(
      specs.map((spec) => fits(spec, node())),
      [true, true, false, false, false],
    );
  });

  it("looks past a cordon and a preference, but not a lasting taint", () => {
    const taints = [
      { key: "node.kubernetes.io/unschedulable", effect: "NoSchedule" },
      { key: "a", effect: "PreferNoSchedule" },
      { key: "a", effect: "NoSchedule" },
    ];
    assert.deepEqual(
      taints.map((taint) => fits({}, node(taint))),
      [true, true, false],
    );
  });
});

describe("quantities, paths and text", () => {
  it("reads quantities", () => {
    assert.deepEqual(["500Mi", "0.5Gi", "250m", "1e3", "2k", "1E", "1GB", ""].map(parseQuantity), [
      524288000,
      536870912,
      0.25,
      1000,
      2000,
      1e18,
      undefined,
      undefined,
    ]);
  });

  it("keeps a name inside its path", () => {
    assert.equal(
      pathOf({ apiVersion: "a.io/v1", resource: "policies", namespace: "x" }, "../b?c"),
      "/apis/a.io/v1/namespaces/x/policies/..%2Fb%3Fc",
    );
  });

  it("spells out whatever a terminal or Pulumi would act on", () => {
    assert.equal(printable("a\u001b[2J\n\u202e<{%reset%}>é"), "a\\u001b[2J\\u000a\\u202e\\u003c{%reset%}>é");
  });

  it("lists up to 20 names, then a count", () => {
    assert.match(listNames(Array.from({ length: 23 }, (_, index) => `n${index}`)), /n18, n19 and 3 more$/);
  });
});
