import { isReady, nameOf, type Node } from "../../kube/objects.ts";
import { whyNotReady } from "../../kube/pods.ts";
import { type ClusterState, daemonObstacle, type Obstacle } from "../scheduling/index.ts";
import type { NodePlugin } from "./plugins.ts";

/** Whether one CSI driver can serve one node. The states are in order, from the best to the worst. */
export type Coverage =
  | { state: "ready"; plugin: NodePlugin }
  /** It should run, but the node is down or pods could not be read. */
  | { state: "unknown"; plugin: NodePlugin; cause: "nodeDown" | "podsUnread" }
  /** It should run, and is not Ready. `whyNot` is in the cluster's words, and missing where there is no pod. */
  | { state: "failing"; plugin: NodePlugin; whyNot?: string }
  /** By taints, or else by labels. With `hasPod`, a pod from before still runs there, and will not be replaced. */
  | { state: "blocked" | "excluded"; plugin: NodePlugin; obstacle: Obstacle; hasPod: boolean }
  /** No DaemonSet was found for the driver. */
  | { state: "missing" };

type Defaults = Pick<ClusterState, "namespaces" | "defaultNodeSelector">;

const STATES: readonly Coverage["state"][] = ["ready", "unknown", "failing", "blocked", "excluded", "missing"];

function coverageBy(plugin: NodePlugin, node: Node, defaults: Defaults): Coverage {
  const { daemonSet, pods } = plugin;
  const here = pods?.get(nameOf(node)) ?? [];
  const obstacle = daemonObstacle(defaults, daemonSet.metadata.namespace, daemonSet.spec.template.spec, node);
  if (obstacle)
    return { state: obstacle.rule === "taints" ? "blocked" : "excluded", plugin, obstacle, hasPod: here.length > 0 };

  if (!pods) return { state: "unknown", plugin, cause: "podsUnread" };
  if (!isReady(node)) return { state: "unknown", plugin, cause: "nodeDown" };
  if (here.some(isReady)) return { state: "ready", plugin };
  return { state: "failing", plugin, ...(here[0] && { whyNot: whyNotReady(here[0]) }) };
}

/**
 * Whether a driver with these plugins can serve a node. It goes by where a DaemonSet would put a pod today, because a
 * CSINode entry, or a pod from before a taint, outlives that. One plugin is enough, except among inferred ones: any
 * of those that are meant for the node may be the real one.
 */
export function coverageOf(plugins: readonly NodePlugin[], node: Node, defaults: Defaults): Coverage {
  const ranked = plugins
    .map((plugin) => coverageBy(plugin, node, defaults))
    .sort((a, b) => STATES.indexOf(a.state) - STATES.indexOf(b.state));
  const needed = plugins.some(({ isInferred }) => isInferred) ? ranked.filter(({ state }) => state !== "excluded") : [];
  return needed.at(-1) ?? ranked[0] ?? { state: "missing" };
}
