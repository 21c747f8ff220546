import assert from "node:assert/strict";
import { groupTitle } from "../../../core/report/text.ts";

describe("the title of a group of objects", () => {
  it("spells the plural of their kind", () => {
    const kinds = ["Node", "PriorityClass", "ClusterPolicy", "Gateway"];
    assert.deepEqual(
      kinds.map((kind) => groupTitle({ kind, names: ["a", "b"] })),
      ["2 Nodes: a, b", "2 PriorityClasses: a, b", "2 ClusterPolicies: a, b", "2 Gateways: a, b"],
    );
  });
});
