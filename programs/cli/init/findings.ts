import { type Catalog, makersOf } from "../../../core/report/finding.ts";
import { MOST_POOLS } from "../../../features/pools/index.ts";

export const INIT_FINDINGS = {
  claimsLeftOut: {
    level: "warning",
    topic: "claims",
    words: ({ owner }: { owner: string }) => ({
      message: `Stack ${owner} already manages labels, taints or tolerations on this cluster, and this file leaves them out.`,
      cure: "If that is the same stack, restore its old file instead, because pulumi up with this file would undo them.",
    }),
  },
  taintsDifferInRole: {
    level: "warning",
    topic: "taints",
    words: ({ pool }: { pool: string }) => ({
      message: `Pool ${pool} lists its nodes by name, because other nodes with the same roles and labels do not have the same taints as`,
      cure: "If the other nodes should have the taints too, use a selector. Otherwise add a label that only these nodes have, and select by it.",
    }),
  },
  taintedNodesUnlabelled: {
    level: "warning",
    topic: "taints",
    words: ({ pool }: { pool: string }) => ({
      message: `Pool ${pool} lists its nodes by name, because a selector would also taint new nodes. No label distinguishes a new node from`,
      cure: "Add a label that only these nodes have, and select by it.",
    }),
  },
  tooManyPools: {
    level: "warning",
    topic: "size",
    words: () => ({ message: `A stack has at most ${MOST_POOLS} pools, so these nodes are left out` }),
  },
} as const satisfies Catalog;

export const { about, finding } = makersOf(INIT_FINDINGS);
