import type { Pod } from "../../kube/objects.ts";
import { controllerKind } from "../../kube/pods.ts";
import type { ClusterState } from "../scheduling/index.ts";
import type { Plugins } from "./plugins.ts";
import { driversNamedBy, mountsRegistry } from "./registration.ts";

/** A pod that mounts one driver's volumes on its node, and is no DaemonSet's. */
export interface PluginPod {
  driver: string;
  node: string;
  pod: Pod;
  /** The pod never names the driver, and was matched by its node. */
  isInferred: boolean;
}

/**
 * Finds the node plugins that a Deployment, a StatefulSet or an operator runs, or nobody. A pod counts only for a driver
 * that is registered on its node, and not beside a pod of the driver's DaemonSet, where it is probably a controller.
 */
export function findPluginPods(plugins: Plugins, state: Pick<ClusterState, "pods" | "csiNodes">): PluginPod[] {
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
