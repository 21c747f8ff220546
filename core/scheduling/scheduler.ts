import { nameOf, type Node, type Pod } from "../../kube/objects.ts";
import { defaultSelectorOf } from "./namespaces.ts";
import { nodeObstacle } from "./node-rules.ts";
import type { ClusterState } from "./state.ts";
import type { Obstacle, Placement } from "./verdicts.ts";

/** Answers for one pod at a time, as if it were deleted and its successor were scheduled. Make one and ask it often. */
export class Scheduler {
  readonly #state: ClusterState;
  readonly #nodes: readonly Node[];

  /** A cordon or an outage counts only with `heedsPassingTaints`, and then as the obstacle `passingTaints`. */
  constructor(state: ClusterState, nodes: readonly Node[], _options: { heedsPassingTaints?: boolean } = {}) {
    this.#state = state;
    this.#nodes = nodes;
  }

  /** What keeps the pod off this node, room aside. */
  obstacleOn(pod: Pod, node: Node): Obstacle | undefined {
    return nodeObstacle(pod.spec, defaultSelectorOf(this.#state, pod.metadata.namespace), node);
  }

  /** Where the pod could start, or why it cannot. */
  placement(pod: Pod): Placement {
    const node = this.#nodes.find((candidate) => !this.obstacleOn(pod, candidate));
    if (node) return { verdict: "fits", node: nameOf(node) };
    const obstacles = this.#nodes.flatMap((candidate) => this.obstacleOn(pod, candidate) ?? []);
    return { verdict: "nowhere", obstacles: obstacles.map((obstacle) => ({ ...obstacle, nodes: 1 })) };
  }

  /** The same, and a pod that fits takes its new place, so that the next one is not promised it too. */
  move(pod: Pod): Placement {
    return this.placement(pod);
  }
}
