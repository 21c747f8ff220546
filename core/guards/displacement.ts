import { nameOf } from "../../kube/objects.ts";
import { controllerKind, podName } from "../../kube/pods.ts";
import { fits } from "../../kube/scheduling.ts";
import { outlasts, taintText } from "../../kube/taints.ts";
import { about, type Finding } from "../report/report.ts";
import { followsCeph } from "../../features/addons/odf/workloads.ts";
import { newTaintsOf } from "./node-changes.ts";
import { nextSpec, nextTemplate, type ImpactInput } from "./impact-input.ts";

/** Pods that a NoExecute taint evicts at once, and those that merely cannot come back to their node. */
export function findDisplaced({ pods, narrowed, odf }: ImpactInput, unschedulable: ReadonlySet<string>): Finding[] {
  const evicted = new Map<string, string[]>();
  const moving: string[] = [];
  // A static pod is the kubelet's own, and no taint touches it.
  const scheduled = pods.filter((pod) => controllerKind(pod) !== "Node");

  for (const [name, onNode] of Map.groupBy(scheduled, ({ spec }) => spec.nodeName ?? "")) {
    const change = narrowed.get(name);
    if (!change) continue;
    const evicting = newTaintsOf(change).filter(({ effect }) => effect === "NoExecute");
    for (const pod of onNode) {
      const next = nextSpec(pod, odf);
      const taint = evicting.find((candidate) => !outlasts(next.tolerations, candidate));
      if (taint) {
        const victims = evicted.get(taintText(taint)) ?? [];
        victims.push(podName(pod));
        evicted.set(taintText(taint), victims);
      } else if (controllerKind(pod) !== "DaemonSet" && fits(pod.spec, change.before) && !fits(next, change.after)) {
        if (!unschedulable.has(podName(pod)) && !followsCeph(pod)) moving.push(podName(pod));
      }
    }
  }

  const cure = "Move them first, give them the toleration, or use NoSchedule.";
  return [
    ...[...evicted].flatMap(([taint, names]) =>
      about(names, {
        level: "refusal",
        topic: "evictions",
        consent: "evictions",
        message: `The taint ${taint} evicts these running pods`,
        cure,
      }),
    ),
    ...about(moving, {
      level: "note",
      topic: "moves",
      message: "These pods keep running, and will need another node at their next restart",
    }),
  ];
}

export function findExcludedDaemonSets({ daemonSets, narrowed, odf }: ImpactInput): Finding[] {
  const changes = [...narrowed.values()];
  return daemonSets.flatMap((daemonSet) => {
    const [now, next] = [daemonSet.spec.template.spec, nextTemplate(daemonSet, odf)];
    const nodes = changes
      .filter(({ before, after }) => fits(now, before) && !fits(next, after))
      .map(({ after }) => nameOf(after));
    const message = `DaemonSet ${daemonSet.metadata.namespace ?? ""}/${nameOf(daemonSet)} will no longer be scheduled on`;
    return about(nodes, {
      level: "warning",
      topic: "daemonsets",
      message,
      cure: "If it is needed there, give it the toleration or keep the label.",
    });
  });
}
