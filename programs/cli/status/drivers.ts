import { driversUsedBy, findPlugins, serversOf } from "../../../core/storage/index.ts";
import { driverServedBy, routesOf } from "../../../features/addons/odf/index.ts";
import type { Pool } from "../../../features/pools/index.ts";
import { nameOf, type Node, type Pod } from "../../../kube/objects.ts";
import { type Coverage, coverageOn, type Driver, isConfiguredFor, isGap } from "./coverage.ts";
import type { Remedy } from "./findings.ts";
import type { Keeping } from "./keeping.ts";
import type { Snapshot } from "./snapshot.ts";

/** A node as it is apart from passing taints, with what is on it. */
export interface Host {
  node: Node;
  pools: readonly Pool[];
  pods: readonly Pod[];
}

/** One driver on one node, with what a finding about it needs. */
export interface Service {
  node: Node;
  coverage: Coverage;
  remedy?: Remedy;
  /** The first of the node's pools that says it must mount. */
  pool?: string;
  /** What keeps the plugin, unless it is ODF's. */
  word?: string;
  /** Where the plugin is missing: the pods there that use a volume of the driver. */
  users: Pod[];
}

/** Every CSI driver. One of ODF's counts even if its operator has made no DaemonSet for it. */
export function driversOf({ state, storage, discovery: { odf, workloads } }: Snapshot): Driver[] {
  const routes = odf ? routesOf(odf, workloads).routes : [];
  const own = workloads.filter(driverServedBy);
  const uids = new Set(own.map(({ metadata }) => metadata.uid));
  const ofOdf = new Set([...own.flatMap((each) => driverServedBy(each) ?? []), ...(odf?.drivers ?? []).map(nameOf)]);
  const plugins = findPlugins(
    {
      daemonSets: [...own, ...storage.daemonSets.filter(({ metadata }) => !uids.has(metadata.uid))],
      csiDrivers: [...storage.csiDrivers, ...ofOdf],
    },
    { ...state, pods: state.arePodsUnread ? undefined : state.pods },
    (daemonSet) => (uids.has(daemonSet.metadata.uid) ? driverServedBy(daemonSet) : undefined),
  );
  const servers = serversOf(plugins, state);
  return [...plugins].map(([name, found]) => ({
    name,
    plugins: found,
    pods: servers.get(name)?.pods,
    isOdf: ofOdf.has(name),
    route: routes.find(({ parts }) => parts.includes(`nodePlugin:${name}`)),
  }));
}

export function serviceOf(driver: Driver, { node, pools, pods }: Host, snapshot: Snapshot, keeping: Keeping): Service {
  const coverage = coverageOn(node, driver, snapshot);
  if (!isGap(coverage)) return { node, coverage, users: [] };

  const daemonSets = driver.plugins.map(({ daemonSet }) => daemonSet);
  const keepsOff = (pool: Pool): boolean =>
    coverage.state !== "failing" && daemonSets.some((each) => keeping.keepsOff(pool, each));
  // To keep all of storage does not ask for a driver on nodes that its own selector leaves out.
  const needs = (pool: Pool): boolean =>
    driver.isOdf
      ? pool.odf !== "none" && !keepsOff(pool)
      : coverage.state !== "excluded" && daemonSets.some((each) => keeping.keeps(pool, each));
  const pool = pools.find(needs)?.name;
  const users = pods.filter((pod) => driversUsedBy(pod, snapshot.state).includes(driver.name));
  if (pool !== undefined || users.length > 0) coverage.isNeeded = true;
  else if (pools.some(keepsOff)) coverage.isKeptOff = true;
  if (driver.pods?.has(nameOf(node))) return { node, coverage, remedy: "template", pool, users };
  if (!driver.isOdf)
    return { node, coverage, remedy: "keep", pool, users, word: daemonSets[0] && keeping.wordFor(daemonSets[0]) };
  return { node, coverage, remedy: isConfiguredFor(driver, node) ? "operators" : "pool", pool, users };
}
