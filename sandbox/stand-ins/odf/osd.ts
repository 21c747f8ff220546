import { OSDS_ACROSS_HOSTS } from "./default-placement.ts";
import { failureDomainKey, HOSTNAME, ZONE, type Placement, type StorageCluster } from "./objects.ts";
import { isEmpty, mergeSections, placementFor } from "./placement.ts";
import type { Release } from "./release.ts";

/** ocs-operator indexes an empty list of spread constraints, and reconciles nothing until the key is fixed. */
export class OperatorPanic extends Error {
  constructor(key: string) {
    super(`ocs-operator panics: spec.placement.${key} has no topologySpreadConstraints`);
  }
}

/** What ocs-operator gives the OSDs of the first device set. Rook adds `all`. */
export function deviceSetPlacement(cluster: StorageCluster, release: Release): Placement {
  const { placement: own = {}, portable } = cluster.spec.storageDeviceSets?.[0] ?? {};
  if (release.number >= 420) {
    for (const key of ["osd", "prepareosd"]) {
      if (cluster.spec.placement?.[key] && isEmpty(cluster.spec.placement[key])) throw new OperatorPanic(key);
    }
    return mergeSections(placementFor(cluster, release, "osd"), own, release);
  }
  if (!isEmpty({ ...own, tolerations: [] })) return own;

  const suffix = release.number <= 416 ? "-tsc" : "";
  const spreadOf = (key: string): Placement["topologySpreadConstraints"] => {
    const constraints = placementFor(cluster, release, key + suffix).topologySpreadConstraints;
    if (constraints?.length) return constraints;
    return release.number >= 418 ? [OSDS_ACROSS_HOSTS] : undefined;
  };
  if (!spreadOf("osd-prepare")) throw new OperatorPanic(`osd-prepare${suffix}`);

  const placement = { ...placementFor(cluster, release, `osd${suffix}`), topologySpreadConstraints: spreadOf("osd") };
  const topologyKey = failureDomainKey(cluster);
  if (!portable || topologyKey === ZONE || topologyKey === HOSTNAME) return placement;
  const [soft] = placement.topologySpreadConstraints ?? [];
  if (!soft) throw new OperatorPanic(`osd${suffix}`);
  return {
    ...placement,
    topologySpreadConstraints: [{ ...soft, topologyKey, whenUnsatisfiable: "DoNotSchedule" }, soft],
  };
}
