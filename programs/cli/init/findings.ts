import { type Catalog, makersOf } from "../../../core/report/finding.ts";
import { MOST_POOLS } from "../../../features/pools/index.ts";

export const INIT_FINDINGS = {
  claimsLeftOut: {
    level: "warning",
    topic: "claims",
    words: ({ owner }: { owner: string }) => ({
      message: `Stack ${owner} has claims on this cluster, and this file leaves them out.`,
      cure: "If that is this very stack, get its old file back instead: an up with this one would undo them.",
    }),
  },
  taintsDifferInRole: {
    level: "warning",
    topic: "taints",
    words: ({ pool }: { pool: string }) => ({
      message: `Pool ${pool} goes by name, because other nodes with the same roles and labels have other taints than`,
      cure: "If those were missed, use a selector. Otherwise give these nodes a label of their own.",
    }),
  },
  taintedNodesUnlabelled: {
    level: "warning",
    topic: "taints",
    words: ({ pool }: { pool: string }) => ({
      message: `Pool ${pool} goes by name, because a selector would also taint any new node with no more labels than`,
      cure: "Give these nodes a label of their own, and select by it.",
    }),
  },
  tooManyPools: {
    level: "warning",
    topic: "size",
    words: () => ({ message: `A stack has at most ${MOST_POOLS} pools, so these nodes are left out` }),
  },
} as const satisfies Catalog;

export const { about, finding } = makersOf(INIT_FINDINGS);
