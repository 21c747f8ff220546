import { isDeepStrictEqual } from "node:util";
import type { Node, Taint } from "../../kube/objects.ts";
import { taintText } from "../../kube/taints.ts";

export interface NodeChange {
  before: Node;
  after: Node;
}

/** The taints that a node gains and that keep pods off it. */
export function newTaintsOf({ before, after }: NodeChange): Taint[] {
  if (before.spec?.taints === after.spec?.taints) return [];
  const present = new Set(before.spec?.taints?.map(taintText));
  return (after.spec?.taints ?? []).filter(
    (taint) => taint.effect !== "PreferNoSchedule" && !present.has(taintText(taint)),
  );
}

export function changesLabels({ before, after }: NodeChange): boolean {
  return !isDeepStrictEqual(before.metadata.labels ?? {}, after.metadata.labels ?? {});
}

/** Whether some pod could fit the node before and not after. */
export function narrows(change: NodeChange): boolean {
  return change.before !== change.after && (newTaintsOf(change).length > 0 || changesLabels(change));
}
