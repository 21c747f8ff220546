import type { KubeApi, ListOptions } from "./api.ts";
import type { Collection } from "./collections.ts";
import type { Workload } from "./objects.ts";

/** The items of a list do not say what kind they are. */
export async function listWithKind(
  api: KubeApi,
  source: Collection,
  options?: ListOptions<Workload>,
): Promise<(Workload & { kind: string })[]> {
  return (await api.list<Workload>(source, options)).map((workload) => ({ ...workload, kind: source.kind }));
}

/** Whether its pods stay as they are until somebody deletes them. */
export function keepsOldPods({ spec }: Workload): boolean {
  return spec.updateStrategy?.type === "OnDelete";
}

/** Whether a Deployment or StatefulSet has pods of an older template, or has not said yet. */
export function isRolling({ metadata: { generation = 0 }, status = {} }: Workload): boolean {
  const { observedGeneration = 0, replicas = 0, updatedReplicas = 0 } = status;
  return observedGeneration < generation || updatedReplicas < replicas;
}
