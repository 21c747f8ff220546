import type { Finding } from "../../../core/report/finding.ts";
import { objectSubject } from "../../../core/report/subject.ts";
import { type KubeApi, unlessForbidden } from "../../../kube/api.ts";
import { collection } from "../../../kube/collections.ts";
import type { KubeObject } from "../../../kube/objects.ts";
import { about, finding } from "./findings.ts";

const CEPH_CLUSTERS = collection("ceph.rook.io/v1", "CephCluster", "cephclusters");

export type CephCode = "cephHealthUnknown" | "cephIsUnhealthy" | "cephIsFailing";

interface CephCluster extends KubeObject {
  status?: { ceph?: { health?: string; details?: Record<string, { message?: string }> } };
}

/** What Rook last heard from Ceph, or why berth may not ask. */
export interface CephHealth {
  clusters: CephCluster[];
  refusal?: string;
}

export async function readCephHealth(api: KubeApi): Promise<CephHealth> {
  let refusal: string | undefined;
  const clusters = await unlessForbidden(api.list<CephCluster>(CEPH_CLUSTERS), ({ message }) => (refusal = message));
  return { clusters: clusters ?? [], refusal };
}

/**
 * For a change that restarts Ceph's daemons. ODF tells Rook to stop a daemon even if Ceph says that it cannot spare it.
 * At HEALTH_ERR Rook also stops updating filesystems and object stores, so the wait for those would not end.
 */
export function findUnhealthyCeph({ clusters, refusal }: CephHealth, namespace: string): Finding<CephCode>[] {
  if (refusal !== undefined) return [finding("cephHealthUnknown", { reason: refusal })];
  return clusters.flatMap((cluster): Finding<CephCode>[] => {
    const { metadata, status } = cluster;
    const { health = "HEALTH_OK", details = {} } = status?.ceph ?? {};
    if (metadata.namespace !== namespace || health === "HEALTH_OK") return [];
    const problems = Object.entries(details).map(([check, { message }]) => message ?? check);
    return health === "HEALTH_ERR"
      ? about([objectSubject(CEPH_CLUSTERS, cluster)], "cephIsFailing", { problems })
      : [finding("cephIsUnhealthy", { health, problems })];
  });
}
