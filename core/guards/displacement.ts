import { controllerKind, podName } from "../../kube/pods.ts";
import { fits } from "../../kube/scheduling.ts";
import { outlasts, taintText } from "../../kube/taints.ts";
import { type Finding, gather } from "../report/finding.ts";
import { nodeSubject, podSubject, type Subject } from "../report/subject.ts";
import { about, type GuardCode } from "./findings.ts";
import { forecastFor } from "./forecast.ts";
import type { ImpactInput } from "./impact-input.ts";
import { newTaintsOf, type NodeChange } from "./node-changes.ts";
import { taintsLeftUntolerated } from "./stranding.ts";

/** Pods that a NoExecute taint evicts at once, and those that merely cannot come back to their node. */
export function findDisplaced(input: ImpactInput, unschedulable: ReadonlySet<string>): Finding<GuardCode>[] {
  const evictions: Finding<GuardCode>[] = [];
  const moving: Subject[] = [];
  // A static pod is the kubelet's own, and no taint touches it.
  const scheduled = input.pods.filter((pod) => controllerKind(pod) !== "Node");

  for (const [name, onNode] of Map.groupBy(scheduled, ({ spec }) => spec.nodeName ?? "")) {
    const change = input.narrowed.get(name);
    if (!change) continue;
    const evicting = newTaintsOf(change).filter(({ effect }) => effect === "NoExecute");
    for (const pod of onNode) {
      const forecast = forecastFor(pod, input.forecasts);
      const next = forecast?.specAfter(pod) ?? pod.spec;
      const taint = evicting.find((candidate) => !outlasts(next.tolerations, candidate));
      if (taint) evictions.push(...about([podSubject(pod)], "taintEvicts", { taint: taintText(taint) }));
      else if (controllerKind(pod) !== "DaemonSet" && fits(pod.spec, change.before) && !fits(next, change.after)) {
        if (!unschedulable.has(podName(pod)) && !forecast?.isFollower(pod)) moving.push(podSubject(pod));
      }
    }
  }
  return [...gather(evictions), ...about(moving, "podsWillMove")];
}

/** DaemonSets that stop being scheduled on a node. A CSI plugin that loses its toleration has a finding of its own. */
export function findExcludedDaemonSets({ daemonSets, narrowed, forecasts }: ImpactInput): Finding<GuardCode>[] {
  const changes = [...narrowed.values()];
  return daemonSets.flatMap((daemonSet) => {
    const [forecast, now] = [forecastFor(daemonSet, forecasts), daemonSet.spec.template.spec];
    const next = forecast?.templateAfter(daemonSet) ?? now;
    const isToldOf = (change: NodeChange): boolean =>
      forecast?.driverOf(daemonSet) !== undefined && taintsLeftUntolerated(now, next, change).length > 0;
    const left = changes.filter((change) => fits(now, change.before) && !fits(next, change.after) && !isToldOf(change));
    const { namespace = "", name } = daemonSet.metadata;
    return about(
      left.map(({ after }) => nodeSubject(after)),
      "daemonSetExcluded",
      { namespace, name },
    );
  });
}
