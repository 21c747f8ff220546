import type { Change } from "../../../core/report/change.ts";

function keyOf({ object: { group, resource, namespace, name }, slot, from, to }: Change): string {
  return JSON.stringify([group, resource, namespace, name, slot, from, to]);
}

/** A change is drift if the settings of the last `up` would make the very same one. */
export function splitDrift(
  planned: readonly Change[],
  lastUp: readonly Change[],
): { changes: Change[]; drift: Change[] } {
  const drifted = new Set(lastUp.map(keyOf));
  const sides = Object.groupBy(planned, (change) => (drifted.has(keyOf(change)) ? "drift" : "changes"));
  return { changes: [], drift: [], ...sides };
}
