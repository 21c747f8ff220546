import type { Catalog } from "../../../core/report/finding.ts";

const REFUSAL = { level: "refusal", topic: "odf" } as const;

export interface Owner {
  ownerKind?: string;
  ownerName?: string;
}

function whereToSet({ ownerKind, ownerName = "" }: Owner): string {
  if (ownerKind === undefined) return "Add the tolerations to their pod templates.";
  if (ownerKind === "ClusterServiceVersion")
    return `Add the tolerations to spec.config of the Subscription that installed ${ownerName}.`;
  if (ownerKind === "StorageCluster")
    return `StorageCluster ${ownerName} does not update them because of a reconcileStrategy, or has no placement key for them in this release.`;
  return `Add the tolerations to ${ownerKind} ${ownerName}, which does not take them from a StorageCluster.`;
}

/** Where tolerations that are written would not arrive, or would do harm on the way. */
export const REACH_FINDINGS = {
  odfUnreached: {
    level: "warning",
    topic: "odf",
    words: (owner: Owner) => ({
      message:
        "These workloads run in ODF's namespace, but no setting of ODF applies to them, so they get no toleration",
      cure: whereToSet(owner),
    }),
  },
  odfOperatorStopped: {
    ...REFUSAL,
    words: ({ operator }: { operator: string }) => ({
      message: `Deployment ${operator} is scaled to zero, so the tolerations would never reach these workloads`,
      cure: "Scale it up again first.",
    }),
  },
  odfDaemonsSkipped: {
    ...REFUSAL,
    words: ({ label }: { label: string }) => ({
      message: `Rook does not update daemons that have the label ${label}, so the tolerations would never reach these workloads`,
      cure: "Finish their maintenance and remove the label first.",
    }),
  },
  odfPodsNotReplaced: {
    ...REFUSAL,
    words: ({ pool, taint }: { pool: string; taint: string }) => ({
      message: `The taint ${taint} would evict these pods, which ODF's volumes on their nodes depend on. They get the toleration only when you delete them`,
      cure: `First run pulumi up with the taint listed under tolerate in pool ${pool}. Then drain each node and delete these pods. Last, move the taint to the pool's taints and run pulumi up again.`,
    }),
  },
  noobaaPoolLoops: {
    ...REFUSAL,
    words: ({ toleration, covered }: { toleration: string; covered?: string }) => ({
      message: `The toleration ${toleration} ${covered ? `covers ${covered}` : "has tolerationSeconds"}. Up to ODF 4.21, that makes NooBaa delete the pods of these backing stores again and again`,
      cure: `${covered ? "Narrow it by its key, value or effect" : "Remove tolerationSeconds"}, or add the toleration to the CSI node plugins only.`,
    }),
  },
  gitOpsRevertsCopy: {
    level: "warning",
    topic: "reverted",
    words: ({ tool }: { tool: string }) => ({
      message: `${tool} manages these objects and may revert berth's changes, which ODF's operators copy into them`,
      cure: `Configure ${tool} to ignore their tolerations, or it and the operators will overwrite each other.`,
    }),
  },
} as const satisfies Catalog;
