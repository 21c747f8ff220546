import type { JsonMap } from "../../../base/json.ts";
import type { Toleration } from "../../../kube/objects.ts";
import { requirementsOf } from "../../../kube/selectors.ts";
import { HOSTNAME_LABEL } from "../../../kube/well-known.ts";
import { runsCeph, type StorageCluster } from "./objects.ts";
import type { Default } from "./releases.ts";

export const OCS_TOLERATION: Toleration = {
  key: "node.ocs.openshift.io/storage",
  operator: "Equal",
  value: "true",
  effect: "NoSchedule",
};

export const STORAGE_LABEL = "cluster.ocs.openshift.io/openshift-storage";

function term(key: string, value: string, topologyKey: string): JsonMap {
  return { labelSelector: { matchExpressions: [{ key, operator: "In", values: [value] }] }, topologyKey };
}

const required = (apart: JsonMap): JsonMap => ({ requiredDuringSchedulingIgnoredDuringExecution: [apart] });
const preferred = (apart: JsonMap): JsonMap => ({
  preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm: apart }],
});

/** The operator puts this in itself up to 4.19. From 4.20 it no longer does, so the real one is written. */
function failureDomain({ status }: StorageCluster): string {
  return status?.failureDomainKey ?? HOSTNAME_LABEL;
}

/** What a `mon` key switches off until placement merges. berth never writes that key. A stretch cluster has none. */
export function monsApart(cluster: StorageCluster): JsonMap | undefined {
  return cluster.spec?.arbiter?.enable ? undefined : required(term("app", "rook-ceph-mon", failureDomain(cluster)));
}

/** Each default, as the fields of a placement key. */
export const DEFAULTS: Readonly<Record<Default, (cluster: StorageCluster) => JsonMap>> = {
  mdsRequiredByApp: (cluster) => ({ podAntiAffinity: required(term("app", "rook-ceph-mds", failureDomain(cluster))) }),

  mdsPreferredByApp: (cluster) => ({
    podAntiAffinity: preferred(term("app", "rook-ceph-mds", failureDomain(cluster))),
  }),

  mdsByFilesystem(cluster) {
    const apart = term("rook_file_system", `${cluster.metadata.name}-cephfilesystem`, failureDomain(cluster));
    const active = cluster.spec?.managedResources?.cephFilesystems?.activeMetadataServers ?? 1;
    return { podAntiAffinity: active > 1 ? preferred(apart) : required(apart) };
  },

  rgwRequiredAndPreferred(cluster) {
    // Only a stretch cluster has more than one gateway, and only then does the operator spread them wider.
    const apart = term("app", "rook-ceph-rgw", cluster.spec?.arbiter?.enable ? failureDomain(cluster) : HOSTNAME_LABEL);
    return { podAntiAffinity: { ...preferred(apart), ...required(apart) } };
  },

  rgwPreferred: (cluster) => ({ podAntiAffinity: preferred(term("app", "rook-ceph-rgw", failureDomain(cluster))) }),

  nfsPerHost: () => ({ podAntiAffinity: required(term("app", "rook-ceph-nfs", HOSTNAME_LABEL)) }),

  storageNodes(cluster) {
    const selector = cluster.spec?.labelSelector;
    const byDefault = runsCeph(cluster) ? [{ key: STORAGE_LABEL, operator: "Exists" }] : [];
    const matchExpressions = selector ? requirementsOf(selector) : byDefault;
    if (matchExpressions.length === 0) return {};
    return {
      nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions }] } },
    };
  },
};
