import { slotOf } from "../../../base/slot.ts";
import { itemsAt } from "../../../core/overlay/codecs.ts";
import {
  type Coverage as Found,
  coverageOf,
  type DriverPlugins,
  type NodePlugin,
  ownerText,
} from "../../../core/storage/index.ts";
import type { Route } from "../../../features/addons/odf/index.ts";
import { nameOf, type Node, type Toleration } from "../../../kube/objects.ts";
import { blockingTaints } from "../../../kube/scheduling.ts";
import { tolerates } from "../../../kube/taints.ts";
import { obstacleText } from "../obstacles.ts";
import type { Snapshot } from "./snapshot.ts";

/** Whether a CSI driver or an add-on can serve one node. */
export interface Serving {
  /**
   * `blocked`: a taint keeps the plugin off. `excluded`: labels do. `failing`: it should run and is not Ready.
   * `unknown`: the node is down, or berth cannot see the plugin.
   */
  state: "ready" | "blocked" | "excluded" | "failing" | "unknown";
  /** Why it is not ready, as a clause. */
  reason?: string;
  /** If blocked: the taints, and the object that lacks the tolerations. */
  taints?: string[];
  object?: string;
  /** The node lacks the plugin, and one of its pools or a volume in use needs it. */
  isNeeded?: true;
  /** The plugin stays off as a pool's `keepOff` says, and nothing needs it. */
  isKeptOff?: true;
}

export interface Coverage extends Serving {
  driver: string;
}

export interface AddOnCoverage extends Serving {
  /** As `keep` has it. */
  name: string;
}

export interface Driver {
  name: string;
  plugins: readonly NodePlugin[];
  /** By node: its plugins that are no DaemonSet's. */
  pods?: DriverPlugins["pods"];
  isOdf: boolean;
  /** The list in ODF's settings that the plugin takes its tolerations from. */
  route?: Route;
}

export function isGap({ state }: Serving): boolean {
  return state !== "ready" && state !== "unknown";
}

/** `rbd` for `openshift-storage.rbd.csi.ceph.com`. Another Ceph keeps its full name, so that the two are told apart. */
export function shortName(driver: string): string {
  return /^openshift-storage\.([^.]+)\.csi\.ceph\.com$/.exec(driver)?.[1] ?? driver;
}

export function routeText({ kind, object, list }: Route): string {
  return `${kind} ${nameOf(object)} (${slotOf(list)})`;
}

function tolerationsIn({ implied, object, list }: Route): Toleration[] {
  return [...implied, ...(itemsAt(object, list) as Toleration[])];
}

/** Whether there is no list to edit for the taints that keep a plugin off a node: it has none, or that covers them. */
export function isConfiguredFor({ plugins, route }: Driver, node: Node): boolean {
  const blocking = plugins.flatMap(({ daemonSet }) => blockingTaints(daemonSet.spec.template.spec, node));
  return !route || blocking.every((taint) => tolerates(tolerationsIn(route), taint));
}

/** berth cannot find every plugin, so here the node's own list of drivers decides. */
function withoutPlugin({ name, isOdf }: Driver, node: Node, { state, checks }: Snapshot): Serving {
  if (isOdf) return { state: "failing", reason: "its operator has created no DaemonSet for it" };
  const isRegistered = state.csiNodes.get(nameOf(node))?.spec.drivers?.some((each) => each.name === name);
  return isRegistered || checks.skipped.length > 0
    ? { state: "unknown", reason: "no DaemonSet was found for it" }
    : { state: "failing", reason: "it has no DaemonSet, and has not registered there" };
}

function inWords(found: Exclude<Found, { state: "missing" }>, driver: Driver, node: Node): Serving {
  const { state } = found;
  if (state === "ready") return { state };
  if (state === "unknown")
    return { state, reason: found.cause === "nodeDown" ? "the node is not Ready" : "its pods cannot be read" };
  if (state === "failing")
    return { state, reason: found.whyNot ? `its pod is not Ready (${found.whyNot})` : "it has no pod there" };

  const { obstacle, hasPod, plugin } = found;
  const owner = driver.isOdf && "daemonSet" in plugin ? `DaemonSet ${nameOf(plugin.daemonSet)}` : ownerText(plugin);
  if (obstacle.rule !== "taints")
    return { state, reason: `${owner} excludes the node (${obstacleText(obstacle, "it")})` };
  const { taints } = obstacle;
  const object = driver.route && !isConfiguredFor(driver, node) ? routeText(driver.route) : owner;
  const leftover = hasPod ? ", and the pod from before the taint will not be replaced" : "";
  return { state, reason: `${object} does not tolerate ${taints.join(" or ")}${leftover}`, taints, object };
}

/** Undefined if no plugin was found. */
export function servingOn(node: Node, driver: Driver, { state }: Snapshot): Serving | undefined {
  const found = coverageOf([...driver.plugins, ...(driver.pods?.get(nameOf(node)) ?? [])], node, state);
  return found.state === "missing" ? undefined : inWords(found, driver, node);
}

export function coverageOn(node: Node, driver: Driver, snapshot: Snapshot): Coverage {
  return { driver: driver.name, ...(servingOn(node, driver, snapshot) ?? withoutPlugin(driver, node, snapshot)) };
}
