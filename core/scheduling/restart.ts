import { byName, type Node, type Pod } from "../../kube/objects.ts";
import { controllerKind } from "../../kube/pods.ts";
import { Scheduler } from "./scheduler.ts";
import type { ClusterState } from "./state.ts";
import type { Obstacle, Placement } from "./verdicts.ts";

/** A pod that moves can unsettle those that want to be near it, and they others. Longer chains are not followed. */
const MOST_ROUNDS = 5;

/** What becomes of a pod that has no node, or cannot come back to its own. */
export interface Fate {
  /** What keeps it off its own. */
  cause?: Obstacle;
  /** Missing for a DaemonSet's pod, which goes nowhere else. */
  placement?: Placement;
}

/**
 * Plays through a restart of every pod. One that can goes back to its node. The others compete for what is left, after
 * those that were waiting already. A pod with no controller is only asked where it could go, and keeps its place.
 */
export function restartAll(
  state: ClusterState,
  nodes: readonly Node[],
  isExempt: (pod: Pod) => boolean = () => false,
): { fates: Map<Pod, Fate>; scheduler: Scheduler } {
  const [scheduler, nodesByName] = [new Scheduler(state, nodes), byName(nodes)];
  const fates = new Map<Pod, Fate>();
  const settled = new Map<Pod, Node>();
  const waiting = new Set<Pod>();

  for (const pod of state.pods) {
    const [kind, node] = [controllerKind(pod), nodesByName.get(pod.spec.nodeName ?? "")];
    if (kind === "Node" || isExempt(pod)) continue;
    if (node) settled.set(pod, node);
    else if (!pod.spec.nodeName && kind !== "DaemonSet") waiting.add(pod);
  }

  function unsettle(obstacleOn: (pod: Pod, node: Node) => Obstacle | undefined): boolean {
    const before = settled.size;
    for (const [pod, node] of settled) {
      const cause = obstacleOn(pod, node);
      if (!cause) continue;
      const kind = controllerKind(pod);
      settled.delete(pod);
      if (!fates.has(pod)) fates.set(pod, { cause });
      if (kind) scheduler.remove(pod);
      if (kind !== "DaemonSet") waiting.add(pod);
    }
    return settled.size < before;
  }

  function place(pod: Pod): boolean {
    const keepsPlace = pod.spec.nodeName && !controllerKind(pod);
    const placement = keepsPlace ? scheduler.placement(pod) : scheduler.move(pod);
    fates.set(pod, { cause: fates.get(pod)?.cause, placement });
    const node = placement.verdict === "fits" && nodesByName.get(placement.node);
    if (!node) return false;
    waiting.delete(pod);
    if (!keepsPlace) settled.set(pod, node);
    return true;
  }

  /** A pod that finds a place can open one for a pod that goes by affinity or spread, so those try again. */
  function placeWaiting(): void {
    let queue = [...waiting];
    while (queue.filter(place).length > 0)
      queue = [...waiting].filter(({ spec }) => spec.affinity?.podAffinity ?? spec.topologySpreadConstraints);
  }

  unsettle((pod, node) => scheduler.ownObstacleOn(pod, node));
  for (let round = 0; round < MOST_ROUNDS; round++) {
    placeWaiting();
    if (round + 1 < MOST_ROUNDS && !unsettle((pod, node) => scheduler.peerObstacleOn(pod, node))) break;
  }
  return { fates, scheduler };
}
