import { ofStack } from "../../core/overlay/claimant.ts";
import { labelsWithout } from "../../core/overlay/views.ts";
import { type Labels, nameOf, type Node } from "../../kube/objects.ts";
import { readDefaults } from "../nodeservice/contract/defaults.ts";
import { matcherOf } from "../nodeservice/contract/pool-table.ts";
import type { Pool } from "./schema.ts";

export interface Member {
  name: string;
  /** As selectors see them: without the stack's own, so that applying the pools does not change who is in them. */
  labels: Labels;
}

export interface Membership {
  pool: Pool;
  members: Member[];
}

export interface PoolWithNodes {
  pool: Pool;
  /** As they will be. */
  nodes: Node[];
}

/** Whose labels the selectors do not see. */
export interface Viewpoint {
  owner: string;
  runsNodeservice: boolean;
}

export function asCandidate(node: Node, { owner, runsNodeservice }: Viewpoint): Member {
  const filledIn = runsNodeservice ? readDefaults(node).labels : {};
  const labels = Object.entries(labelsWithout(node, ofStack(owner))).filter(([key]) => !Object.hasOwn(filledIn, key));
  return { name: nameOf(node), labels: Object.fromEntries(labels) };
}

export function findMembers(pools: readonly Pool[], nodes: readonly Node[], viewpoint: Viewpoint): Membership[] {
  const candidates = nodes.map((node) => asCandidate(node, viewpoint));
  const named = new Map(candidates.map((candidate) => [candidate.name, candidate]));

  return pools.map((pool) => {
    const { match } = pool;
    const matches = matcherOf(match);
    const members =
      "names" in match
        ? match.names.toSorted().flatMap((name) => named.get(name) ?? [])
        : candidates.filter(({ name, labels }) => matches(name, labels));
    return { pool, members };
  });
}
