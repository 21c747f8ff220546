import { isReady, nameOf, namespaceOf, type Node } from "../../kube/objects.ts";
import { whyNotReady } from "../../kube/pods.ts";
import { type ClusterState, daemonObstacle, type Obstacle, workloadOf } from "../scheduling/index.ts";
import type { PluginPod } from "./plugin-pods.ts";
import type { NodePlugin } from "./plugins.ts";

type Plugin = NodePlugin | PluginPod;

/** Whether one CSI driver can serve one node. The states are in order, from the best to the worst. */
export type Coverage =
  | { state: "ready"; plugin: Plugin }
  /** It should run, but the node is down or pods could not be read. */
  | { state: "unknown"; plugin: Plugin; cause: "nodeDown" | "podsUnread" }
  /** It should run, and is not Ready. `whyNot` is in the cluster's words, and missing where there is no pod. */
  | { state: "failing"; plugin: Plugin; whyNot?: string }
  /** By taints, or else by labels. With `hasPod`, a pod from before still runs there, and will not be replaced. */
  | { state: "blocked" | "excluded"; plugin: Plugin; obstacle: Obstacle; hasPod: boolean }
  /** No plugin was found for the driver. */
  | { state: "missing" };

type Defaults = Pick<ClusterState, "namespaces" | "defaultNodeSelector">;

const STATES: readonly Coverage["state"][] = ["ready", "unknown", "failing", "blocked", "excluded", "missing"];

/** What would keep the plugin's next pod off the node. A static pod, or one with no controller, has no next pod. */
function obstacleTo(plugin: Plugin, node: Node, defaults: Defaults): Obstacle | undefined {
  if ("daemonSet" in plugin)
    return daemonObstacle(defaults, namespaceOf(plugin.daemonSet), plugin.daemonSet.spec.template.spec, node);
  const { namespace, successor } = workloadOf(plugin.pod);
  return successor === "scheduled" ? daemonObstacle(defaults, namespace, plugin.pod.spec, node) : undefined;
}

function coverageBy(plugin: Plugin, node: Node, defaults: Defaults): Coverage {
  const here = "pod" in plugin ? [plugin.pod] : (plugin.pods?.get(nameOf(node)) ?? []);
  const obstacle = obstacleTo(plugin, node, defaults);
  if (obstacle)
    return { state: obstacle.rule === "taints" ? "blocked" : "excluded", plugin, obstacle, hasPod: here.length > 0 };

  if ("daemonSet" in plugin && !plugin.pods) return { state: "unknown", plugin, cause: "podsUnread" };
  if (!isReady(node)) return { state: "unknown", plugin, cause: "nodeDown" };
  if (here.some(isReady)) return { state: "ready", plugin };
  return { state: "failing", plugin, ...(here[0] && { whyNot: whyNotReady(here[0]) }) };
}

/**
 * Whether a driver with these plugins can serve a node. It goes by where a DaemonSet would put a pod today, because a
 * CSINode entry, or a pod from before a taint, outlives that. One plugin is enough, except among inferred ones: any
 * of those that are meant for the node may be the real one.
 */
export function coverageOf(plugins: readonly Plugin[], node: Node, defaults: Defaults): Coverage {
  const named = plugins.filter(({ isInferred }) => !isInferred);
  const ranked = (named.length > 0 ? named : plugins)
    .map((plugin) => coverageBy(plugin, node, defaults))
    .sort((a, b) => STATES.indexOf(a.state) - STATES.indexOf(b.state));
  const needed = named.length > 0 ? [] : ranked.filter(({ state }) => state !== "excluded");
  return needed.at(-1) ?? ranked[0] ?? { state: "missing" };
}
