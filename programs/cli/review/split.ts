import { type Change, type ChangeGroup, groupByTakers } from "../../../core/report/report.ts";

function keyOf(kind: string, { subject, from, to }: Change): string {
  return JSON.stringify([kind, subject, from, to]);
}

/** Narrows each change to some of its objects, and groups again by the objects that are left. */
function narrowed(groups: readonly ChangeGroup[], keeps: (key: string, name: string) => boolean): ChangeGroup[] {
  const singles = groups.flatMap(({ kind, names, changes }) =>
    changes.map((change) => {
      const key = keyOf(kind, change);
      return { kind, change, names: names.filter((name) => keeps(key, name)) };
    }),
  );
  return groupByTakers(singles.filter(({ names }) => names.length > 0));
}

/** A change of an object is drift if the settings of the last `up` would make the very same one. */
export function splitDrift(
  planned: readonly ChangeGroup[],
  lastUp: readonly ChangeGroup[],
): { changes: ChangeGroup[]; drift: ChangeGroup[] } {
  const drifted = new Map<string, Set<string>>();
  for (const { kind, names, changes } of lastUp) {
    for (const key of changes.map((change) => keyOf(kind, change))) {
      const known = drifted.get(key) ?? new Set();
      for (const name of names) known.add(name);
      drifted.set(key, known);
    }
  }
  const isDrift = (key: string, name: string): boolean => drifted.get(key)?.has(name) ?? false;
  return { changes: narrowed(planned, (key, name) => !isDrift(key, name)), drift: narrowed(planned, isDrift) };
}
