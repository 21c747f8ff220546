import { listNames } from "../../../base/text.ts";
import type { KubeApi } from "../../../kube/api.ts";
import { NODES, PODS, within } from "../../../kube/collections.ts";
import {
  isReady,
  nameOf,
  type Node,
  type Pod,
  type PodSpec,
  type Taint,
  type Toleration,
  type Workload,
} from "../../../kube/objects.ts";
import { controllerKind, whyNotReady } from "../../../kube/pods.ts";
import { fits } from "../../../kube/scheduling.ts";
import { outlasts, taintText, tolerates, tolerationText } from "../../../kube/taints.ts";
import { keepsOldPods } from "../../../kube/workloads.ts";
import { isPodOf, isShortOfPods } from "../workloads.ts";

/** The nodes that are about to be tainted, at one moment. */
export interface NodesNow {
  /** An add-on's pods on them. */
  pods: readonly Pod[];
  newTaints: readonly { node: Node; taints: readonly Taint[] }[];
  /** Nodes that are not Ready. One uses up a DaemonSet's one unavailable pod, so no other is replaced meanwhile. */
  down: readonly string[];
}

/** A DaemonSet that must be Ready there, and the spec that it is going to have. */
interface Daemon {
  daemonSet: Workload;
  spec: PodSpec;
}

/** An add-on's workloads at one moment. */
export interface Rollout {
  workloads: readonly Workload[];
  /** One line for each workload whose pod template lacks a toleration. */
  lacking: string[];
  daemons: readonly Daemon[];
  /** The spec of a pod's successor. */
  specAfter: (pod: Pod) => PodSpec;
}

export function notPassedOn(lacking: readonly Toleration[], source: string): string {
  return `its operator has not passed on ${lacking.map(tolerationText).join(" and ")} from ${source}`;
}

export async function lookAtNodes(
  api: KubeApi,
  namespaces: readonly string[],
  taintsOf: ReadonlyMap<string, readonly Taint[]>,
): Promise<NodesNow> {
  const keep = ({ spec }: Pod): boolean => taintsOf.has(spec.nodeName ?? "");
  const [nodes, ...pods] = await Promise.all([
    api.list<Node>(NODES),
    ...namespaces.map((namespace) => api.list(within(namespace, PODS), { keep })),
  ]);
  const newTaints = nodes
    .map((node) => ({ node, taints: taintsOf.get(nameOf(node)) ?? [] }))
    .filter(({ taints }) => taints.length > 0);
  return { pods: pods.flat(), newTaints, down: nodes.filter((node) => !isReady(node)).map(nameOf) };
}

/** Whether Kubernetes has seen a template that tolerates the taints, and has made all the pods that it is going to. */
function wantsNoMorePods(daemonSet: Workload, taints: readonly Taint[]): boolean {
  const { metadata, spec, status } = daemonSet;
  const isTolerant = taints.every((taint) => tolerates(spec.template.spec.tolerations, taint));
  return isTolerant && status?.observedGeneration === metadata.generation && !isShortOfPods(daemonSet);
}

function daemonTrouble(
  daemonSet: Workload,
  podsOnNode: readonly Pod[],
  taints: readonly Taint[],
  down: readonly string[],
): string | undefined {
  const pods = podsOnNode.filter((pod) => !pod.metadata.deletionTimestamp && isPodOf(daemonSet, pod));
  const tolerant = pods.filter(({ spec }) => taints.every((taint) => tolerates(spec.tolerations, taint)));
  if (tolerant.some(isReady)) return undefined;
  if (tolerant[0]) return whyNotReady(tolerant[0]);
  if (pods.length === 0)
    return wantsNoMorePods(daemonSet, taints)
      ? "it has no pod there; if that lasts, check whether the default node selector of its namespace excludes the node"
      : "it has no pod there";
  if (down.length > 0)
    return `its pod lacks the toleration, and the rollout waits for ${listNames(down, 3)} to be Ready`;
  return keepsOldPods(daemonSet)
    ? "its pod lacks the toleration and is only replaced when you delete it"
    : "its pod lacks the toleration and has not been replaced yet";
}

function whyExposed(pod: Pod, taint: Taint): string {
  return controllerKind(pod) === "Job"
    ? `its Job has to finish first, because it does not tolerate ${taintText(taint)}`
    : `not yet replaced by a pod that tolerates ${taintText(taint)}`;
}

/** Nodes whose daemons are not Ready for their taints, and pods that a NoExecute taint would still evict. */
function unservedNodes({ daemons, specAfter }: Rollout, { pods, newTaints, down }: NodesNow): string[] {
  const podsByNode = Map.groupBy(pods, ({ spec }) => spec.nodeName);

  return newTaints
    .filter(({ node }) => isReady(node))
    .flatMap(({ node, taints }) => {
      const here = podsByNode.get(nameOf(node)) ?? [];
      // A DaemonSet that is not meant for this node, or that another taint keeps off it, would never come.
      const expected = daemons.filter(
        ({ spec }) => fits(spec, node) && taints.every((taint) => tolerates(spec.tolerations, taint)),
      );
      const evicting = taints.filter(({ effect }) => effect === "NoExecute");
      const notReady = expected.flatMap(({ daemonSet }) => {
        // A running pod outlives a NoSchedule taint, and its successor will tolerate it.
        const trouble = daemonTrouble(
          daemonSet,
          here,
          down.length > 0 || keepsOldPods(daemonSet) ? evicting : taints,
          down,
        );
        return trouble ? `${nameOf(daemonSet)} on ${nameOf(node)} (${trouble})` : [];
      });

      const exposed = here
        .filter(({ status }) => status?.phase === "Running" || status?.phase === "Pending")
        .flatMap((pod) =>
          evicting
            .filter((taint) => !outlasts(pod.spec.tolerations, taint) && outlasts(specAfter(pod).tolerations, taint))
            .map((taint) => `${nameOf(pod)} on ${nameOf(node)} (${whyExposed(pod, taint)})`),
        );
      return [...notReady, ...exposed];
    });
}

/** One line for each thing that is not ready for the taints, with the reason. */
export function outstandingIn(rollout: Rollout, now: NodesNow): string[] {
  return [...new Set([...rollout.lacking, ...unservedNodes(rollout, now)])];
}
