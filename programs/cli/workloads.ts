import { byValues, byWorkload, nodeOfPod } from "../../core/guards/subjects.ts";
import type { Finding } from "../../core/report/finding.ts";
import { workloadOf, type WorkloadRef } from "../../core/scheduling/index.ts";
import type { Pod } from "../../kube/objects.ts";

export function workloadKey({ kind, namespace, name }: WorkloadRef): string {
  return `${kind} ${namespace}/${name}`;
}

export function workloadsOf(pods: readonly Pod[]): { workload: WorkloadRef; pods: Pod[] }[] {
  const groups = Map.groupBy(pods, (pod) => workloadKey(workloadOf(pod)));
  return [...groups.values()].flatMap((same) =>
    same.slice(0, 1).map((pod) => ({ workload: workloadOf(pod), pods: same })),
  );
}

export interface PodFinding {
  pod: Pod;
  finding: Finding;
}

/** Each distinct finding once, with the workloads of its pods as subjects. */
export function aboutPods(found: readonly PodFinding[]): Finding[] {
  const alike = byValues(found.map(({ pod, finding }) => [finding, [pod]] as const));
  return alike.map(([finding, pods]) => ({ ...finding, subjects: byWorkload(pods, nodeOfPod) }));
}
