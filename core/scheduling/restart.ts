import { cached } from "../../base/cache.ts";
import type { Node, Pod } from "../../kube/objects.ts";
import { controllerKind } from "../../kube/pods.ts";
import type { Resident } from "./census.ts";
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
  const scheduler = new Scheduler(state, nodes);
  const fates = new Map<Pod, Fate>();
  const players = scheduler.residents.filter(({ pod }) => controllerKind(pod) !== "Node" && !isExempt(pod));
  let settled = players.filter(({ host }) => host);
  let waiting = players.filter(({ pod }) => !pod.spec.nodeName && controllerKind(pod) !== "DaemonSet");

  function unsettle(obstacleOn: (resident: Resident, node: Node) => Obstacle | undefined): boolean {
    const before = settled.length;
    settled = settled.filter((resident) => {
      const { pod, host } = resident;
      const cause = host && obstacleOn(resident, host.node);
      if (!cause) return true;
      const kind = controllerKind(pod);
      if (!fates.has(pod)) fates.set(pod, { cause });
      if (kind) scheduler.remove(resident);
      if (kind !== "DaemonSet") waiting.push(resident);
      return false;
    });
    return settled.length < before;
  }

  function place(resident: Resident): boolean {
    const { pod } = resident;
    const keepsPlace = pod.spec.nodeName && !controllerKind(pod);
    const placement = keepsPlace ? scheduler.placement(resident) : scheduler.move(resident);
    cached(fates, pod, (): Fate => ({})).placement = placement;
    if (placement.verdict === "fits" && !keepsPlace) settled.push(resident);
    return placement.verdict === "fits";
  }

  /** A pod that finds a place can open one for a pod that goes by affinity or spread, so those try again. */
  function placeWaiting(): void {
    const mayFitNow = ({ pod: { spec } }: Resident): unknown =>
      spec.affinity?.podAffinity ?? spec.topologySpreadConstraints;
    let before = waiting.length;
    waiting = waiting.filter((resident) => !place(resident));
    while (waiting.length < before) {
      before = waiting.length;
      waiting = waiting.filter((resident) => !(mayFitNow(resident) && place(resident)));
    }
  }

  unsettle(({ pod }, node) => scheduler.ownObstacleOn(pod, node));
  for (let round = 0; round < MOST_ROUNDS; round++) {
    placeWaiting();
    if (round + 1 < MOST_ROUNDS && !unsettle((resident, node) => scheduler.peerObstacleOn(resident, node))) break;
  }
  return { fates, scheduler };
}
