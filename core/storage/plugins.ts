import { nameOf, type Pod, type Workload } from "../../kube/objects.ts";
import { selects } from "../../kube/selectors.ts";
import type { ClusterState } from "../scheduling/index.ts";
import type { StorageObjects } from "./read.ts";
import { driversNamedBy, registersPlugin } from "./registration.ts";

/** A DaemonSet that mounts one driver's volumes. */
export interface NodePlugin {
  driver: string;
  daemonSet: Workload;
  /** By node. Missing where pods could not be read. */
  pods?: ReadonlyMap<string, Pod[]>;
  /** The DaemonSet never names the driver, and was matched by where its pods run. */
  isInferred: boolean;
}

/** By driver, in order of name. A driver may have one plugin for each operating system, or none. */
export type Plugins = ReadonlyMap<string, readonly NodePlugin[]>;

type Candidate = Pick<NodePlugin, "daemonSet" | "pods">;

/** Gives the function that finds a DaemonSet's pods, by node. */
export function podIndexOf(pods: readonly Pod[] | undefined): (daemonSet: Workload) => Candidate["pods"] {
  const byNamespace = pods && Map.groupBy(pods, ({ metadata }) => metadata.namespace);
  return ({ metadata: { namespace }, spec: { selector } }) => {
    const own = byNamespace?.get(namespace)?.filter(({ metadata }) => selects(selector, metadata.labels)) ?? [];
    return byNamespace && Map.groupBy(own, ({ spec }) => spec.nodeName ?? "");
  };
}

/** How alike two sets of nodes are, from 0 to 1. */
function likeness(registered: ReadonlySet<string>, { pods = new Map() }: Candidate): number {
  return registered.intersection(pods).size / registered.union(pods).size;
}

/**
 * The candidates whose pods run most nearly on the nodes where a driver is registered, all of them in a tie. Nodes
 * that are left, such as those of another operating system, are matched in turn. With nothing to go by, all tie.
 */
function matching(registered: ReadonlySet<string>, candidates: readonly Candidate[]): readonly Candidate[] {
  if (registered.size === 0 || candidates.some(({ pods }) => !pods)) return candidates;
  const best = Math.max(...candidates.map((each) => likeness(registered, each)));
  const winners = best > 0 ? candidates.filter((each) => likeness(registered, each) === best) : [];
  const left = new Set([...registered].filter((node) => !winners.some(({ pods }) => pods?.has(node))));
  if (winners.length === 0 || left.size === 0) return winners;
  const apart = candidates.filter(({ pods = new Map() }) => left.isSupersetOf(pods));
  return [...winners, ...matching(left, apart)];
}

/**
 * Finds each CSI driver's node plugins. Leave `pods` out if they could not be read. `stated` gives the driver of a
 * DaemonSet that the caller knows already.
 */
export function findPlugins(
  { daemonSets, csiDrivers }: StorageObjects,
  { pods, csiNodes, claims }: Pick<ClusterState, "csiNodes" | "claims"> & { pods?: readonly Pod[] },
  stated: (daemonSet: Workload) => string | undefined = () => undefined,
): Plugins {
  const registrations = [...csiNodes.values()].flatMap((csiNode) =>
    (csiNode.spec.drivers ?? []).map(({ name }) => ({ driver: name, node: nameOf(csiNode) })),
  );
  const nodesByDriver = Map.groupBy(registrations, ({ driver }) => driver);
  const known = new Set([
    ...csiDrivers,
    ...nodesByDriver.keys(),
    ...[...claims.values()].flatMap(({ volume }) => volume?.spec.csi?.driver ?? []),
    ...daemonSets.flatMap((daemonSet) => stated(daemonSet) ?? []),
  ]);

  const podsOf = podIndexOf(pods);
  const candidates = daemonSets.flatMap((daemonSet) => {
    const [driver, { spec }] = [stated(daemonSet), daemonSet.spec.template];
    if (driver === undefined && !registersPlugin(spec)) return [];
    return { daemonSet, pods: podsOf(daemonSet), names: driver ? [driver] : driversNamedBy(spec, known) };
  });
  const unnamed = candidates.filter(({ names }) => names.length === 0);

  function pluginsOf(driver: string): NodePlugin[] {
    const named = candidates.filter(({ names }) => names.includes(driver));
    const isInferred = named.length === 0;
    const found = isInferred ? matching(new Set(nodesByDriver.get(driver)?.map(({ node }) => node)), unnamed) : named;
    return found.map((each) => ({ driver, daemonSet: each.daemonSet, pods: each.pods, isInferred }));
  }
  return new Map([...known].sort().map((driver) => [driver, pluginsOf(driver)]));
}
