import type { Finding } from "../report/finding.ts";
import { findDisplaced, findExcludedDaemonSets } from "./displacement.ts";
import type { GuardCode } from "./findings.ts";
import type { ImpactInput } from "./impact-input.ts";
import { findReboots } from "./reboots.ts";
import { findLostPlugins, findTaintsLeftUntolerated } from "./stranding.ts";
import { findUnschedulable } from "./unschedulable.ts";

/** What a change of labels, taints and tolerations does to the pods that run today. */
export function assessImpact(input: ImpactInput | undefined): Finding<GuardCode>[] {
  if (!input) return [];
  const unschedulable = findUnschedulable(input);
  return [
    ...findLostPlugins(input),
    ...unschedulable.findings,
    ...findDisplaced(input, unschedulable.pods),
    ...findReboots(input),
    ...findTaintsLeftUntolerated(input),
    ...findExcludedDaemonSets(input),
  ];
}
