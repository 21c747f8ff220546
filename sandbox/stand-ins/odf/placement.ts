// How ocs-operator reads one key of a StorageCluster's `spec.placement`.
import type { V1NodeSelectorRequirement } from "../../cluster/kinds.ts";
import { newDefault, oldDefault, ON_STORAGE_NODES, requiring } from "./default-placement.ts";
import {
  appendNew,
  failureDomainKey,
  isExternal,
  isStandalone,
  MASTER_TOLERATION,
  OCS_TOLERATION,
  type Placement,
  type StorageCluster,
} from "./objects.ts";
import type { Release } from "./release.ts";

export function isEmpty(placement: Placement = {}): boolean {
  const { nodeAffinity, podAffinity, podAntiAffinity, tolerations, topologySpreadConstraints } = placement;
  return (
    !nodeAffinity && !podAffinity && !podAntiAffinity && !tolerations?.length && !topologySpreadConstraints?.length
  );
}

export function withTolerations(placement: Placement, more: Placement["tolerations"] = []): Placement {
  return { ...placement, tolerations: [...(placement.tolerations ?? []), ...more] };
}

/** From 4.20: each section that is given replaces the default's, but for the tolerations. */
export function mergeSections(base: Placement, given: Placement, release: Release): Placement {
  const replaces = release.early && given.tolerations?.length;
  return {
    ...base,
    ...given,
    tolerations: replaces ? given.tolerations : appendNew(base.tolerations, given.tolerations),
  };
}

function withLabelSelector(placement: Placement, { spec }: StorageCluster): Placement {
  const { matchLabels = {}, matchExpressions = [] } = spec.labelSelector ?? {};
  const labels = Object.entries(matchLabels).sort(([a], [b]) => (a < b ? -1 : 1));
  const requirements: V1NodeSelectorRequirement[] = [
    ...labels.map(([key, value]) => ({ key, operator: "In", values: [value] })),
    ...matchExpressions,
  ];
  if (requirements.length === 0) return placement;
  return { ...placement, nodeAffinity: requiring(placement.nodeAffinity, requirements) };
}

function forArbiter(placement: Placement, { spec }: StorageCluster): Placement {
  return withTolerations(placement, spec.arbiter?.disableMasterNodeToleration ? [] : [MASTER_TOLERATION]);
}

function replacing(cluster: StorageCluster, release: number, key: string): Placement {
  const { spec } = cluster;
  const given = spec.placement?.[key];
  const placement = structuredClone(given ?? oldDefault(cluster, release, key));
  if (key === "arbiter") return forArbiter(placement, cluster);
  if (given && ["api-server", "metrics-exporter"].includes(key)) return withTolerations(placement, [OCS_TOLERATION]);
  if (key === "mon" && spec.arbiter?.enable) delete placement.podAntiAffinity;

  const exempt = release >= 416 && (isExternal(cluster) || isStandalone(cluster) || ["mon", "osd"].includes(key));
  if (!spec.labelSelector && !exempt) placement.nodeAffinity ??= ON_STORAGE_NODES;

  const gateways = spec.arbiter?.enable ? 2 : 1;
  if (key === "mon" || key === "mds" || (key === "rgw" && (release > 414 || gateways > 1))) {
    const required = placement.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
    const preferred = placement.podAntiAffinity?.preferredDuringSchedulingIgnoredDuringExecution ?? [];
    for (const term of [...required, ...preferred.map((weighted) => weighted.podAffinityTerm)]) {
      term.topologyKey = failureDomainKey(cluster);
    }
  }
  return withLabelSelector(placement, cluster);
}

function merging(cluster: StorageCluster, release: Release, key: string): Placement {
  const given = cluster.spec.placement?.[key];
  if (given && isEmpty(given)) return {};

  const { nodeAffinity, ...anywhere } = newDefault(cluster, key);
  const unbound = isExternal(cluster) || isStandalone(cluster) || cluster.spec.labelSelector;
  const base = withLabelSelector(unbound ? anywhere : { ...anywhere, nodeAffinity }, cluster);
  const placement = given && key !== "osd" ? mergeSections(base, given, release) : base;
  return key === "arbiter" ? forArbiter(placement, cluster) : placement;
}

export function placementFor(cluster: StorageCluster, release: Release, key: string): Placement {
  return release.number >= 420 ? merging(cluster, release, key) : replacing(cluster, release.number, key);
}
