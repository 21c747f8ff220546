import { slotOf } from "../../../base/slot.ts";
import { itemsAt } from "../../../core/overlay/access.ts";
import {
  type Discovery,
  driverServedBy,
  type OdfWorkload,
  type Route,
  routesOf,
} from "../../../features/addons/odf/index.ts";
import { isReady, nameOf, type Node, type Pod, type Toleration } from "../../../kube/objects.ts";
import { whyNotReady } from "../../../kube/pods.ts";
import { blockingTaints, wantsNode } from "../../../kube/scheduling.ts";
import { selects } from "../../../kube/selectors.ts";
import { taintText, tolerates } from "../../../kube/taints.ts";

/** Whether one CSI driver can serve one node. */
export interface Coverage {
  driver: string;
  /**
   * `blocked`: a taint keeps the plugin off. `excluded`: its node affinity does. `failing`: it should run and is not
   * Ready. `unknown`: it should run, but the node is down or pods cannot be read.
   */
  state: "ready" | "blocked" | "excluded" | "failing" | "unknown";
  /** Why it is not ready, as a clause. */
  reason?: string;
  /** If blocked: the taints, and the object that lacks the tolerations. */
  taints?: string[];
  object?: string;
}

export interface Plugin {
  driver: string;
  daemonSet?: OdfWorkload;
  route?: Route;
  /** By node. Missing where pods cannot be read. */
  pods?: ReadonlyMap<string | undefined, Pod[]>;
}

export function isGap({ state }: Coverage): boolean {
  return state !== "ready" && state !== "unknown";
}

/** `rbd` for `openshift-storage.rbd.csi.ceph.com`. */
export function shortName(driver: string): string {
  return /([^.]+)\.csi\.ceph\.com$/.exec(driver)?.[1] ?? driver;
}

/** A Driver counts even if its operator has made no DaemonSet for it. */
export function pluginsOf({ odf, workloads }: Discovery, pods: readonly Pod[] | undefined): Plugin[] {
  const routes = odf ? routesOf(odf, workloads).routes : [];
  const drivers = new Set([
    ...workloads.flatMap((each) => driverServedBy(each) ?? []),
    ...(odf?.drivers ?? []).map(nameOf),
  ]);
  return [...drivers].sort().map((driver) => {
    const daemonSet = workloads.find((workload) => driverServedBy(workload) === driver);
    const own = pods?.filter(({ metadata }) => selects(daemonSet?.spec.selector, metadata.labels));
    return {
      driver,
      daemonSet,
      route: routes.find(({ parts }) => parts.includes(`nodePlugin:${driver}`)),
      pods: own && Map.groupBy(own, ({ spec }) => spec.nodeName),
    };
  });
}

/** Whether there is no list to edit for the taints that keep a plugin off a node: it has none, or that covers them. */
export function isConfiguredFor({ daemonSet, route }: Plugin, node: Node): boolean {
  if (!daemonSet || !route) return true;
  const listed = [...route.implied, ...(itemsAt(route.object, route.list) as Toleration[])];
  return blockingTaints(daemonSet.spec.template.spec, node).every((taint) => tolerates(listed, taint));
}

/** Goes by where the DaemonSet would put a pod today. A CSINode entry, or a pod from before a taint, outlives that. */
export function coverageOf(plugin: Plugin, node: Node): Coverage {
  const { driver, daemonSet, route, pods } = plugin;
  if (!daemonSet) return { driver, state: "failing", reason: "its operator has made no DaemonSet for it" };
  const { spec } = daemonSet.spec.template;
  const here = pods?.get(nameOf(node)) ?? [];
  if (!wantsNode(spec, node))
    return {
      driver,
      state: "excluded",
      reason: `the node affinity of DaemonSet ${nameOf(daemonSet)} leaves the node out`,
    };

  const blocking = blockingTaints(spec, node);
  if (blocking.length > 0) {
    const taints = blocking.map(taintText);
    const object =
      route && !isConfiguredFor(plugin, node)
        ? `${route.kind} ${nameOf(route.object)} (${slotOf(route.list)})`
        : `DaemonSet ${nameOf(daemonSet)}`;
    const leftover = here.length > 0 ? ", and the plugin pod from before the taint will not be replaced" : "";
    return {
      driver,
      state: "blocked",
      reason: `${object} does not tolerate ${taints.join(" or ")}${leftover}`,
      taints,
      object,
    };
  }

  if (!pods) return { driver, state: "unknown", reason: "its pods cannot be read" };
  if (!isReady(node)) return { driver, state: "unknown", reason: "the node is not Ready" };
  if (here.some(isReady)) return { driver, state: "ready" };
  const reason = here[0] ? `its pod is not Ready (${whyNotReady(here[0])})` : "it has no pod there";
  return { driver, state: "failing", reason };
}
