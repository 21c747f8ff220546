import { nameOf, type Node, type Pod, type PodSpec } from "../../kube/objects.ts";
import { controllerKind, podName } from "../../kube/pods.ts";
import { fits, keepsApart, matchesNode } from "../../kube/scheduling.ts";
import { type Finding, gather } from "../report/finding.ts";
import { podSubject } from "../report/subject.ts";
import { about, type GuardCode } from "./findings.ts";
import type { Forecast } from "./forecast.ts";
import type { ImpactInput } from "./impact-input.ts";
import { obstacleFor } from "./stranding.ts";
import { volumesOf } from "./volumes.ts";

interface Unschedulable {
  pod: Pod;
  findings: Finding<GuardCode>[];
}

function unschedulableOf(forecast: Forecast, input: ImpactInput): Unschedulable[] {
  const own = input.addOnPods.filter(({ metadata }) => metadata.namespace === forecast.namespace);
  const pods = [...own, ...forecast.restingPods].filter((pod) => controllerKind(pod) !== "DaemonSet");
  const changes = [...input.nodes.values()];
  const nodes = { before: changes.map(({ before }) => before), after: changes.map(({ after }) => after) };
  const moved = new Map<Pod, string>();

  function admits(pod: Pod, spec: PodSpec): (node: Node) => boolean {
    const pins = volumesOf(pod, input.volumes).map((volume) => volume.spec.nodeAffinity?.required);
    return (node) => fits(spec, node) && pins.every((pin) => matchesNode(pin, node));
  }

  function placeFor(pod: Pod, spec: PodSpec, when: "before" | "after"): Node | undefined {
    const peers = pods.flatMap((peer) => {
      const name = (when === "after" ? moved.get(peer) : undefined) ?? peer.spec.nodeName ?? "";
      const node = input.nodes.get(name)?.[when];
      return node && peer !== pod ? [{ labels: peer.metadata.labels, node }] : [];
    });
    return nodes[when].filter(admits(pod, spec)).find(keepsApart(spec, peers, nodes[when]));
  }

  return pods.flatMap((pod) => {
    if (forecast.isFollower(pod) || controllerKind(pod) === "Job") return [];
    const [current, next] = [input.nodes.get(pod.spec.nodeName ?? ""), forecast.specAfter(pod)];
    if (current && admits(pod, next)(current.after)) return [];

    // Each takes its new place in turn, so that two are not promised the one node that is left.
    const destination = placeFor(pod, next, "after");
    if (destination) {
      moved.set(pod, nameOf(destination));
      return [];
    }
    // A pod that could not start anyway is this change's concern only if it runs, and the change restarts it.
    const former = placeFor(pod, pod.spec, "before");
    const lost = former && !current ? input.nodes.get(nameOf(former)) : current;
    if (!lost || (!former && next === pod.spec)) return [];

    const values = { addOn: forecast.title, ...obstacleFor(next, lost.after, forecast.poolSettings.host) };
    return { pod, findings: about([podSubject(pod, nameOf(lost.after))], "addOnUnschedulable", values) };
  });
}

/** The add-ons' own pods that can be scheduled today, and afterwards nowhere. Those of a drained node count too. */
export function findUnschedulable(input: ImpactInput): { pods: Set<string>; findings: Finding<GuardCode>[] } {
  const found = input.forecasts.flatMap((forecast) => unschedulableOf(forecast, input));
  return {
    pods: new Set(found.map(({ pod }) => podName(pod))),
    findings: gather(found.flatMap(({ findings }) => findings)),
  };
}
