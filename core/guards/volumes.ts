import type { KubeApi } from "../../kube/api.ts";
import { PERSISTENT_VOLUMES } from "../../kube/collections.ts";
import type { PersistentVolume, Pod } from "../../kube/objects.ts";

/** By the namespace and name of their claim. */
export type Volumes = ReadonlyMap<string, PersistentVolume>;

function claimsOf({ metadata, spec }: Pod): string[] {
  return (spec.volumes ?? []).flatMap(({ name, persistentVolumeClaim, ephemeral }) => {
    const claim = ephemeral ? `${metadata.name}-${name}` : persistentVolumeClaim?.claimName;
    return claim === undefined ? [] : `${metadata.namespace ?? ""}/${claim}`;
  });
}

export function volumesOf(pod: Pod, volumes: Volumes): PersistentVolume[] {
  return claimsOf(pod).flatMap((claim) => volumes.get(claim) ?? []);
}

export function driversUsedBy(pod: Pod, volumes: Volumes): string[] {
  const sources = [...(pod.spec.volumes ?? []), ...volumesOf(pod, volumes).map(({ spec }) => spec)];
  return sources.flatMap(({ csi }) => csi?.driver ?? []);
}

export async function readVolumes(api: KubeApi, pods: readonly Pod[]): Promise<Volumes> {
  const claims = new Set(pods.flatMap(claimsOf));
  const claimOf = ({ spec: { claimRef } }: PersistentVolume): string =>
    `${claimRef?.namespace ?? ""}/${claimRef?.name ?? ""}`;
  // A retained volume goes on naming the claim that it once had.
  const keep = (volume: PersistentVolume): boolean =>
    claims.has(claimOf(volume)) && !["Released", "Failed"].includes(volume.status?.phase ?? "");
  const volumes = claims.size > 0 ? await api.list(PERSISTENT_VOLUMES, { keep }) : [];
  return new Map(volumes.map((volume) => [claimOf(volume), volume]));
}
