import { packNames, unpackNames } from "../../core/steps/names.ts";
import { UserError } from "../../base/errors.ts";
import { listNames } from "../../base/text.ts";
import { about, type Finding } from "../../core/report/report.ts";
import type { Membership } from "./members.ts";

// A pool or a node that is not there is a typo if it never was, and no reason to stop if it has gone since.
// Only state can tell the two apart, so the provider has the last word.

export interface MembersCheck {
  /** By pool: the selector, for pools that must match a node. */
  selectors: Record<string, string>;
  namedNodes: string;
  emptyPools: string[];
  /** By pool: the named nodes that do not exist. */
  missingNodes: Record<string, string>;
}

export function planPreflight(memberships: readonly Membership[]): { spec: MembersCheck; findings: Finding[] } {
  const spec: MembersCheck = { selectors: {}, namedNodes: "", emptyPools: [], missingNodes: {} };
  const named = new Set<string>();
  const findings: Finding[] = [];
  for (const { pool, members } of memberships) {
    if ("names" in pool.match) {
      const present = new Set(members.map(({ name }) => name));
      const missing = pool.match.names.filter((name) => !present.has(name));
      for (const name of pool.mayBeEmpty ? present : pool.match.names) named.add(name);
      if (missing.length > 0 && !pool.mayBeEmpty) spec.missingNodes[pool.name] = packNames(missing);
      findings.push(
        ...about(missing, {
          level: "warning",
          topic: "missing",
          message: `Pool ${pool.name} names nodes that do not exist`,
        }),
      );
    } else if (!pool.mayBeEmpty) {
      spec.selectors[pool.name] = JSON.stringify(pool.match.requirements);
      if (members.length > 0) continue;
      spec.emptyPools.push(pool.name);
      findings.push({ level: "warning", topic: "missing", message: `Pool ${pool.name} matches no node.` });
    }
  }
  return { spec: { ...spec, namedNodes: packNames([...named]) }, findings };
}

export function reviewMembers(spec: MembersCheck, previous: MembersCheck | undefined): void {
  const wasNamed = new Set(unpackNames(previous?.namedNodes ?? ""));
  const mistakes = [
    ...spec.emptyPools
      .filter((pool) => spec.selectors[pool] !== previous?.selectors[pool])
      .map((pool) => `berth:pools.${pool}.selector: matches no node; fix it, or set mayBeEmpty if that is expected`),
    ...Object.entries(spec.missingNodes).flatMap(([pool, missing]) => {
      const unknown = unpackNames(missing).filter((name) => !wasNamed.has(name));
      return unknown.length > 0
        ? `berth:pools.${pool}.nodes: the cluster has no node ${listNames(unknown)}; check the spelling`
        : [];
    }),
  ];
  if (mistakes.length > 0) throw new UserError(mistakes.join("\n"));
}
