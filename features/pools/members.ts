import { ofStack } from "../../core/overlay/claimant.ts";
import { labelsWithout } from "../../core/overlay/views.ts";
import { type Labels, nameOf, type Node } from "../../kube/objects.ts";
import { matchesAll } from "../../kube/selectors.ts";
import { readDefaults } from "../nodeservice/contract/defaults.ts";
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
    const members =
      "names" in match
        ? match.names.toSorted().flatMap((name) => named.get(name) ?? [])
        : candidates.filter(({ labels }) => matchesAll(labels, match.requirements));
    return { pool, members };
  });
}
