import assert from "node:assert/strict";
import { withLedger } from "../../../core/overlay/ledger.ts";
import { NODES } from "../../../kube/collections.ts";
import { claimLines } from "../../../programs/cli/release/plan.ts";

describe("the claims that berth release shows", () => {
  const by = ["berth/test#berth/pools"];
  const node = (name, entries) => withLedger({ metadata: { name } }, { entries, created: [], texts: {} });
  const linesOf = (...objects) => claimLines([{ source: NODES, objects }], { owner: "berth/test" });

  it("stand once under all the nodes that have them", () => {
    const tier = { "metadata.labels.tier": { wrote: "infra", by } };
    const removed = { "spec.taints(old:NoSchedule)": { before: { key: "old", effect: "NoSchedule" }, by } };
    assert.deepEqual(linesOf(node("a", tier), node("b", { ...tier, ...removed })), [
      "2 Nodes: a, b",
      "  label tier: infra",
      "Node b",
      "  taint old:NoSchedule: absent (was old:NoSchedule, which will not be restored)",
    ]);
  });

  it("hide a secret, and the value that it replaced", () => {
    const row = { before: "former", wrote: "present", secret: true, by };
    assert.deepEqual(linesOf(node("a", { "metadata.labels.tenant": row })), [
      "Node a",
      "  label tenant: [secret] (was [secret], which will not be restored)",
    ]);
  });
});
