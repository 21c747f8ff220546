import { nameOf, type Node, type Pod, type PodSpec } from "../../kube/objects.ts";
import { Scheduler } from "./scheduler.ts";
import type { ClusterState } from "./state.ts";
import type { Outcome } from "./verdicts.ts";
import { workloadOf } from "./workloads.ts";

export interface Change {
  /** Every node, changed or not. */
  nodes: readonly { before: Node; after: Node }[];
  /** The spec of a pod's successor. Any but the very same one means that the change itself restarts the pod. */
  specAfter?: (pod: Pod) => PodSpec;
  /** Pods that do not exist now, and must be able to start. Their `ownerReferences` name their workload. */
  restingPods?: readonly Pod[];
  /** Whether a pod needs no node of its own, and so gets no verdict. */
  isExempt?: (pod: Pod) => boolean;
}

/** One outcome for each workload and verdict. A pod that is in none stays: it can start again where it is. */
export function predict(state: ClusterState, change: Change): Outcome[] {
  const was = new Scheduler(
    state,
    change.nodes.map(({ before }) => before),
  );
  const is = new Scheduler(
    state,
    change.nodes.map(({ after }) => after),
  );
  const nodes = new Map(change.nodes.map((node) => [nameOf(node.before), node]));
  const outcomes = new Map<string, Outcome>();
  for (const pod of [...state.pods, ...(change.restingPods ?? [])]) {
    const [workload, next] = [workloadOf(pod), { ...pod, spec: change.specAfter?.(pod) ?? pod.spec }];
    const former = was.placement(pod);
    const node = nodes.get(pod.spec.nodeName ?? (former.verdict === "fits" ? former.node : ""));
    const cause = node && is.obstacleOn(next, node.after);
    if (!cause || workload.successor === "static" || change.isExempt?.(pod)) continue;
    const placement = is.move(next);
    const common = { workload, pods: [], node: nameOf(node.after), cause };
    let outcome: Outcome;
    if (workload.successor === "daemon") outcome = { ...common, verdict: "leaves" };
    else if (placement.verdict === "fits") outcome = { ...common, verdict: "moves", destinations: [] };
    else outcome = former.verdict === "fits" ? { ...common, ...placement } : { ...common, verdict: "stuckAlready" };
    const key = JSON.stringify([workload, outcome.verdict]);
    if (!outcomes.has(key)) outcomes.set(key, outcome);
    outcomes.get(key)?.pods.push(pod);
  }
  return [...outcomes.values()];
}
