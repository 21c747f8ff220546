import type { Node, PodSpec, Taint } from "../../kube/objects.ts";
import { outlasts, taintText } from "../../kube/taints.ts";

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

export function changesLabels(change: NodeChange): boolean {
  return changedKeysOf(change).length > 0;
}

/** Whether some pod could fit the node before and not after. */
export function narrows(change: NodeChange): boolean {
  return change.before !== change.after && (newTaintsOf(change).length > 0 || changesLabels(change));
}

export function evictingTaintsOf(change: NodeChange): Taint[] {
  return newTaintsOf(change).filter(({ effect }) => effect === "NoExecute");
}

/** The new taint that evicts a pod with this spec from the node, at once or after some seconds. */
export function evictingTaintFor({ tolerations }: PodSpec, change: NodeChange): Taint | undefined {
  return evictingTaintsOf(change).find((taint) => !outlasts(tolerations, taint));
}

/** The keys of the labels that come, go or get another value. */
export function changedKeysOf({ before, after }: NodeChange): string[] {
  const [was = {}, is = {}] = [before, after].map(({ metadata }) => metadata.labels);
  return was === is ? [] : Object.keys({ ...was, ...is }).filter((key) => was[key] !== is[key]);
}

/** The keys of the labels that go, or get another value. */
export function lostKeysOf(changes: Iterable<NodeChange>): string[] {
  const keys = [...changes].flatMap((change) =>
    changedKeysOf(change).filter((key) => change.before.metadata.labels?.[key] !== undefined),
  );
  return [...new Set(keys)];
}

/** Whether one of these label keys stands anywhere in some selectors or other rules. */
export function namesAnyOf(keys: readonly string[], rules: unknown): boolean {
  const text = JSON.stringify(rules ?? null);
  return keys.some((key) => text.includes(JSON.stringify(key)));
}
