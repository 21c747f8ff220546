import { byValues, byWorkload, nodeOfPod } from "../../core/guards/subjects.ts";
import type { Finding } from "../../core/report/finding.ts";
import type { Pod } from "../../kube/objects.ts";

export interface PodFinding {
  pod: Pod;
  finding: Finding;
}

/** Each distinct finding once, with the workloads of its pods as subjects. */
export function aboutPods(found: readonly PodFinding[]): Finding[] {
  const alike = byValues(found.map(({ pod, finding }) => [finding, [pod]] as const));
  return alike.map(([finding, pods]) => ({ ...finding, subjects: byWorkload(pods, nodeOfPod) }));
}
