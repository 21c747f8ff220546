import type { Pod } from "../../kube/objects.ts";
import type { Finding } from "../report/finding.ts";
import { about, type GuardCode } from "./findings.ts";
import type { ImpactInput } from "./impact-input.ts";
import { changedKeysOf } from "./node-changes.ts";
import { byValues, byWorkload, nodeOfPod } from "./subjects.ts";

/** Whether Rook builds Ceph's failure domains from this node label. */
export function isFailureDomain(key: string): boolean {
  return /^topology\.rook\.io\/|^(topology|failure-domain\.beta)\.kubernetes\.io\/(zone|region)$/.test(key);
}

function holdsCephData({ metadata }: Pod): boolean {
  return ["rook-ceph-osd", "rook-ceph-mon"].includes(metadata.labels?.["app"] ?? "");
}

/** The OSDs and mons of any Rook whose node gets another place in Ceph's topology. */
export function findMovedFailureDomains({ narrowed, state }: ImpactInput): Finding<GuardCode>[] {
  const moved = state.pods.filter(holdsCephData).flatMap((pod) => {
    const change = narrowed.get(pod.spec.nodeName ?? "");
    const keys = change ? changedKeysOf(change).filter(isFailureDomain) : [];
    return keys.map((key) => [{ key }, [pod]] as const);
  });
  return byValues(moved).flatMap(([values, pods]) =>
    about(byWorkload(pods, nodeOfPod), "failureDomainChanges", values),
  );
}
