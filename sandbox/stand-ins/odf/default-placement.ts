// The placement that ocs-operator gives each key of a StorageCluster's `spec.placement` when nobody has set it.
import type {
  V1LabelSelector,
  V1NodeAffinity,
  V1NodeSelectorRequirement,
  V1PodAntiAffinity,
  V1TopologySpreadConstraint,
} from "../../cluster/kinds.ts";
import {
  failureDomainKey,
  HOSTNAME,
  OCS_TOLERATION,
  STORAGE_LABEL,
  type Placement,
  type StorageCluster,
} from "./objects.ts";

export const ON_STORAGE_NODES = requiring(undefined, [{ key: STORAGE_LABEL, operator: "Exists" }]);

export const namesOf = ({ metadata: { name } }: StorageCluster): Record<"filesystem" | "store" | "nfs", string> => ({
  filesystem: `${name}-cephfilesystem`,
  store: `${name}-cephobjectstore`,
  nfs: `${name}-cephnfs`,
});

/** Adds requirements to the first term only, as the operator does. */
export function requiring(affinity: V1NodeAffinity | undefined, more: V1NodeSelectorRequirement[]): V1NodeAffinity {
  const [first, ...rest] = affinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  const nodeSelectorTerms = [{ ...first, matchExpressions: [...(first?.matchExpressions ?? []), ...more] }, ...rest];
  return { ...affinity, requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } };
}

const podsWith = (key: string, ...values: string[]): V1LabelSelector => ({
  matchExpressions: [{ key, operator: "In", values }],
});

export function apart(how: "required" | "preferred", key: string, value: string): V1PodAntiAffinity {
  const podAffinityTerm = { labelSelector: podsWith(key, value), topologyKey: HOSTNAME };
  return how === "required"
    ? { requiredDuringSchedulingIgnoredDuringExecution: [podAffinityTerm] }
    : { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm }] };
}

function spread(topologyKey: string, hard: boolean, labelSelector: V1LabelSelector): V1TopologySpreadConstraint {
  return { maxSkew: 1, topologyKey, whenUnsatisfiable: hard ? "DoNotSchedule" : "ScheduleAnyway", labelSelector };
}

const OSDS = podsWith("app", "rook-ceph-osd");
export const OSDS_ACROSS_HOSTS = spread(HOSTNAME, false, OSDS);

function mdsApart(cluster: StorageCluster, release: number): V1PodAntiAffinity {
  if (release <= 416) return apart(release === 414 ? "required" : "preferred", "app", "rook-ceph-mds");
  const active = cluster.spec.managedResources?.cephFilesystems?.activeMetadataServers ?? 1;
  return apart(active > 1 ? "preferred" : "required", "rook_file_system", namesOf(cluster).filesystem);
}

/** Up to 4.19. Node affinity and the failure domain are filled in afterwards. */
export function oldDefault(cluster: StorageCluster, release: number, key: string): Placement {
  const tolerations = [OCS_TOLERATION];
  const osd = { tolerations: release <= 415 ? tolerations : undefined, topologySpreadConstraints: [OSDS_ACROSS_HOSTS] };
  const rgwApart = {
    ...apart("preferred", "app", "rook-ceph-rgw"),
    ...(release === 414 && apart("required", "app", "rook-ceph-rgw")),
  };
  const defaults: Record<string, Placement | undefined> = {
    mon: { podAntiAffinity: apart("required", "app", "rook-ceph-mon") },
    mds: { tolerations, podAntiAffinity: mdsApart(cluster, release) },
    rgw: { tolerations, podAntiAffinity: rgwApart },
    nfs: { tolerations, podAntiAffinity: apart("required", "app", "rook-ceph-nfs") },
    arbiter: {},
    toolbox: {},
  };
  return key.startsWith("osd") ? osd : (defaults[key] ?? { tolerations });
}

/** From 4.20. */
export function newDefault(cluster: StorageCluster, key: string): Placement {
  const domain = failureDomainKey(cluster);
  const { filesystem, store, nfs } = namesOf(cluster);
  const across = (pods: V1LabelSelector): Placement => ({ topologySpreadConstraints: [spread(domain, true, pods)] });
  const usual = { tolerations: [OCS_TOLERATION], nodeAffinity: ON_STORAGE_NODES };
  const defaults: Record<string, Placement | undefined> = {
    mon: across(podsWith("app", "rook-ceph-mon")),
    osd: {
      topologySpreadConstraints: [spread(domain, true, OSDS), ...(domain === HOSTNAME ? [] : [OSDS_ACROSS_HOSTS])],
    },
    mds: { ...usual, ...across(podsWith("rook_file_system", filesystem)) },
    rgw: { ...usual, ...across(podsWith("rook_object_store", store)) },
    nfs: { ...usual, ...across(podsWith("ceph_nfs", nfs)) },
    mgr: {},
    arbiter: {},
    "noobaa-standalone": { tolerations: [OCS_TOLERATION] },
  };
  return defaults[key] ?? usual;
}
