import { fullName, type Pod } from "../../kube/objects.ts";
import { controllerKind } from "../../kube/pods.ts";
import { type ClusterState, workloadKey, workloadOf } from "../scheduling/index.ts";
import type { NodePlugin, Plugins } from "./plugins.ts";
import { driversNamedBy, mountsRegistry } from "./registration.ts";

/** A pod that mounts one driver's volumes on its node, and is no DaemonSet's. */
export interface PluginPod {
  driver: string;
  node: string;
  pod: Pod;
  /** The pod never names the driver, and was matched by its node. */
  isInferred: boolean;
}

/** All that mounts one driver's volumes. */
export interface DriverPlugins {
  daemonSets: readonly NodePlugin[];
  /** By node: the plugins that are no DaemonSet's. */
  pods: ReadonlyMap<string, readonly PluginPod[]>;
}

/** By driver. One whose plugin was not found is missing. */
export type Servers = ReadonlyMap<string, DriverPlugins>;

type State = Pick<ClusterState, "pods" | "csiNodes">;

/** What runs a plugin, as in `DaemonSet csi/node`. */
export function ownerText(plugin: NodePlugin | PluginPod): string {
  return "pod" in plugin ? workloadKey(workloadOf(plugin.pod)) : `DaemonSet ${fullName(plugin.daemonSet)}`;
}

/**
 * Finds the node plugins that a Deployment, a StatefulSet or an operator runs, or nobody. A pod counts only for a driver
 * that is registered on its node, and not beside a pod of the driver's DaemonSet, where it is probably a controller.
 */
function findPluginPods(plugins: Plugins, state: State): PluginPod[] {
  const known = new Set(plugins.keys());
  const candidates = state.pods
    .filter((pod) => mountsRegistry(pod.spec) && controllerKind(pod) !== "DaemonSet")
    .map((pod) => ({ pod, names: driversNamedBy(pod.spec, known) }));

  return [...Map.groupBy(candidates, ({ pod }) => pod.spec.nodeName ?? "")].flatMap(([node, here]) =>
    (state.csiNodes.get(node)?.spec.drivers ?? []).flatMap(({ name: driver }) => {
      const daemonSets = plugins.get(driver)?.filter(({ isInferred }) => !isInferred) ?? [];
      if (daemonSets.some(({ pods }) => pods?.has(node))) return [];
      const named = here.filter(({ names }) => names.includes(driver));
      const isInferred = named.length + daemonSets.length === 0;
      const found = isInferred ? here.filter(({ names }) => names.length === 0) : named;
      return found.map(({ pod }) => ({ driver, node, pod, isInferred }));
    }),
  );
}

/** Adds to each driver's DaemonSets its plugins that are no DaemonSet's. */
export function serversOf(plugins: Plugins, state: State): Servers {
  const podsOf = Map.groupBy(findPluginPods(plugins, state), ({ driver }) => driver);
  const found = [...plugins].map(([driver, daemonSets]) => {
    return [driver, { daemonSets, pods: Map.groupBy(podsOf.get(driver) ?? [], ({ node }) => node) }] as const;
  });
  return new Map(found.filter(([, { daemonSets, pods }]) => daemonSets.length + pods.size > 0));
}
