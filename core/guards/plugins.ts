import { nameOf, type Node } from "../../kube/objects.ts";
import { taintText } from "../../kube/taints.ts";
import { daemonObstacle, type Obstacle, workloadOf } from "../scheduling/index.ts";
import type { DriverPlugins, PluginPod } from "../storage/index.ts";
import { reachOf } from "./daemon-sets.ts";
import { specAfter } from "./forecast.ts";
import type { ImpactInput } from "./impact-input.ts";
import { evictingTaintFor, type NodeChange } from "./node-changes.ts";

// Which nodes have a CSI driver's plugin, before a change and after it.

/** The nodes that have one of a driver's plugins: the names of those before the change, and those after it. */
export interface Served {
  before: Set<string>;
  after: Node[];
}

/**
 * What removes a plugin's pod from its node, at once or at its next restart. A pod with no controller is removed only
 * by an eviction, and a static pod never.
 */
export function podObstacle({ pod }: PluginPod, change: NodeChange, input: ImpactInput): Obstacle | undefined {
  const [{ namespace, successor }, next] = [workloadOf(pod), specAfter(pod, input.forecasts)];
  if (successor === "static") return undefined;
  const evicting = evictingTaintFor(next, change);
  if (evicting) return { rule: "taints", taints: [taintText(evicting)] };
  const couldNotReturn = next === pod.spec && daemonObstacle(input.state, namespace, next, change.before);
  return successor === "none" || couldNotReturn
    ? undefined
    : daemonObstacle(input.state, namespace, next, change.after);
}

export function nodesServedBy({ daemonSets, pods }: DriverPlugins, input: ImpactInput): Served {
  const reaches = daemonSets.map(({ daemonSet }) => reachOf(daemonSet, input));
  const had = (change: NodeChange): boolean =>
    reaches.some((reach) => !reach.obstacleBefore(change)) || pods.has(nameOf(change.before));
  const has = (change: NodeChange): boolean =>
    reaches.some((reach) => !reach.obstacleAfter(change)) ||
    !!pods.get(nameOf(change.before))?.some((plugin) => !podObstacle(plugin, change, input));
  return {
    before: new Set(input.changes.filter(had).map(({ before }) => nameOf(before))),
    after: input.changes.filter(has).map(({ after }) => after),
  };
}
