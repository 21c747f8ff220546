import type { Pod } from "../../kube/objects.ts";

function areReplicas({ metadata, spec }: Pod, other: Pod): boolean {
  return (
    metadata.labels === other.metadata.labels &&
    metadata.namespace === other.metadata.namespace &&
    spec.affinity === other.spec.affinity &&
    spec.topologySpreadConstraints === other.spec.topologySpreadConstraints &&
    spec.nodeSelector === other.spec.nodeSelector &&
    spec.tolerations === other.spec.tolerations
  );
}

/** Answers once for a run of pods that have the very same labels and rules, as the replicas in a list do. */
export function perReplicas<Holder extends { pod: Pod }, T>(answer: (holder: Holder) => T): (holder: Holder) => T {
  let last: { pod: Pod; value: T } | undefined;
  return (holder) => {
    if (!last || !areReplicas(holder.pod, last.pod)) last = { pod: holder.pod, value: answer(holder) };
    return last.value;
  };
}
