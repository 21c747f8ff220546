import type { Pod } from "../../kube/objects.ts";
import { taintText } from "../../kube/taints.ts";
import type { Finding } from "../report/finding.ts";
import { workloadOf } from "../scheduling/index.ts";
import { about, type GuardCode } from "./findings.ts";
import { specAfter } from "./forecast.ts";
import type { ImpactInput } from "./impact-input.ts";
import { evictingTaintFor, evictingTaintsOf } from "./node-changes.ts";
import { byWorkload } from "./subjects.ts";

/** The pods that a NoExecute taint evicts, each with that taint. A static pod is the kubelet's own, and stays. */
export function evictionsOf({ state, narrowed, forecasts }: ImpactInput): Map<Pod, string> {
  const evicting = new Map([...narrowed].filter(([, change]) => evictingTaintsOf(change).length > 0));
  const evictions = new Map<Pod, string>();
  for (const pod of state.pods) {
    const change = evicting.get(pod.spec.nodeName ?? "");
    const taint = change && evictingTaintFor(specAfter(pod, forecasts), change);
    if (taint && workloadOf(pod).successor !== "static") evictions.set(pod, taintText(taint));
  }
  return evictions;
}

export function findEvictions(evictions: ReadonlyMap<Pod, string>): Finding<GuardCode>[] {
  return [...Map.groupBy(evictions.keys(), (pod) => evictions.get(pod) ?? "")].flatMap(([taint, pods]) => {
    const { ended = [], replaced = [] } = Object.groupBy(pods, (pod) =>
      workloadOf(pod).successor === "none" ? "ended" : "replaced",
    );
    return [
      ...about(byWorkload(replaced), "taintEvicts", { taint }),
      ...about(byWorkload(ended), "taintEndsPods", { taint }),
    ];
  });
}
