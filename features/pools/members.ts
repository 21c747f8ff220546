import { type Labels, nameOf, type Node } from "../../kube/objects.ts";
import { matchesAll } from "../../kube/selectors.ts";
import { ofStack } from "../../core/overlay/claimant.ts";
import { readDefaults } from "../../core/overlay/defaults.ts";
import { labelsWithout } from "../../core/overlay/views.ts";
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

export function findMembers(
  pools: readonly Pool[],
  nodes: readonly Node[],
  stack: { owner: string; runsNodeservice: boolean },
): Membership[] {
  const isOurs = ofStack(stack.owner);
  const candidates = nodes.map((node): Member => {
    const filledIn = stack.runsNodeservice ? readDefaults(node).labels : {};
    const labels = Object.entries(labelsWithout(node, isOurs)).filter(([key]) => !Object.hasOwn(filledIn, key));
    return { name: nameOf(node), labels: Object.fromEntries(labels) };
  });
  const named = new Map(candidates.map((candidate) => [candidate.name, candidate]));

  return pools.map((pool) => {
    const { match } = pool;
    const members =
      "names" in match
        ? match.names.toSorted().flatMap((name) => named.get(name) ?? [])
        : candidates.filter(({ labels }) => matchesAll(labels, match.requirements));
    return { pool, members };
  });
}
