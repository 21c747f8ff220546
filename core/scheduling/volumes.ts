import { nameOf, type Node, type Pod } from "../../kube/objects.ts";
import type { Claim, ClusterState } from "./state.ts";

/** A pod's claims, by `namespace/name`. An ephemeral one goes with the pod, and its successor gets a new one. */
export function claimNames({ metadata, spec }: Pod): { claim: string; isEphemeral: boolean }[] {
  return (spec.volumes ?? []).flatMap(({ name, persistentVolumeClaim, ephemeral }) => {
    const claim = ephemeral ? `${metadata.name}-${name}` : persistentVolumeClaim?.claimName;
    return claim === undefined ? [] : { claim: `${metadata.namespace ?? ""}/${claim}`, isEphemeral: !!ephemeral };
  });
}

export function claimsOf(pod: Pod, { claims }: Pick<ClusterState, "claims">): Claim[] {
  return claimNames(pod).flatMap(({ claim }) => claims.get(claim) ?? []);
}

/**
 * The labels that drivers have registered as a node's topology, and that a change alters or removes. Without one the
 * driver makes no volume for the node, and with another value its plugin cannot register again.
 */
export function lostTopology(
  { csiNodes }: Pick<ClusterState, "csiNodes">,
  { before, after }: { before: Node; after: Node },
): { driver: string; key: string }[] {
  const isLost = (key: string): boolean =>
    ![undefined, after.metadata.labels?.[key]].includes(before.metadata.labels?.[key]);
  return (csiNodes.get(nameOf(before))?.spec.drivers ?? []).flatMap(({ name, topologyKeys }) =>
    (topologyKeys ?? []).filter(isLost).map((key) => ({ driver: name, key })),
  );
}
