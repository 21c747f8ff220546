import { packNames, unpackNames } from "../../base/packed-names.ts";
import type { Finding } from "../../core/report/finding.ts";
import { nodeSubject } from "../../core/report/subject.ts";
import { about, finding, type PoolCode } from "./findings.ts";
import type { Membership } from "./members.ts";
import type { Pool } from "./schema.ts";

// A pool or a node that is not there is a typo if it never was, and no reason to stop if it has gone since.
// Only state can tell the two apart.

/** What a run has accepted. Users have this in their state. */
export interface AcceptedMembers {
  /** By pool: the selector, for pools that must match a node. */
  selectors: Record<string, string>;
  /** Packed. */
  namedNodes: string;
  /** Pools that were accepted, with no record of how they chose their nodes. */
  otherPools?: string[];
}

export function acceptedMembers(memberships: readonly Membership[]): AcceptedMembers {
  const selectors = memberships.flatMap(({ pool: { name, match, mayBeEmpty } }) =>
    "names" in match || mayBeEmpty ? [] : [[name, JSON.stringify(match.requirements)] as const],
  );
  const named = memberships.flatMap(({ pool: { match, mayBeEmpty }, members }) => {
    if (!("names" in match)) return match.except ?? [];
    return mayBeEmpty ? members.map(({ name }) => name) : match.names;
  });
  return { selectors: Object.fromEntries(selectors), namedNodes: packNames([...new Set(named)]) };
}

function reportMissing(
  names: readonly string[],
  isTypo: (name: string) => boolean,
  setting: { pool: string; key: string },
): Finding<PoolCode>[] {
  return [
    ...about(names.filter(isTypo).map(nodeSubject), "nodesNeverExisted", setting),
    ...about(names.filter((name) => !isTypo(name)).map(nodeSubject), "nodesAreGone", { pool: setting.pool }),
  ];
}

/** A typo in `except` would put the very node into the pool that was to be spared, so `mayBeEmpty` does not excuse it. */
export function findMissingExceptions(
  pools: readonly Pool[],
  nodes: ReadonlyMap<string, unknown>,
  before: AcceptedMembers | undefined,
): Finding<PoolCode>[] {
  const wasNamed = new Set(unpackNames(before?.namedNodes ?? ""));
  return pools.flatMap(({ name: pool, match }) => {
    const missing = "names" in match ? [] : (match.except ?? []).filter((name) => !nodes.has(name));
    return reportMissing(missing, (name) => !wasNamed.has(name), { pool, key: "except" });
  });
}

export function findMissing(
  memberships: readonly Membership[],
  before: AcceptedMembers | undefined,
): Finding<PoolCode>[] {
  const wasNamed = new Set(unpackNames(before?.namedNodes ?? ""));
  return memberships.flatMap(({ pool: { name: pool, match, mayBeEmpty }, members }): Finding<PoolCode>[] => {
    const wasAccepted = before?.otherPools?.includes(pool) ?? false;
    if (!("names" in match)) {
      if (mayBeEmpty || members.length > 0) return [];
      const hasMatched = wasAccepted || before?.selectors[pool] === JSON.stringify(match.requirements);
      return [finding(hasMatched ? "poolIsEmpty" : "selectorNeverMatched", { pool })];
    }
    const present = new Set(members.map(({ name }) => name));
    const missing = match.names.filter((name) => !present.has(name));
    const isTypo = (name: string): boolean => !mayBeEmpty && !wasAccepted && !wasNamed.has(name);
    return reportMissing(missing, isTypo, { pool, key: "nodes" });
  });
}
