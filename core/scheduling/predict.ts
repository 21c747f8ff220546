import { cached } from "../../base/cache.ts";
import { byName, type Node, type Pod, type PodSpec } from "../../kube/objects.ts";
import { type Fate, restartAll } from "./restart.ts";
import type { ClusterState } from "./state.ts";
import type { Outcome } from "./verdicts.ts";
import { claimNames } from "./volumes.ts";
import { workloadKey, workloadOf } from "./workloads.ts";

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

/** A pod's fate after the change, and without it. */
interface Case {
  pod: Pod;
  successor: Pod;
  is: Fate;
  was?: Fate;
}

function isStuck(fate: Fate | undefined): boolean {
  return fate?.placement !== undefined && fate.placement.verdict !== "fits";
}

/** Replicas with no volume of their own are all the same, so it does not matter which of them is left over. */
function isInterchangeable(pod: Pod): boolean {
  return claimNames(pod).every(({ isEphemeral }) => isEphemeral);
}

/**
 * The pods that are stuck with the change and without it. A running one that the change itself restarts is never among
 * them. `freed` are the pods that are stuck only without it.
 */
function stuckAlready(cases: readonly Case[], freed: readonly Pod[]): Set<Pod> {
  const spare = Map.groupBy(freed.filter(isInterchangeable), (pod) => workloadKey(workloadOf(pod)));
  const excused = cases.filter(({ pod, successor, is, was }) => {
    if (!isStuck(is) || (successor !== pod && pod.spec.nodeName)) return false;
    return isStuck(was) || (spare.size > 0 && isInterchangeable(pod) && spare.get(workloadKey(workloadOf(pod)))?.pop());
  });
  return new Set(excused.map(({ pod }) => pod));
}

/** One outcome for each workload and verdict. A pod that is in none stays, or at least is no worse off. */
export function predict(state: ClusterState, { nodes, specAfter, restingPods = [], isExempt }: Change): Outcome[] {
  const pods = state.pods.concat(restingPods);
  const originals = new Map<Pod, Pod>();
  const successors = pods.map((pod) => {
    const spec = specAfter?.(pod) ?? pod.spec;
    if (spec === pod.spec) return pod;
    const successor = { ...pod, spec };
    originals.set(successor, pod);
    return successor;
  });
  const originalOf = (pod: Pod): Pod => originals.get(pod) ?? pod;

  const nodesAfter = nodes.map(({ after }) => after);
  const { fates, scheduler } = restartAll(
    { ...state, pods: successors },
    nodesAfter,
    (pod) => isExempt?.(originalOf(pod)) ?? false,
  );
  if (fates.size === 0) return [];
  const former = restartAll(
    { ...state, pods },
    nodes.map(({ before }) => before),
    isExempt,
  ).fates;

  const cases = [...fates].map(([successor, is]): Case => {
    const pod = originalOf(successor);
    return { pod, successor, is, was: former.get(pod) };
  });
  const stuck = new Set(cases.filter(({ is }) => isStuck(is)).map(({ pod }) => pod));
  const excused = stuckAlready(
    cases,
    [...former.keys()].filter((pod) => isStuck(former.get(pod)) && !stuck.has(pod)),
  );
  const nodesByName = byName(nodesAfter);

  function loss({ pod, successor, is, was }: Case): Pick<Outcome, "node" | "cause"> {
    const node = was?.placement?.verdict === "fits" && nodesByName.get(was.placement.node);
    if (!node) return { node: pod.spec.nodeName, cause: is.cause };
    return { node: node.metadata.name, cause: scheduler.obstacleOn(successor, node) };
  }

  const outcomes = new Map<string, Outcome>();
  for (const item of cases) {
    const { pod, is, was } = item;
    // One that has to find a node anyway is news only if it finds none.
    if (was && !isStuck(is)) continue;
    const { placement = { verdict: "leaves" as const } } = is;
    const details = placement.verdict === "fits" ? { verdict: "moves" as const } : placement;
    const verdict = excused.has(pod) ? { verdict: "stuckAlready" as const } : details;
    const workload = workloadOf(pod);
    const make = (): Outcome => ({ workload, pods: [], ...loss(item), ...verdict });
    cached(outcomes, `${workloadKey(workload)} ${verdict.verdict}`, make).pods.push(pod);
  }
  return [...outcomes.values()];
}
