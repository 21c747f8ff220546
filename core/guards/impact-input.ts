import type { KubeApi } from "../../kube/api.ts";
import { DAEMON_SETS, PODS, within } from "../../kube/collections.ts";
import { MACHINE_CONFIG_POOLS, type SelectsNodes } from "../../kube/machine-config-pools.ts";
import { nameOf, type Pod, type Workload } from "../../kube/objects.ts";
import { isAlive, podsOn } from "../../kube/pods.ts";
import { fits } from "../../kube/scheduling.ts";
import type { Checks } from "../steps/checks.ts";
import { type Forecast, restarting } from "./forecast.ts";
import { changesLabels, narrows, type NodeChange } from "./node-changes.ts";
import { readVolumes, type Volumes } from "./volumes.ts";

/** A change, and what of the cluster it could hurt. */
export interface ImpactInput {
  /** Every node by name, changed or not. */
  nodes: ReadonlyMap<string, NodeChange>;
  narrowed: ReadonlyMap<string, NodeChange>;
  forecasts: readonly Forecast[];
  /** The pods on narrowed nodes, and on those that a restarted CSI plugin would not come back to. */
  pods: readonly Pod[];
  /** All pods in the add-ons' namespaces, those that wait for a node too. */
  addOnPods: readonly Pod[];
  volumes: Volumes;
  daemonSets: readonly Workload[];
  machineConfigPools: readonly SelectsNodes[];
}

function byName(changes: readonly NodeChange[]): Map<string, NodeChange> {
  return new Map(changes.map((change) => [nameOf(change.before), change]));
}

async function readAddOnPods(api: KubeApi, forecasts: readonly Forecast[], checks: Checks): Promise<Pod[]> {
  const listings = forecasts.map(({ title, namespace }) =>
    checks.required(
      `the check that ${title}'s pods can start again`,
      api.list<Pod>(within(namespace, PODS), { keep: isAlive }),
    ),
  );
  return (await Promise.all(listings)).flatMap((pods) => pods ?? []);
}

/** Reads only what this change calls for. Undefined if it can hurt nothing. */
export async function readImpactInput(
  api: KubeApi,
  changes: readonly NodeChange[],
  forecasts: readonly Forecast[],
  checks: Checks,
): Promise<ImpactInput | undefined> {
  const narrowed = byName(changes.filter(narrows));
  const restarts = forecasts.flatMap((forecast) => restarting(forecast).map((workload) => ({ forecast, workload })));
  if (narrowed.size === 0 && restarts.length === 0) return undefined;

  const plugins = restarts.flatMap(({ forecast, workload }) =>
    forecast.driverOf(workload) ? forecast.templateAfter(workload) : [],
  );
  const unserved = changes.filter(({ after }) => plugins.some((plugin) => !fits(plugin, after)));
  const atStake = new Set([...narrowed.keys(), ...byName(unserved).keys()]);

  const [pods = [], addOnPods, daemonSets = [], machineConfigPools = []] = await Promise.all([
    checks.required("the check for pods that would be evicted or lose their storage", podsOn(api, atStake)),
    readAddOnPods(api, forecasts, checks),
    narrowed.size > 0 ? checks.required("the check of other DaemonSets", api.list<Workload>(DAEMON_SETS)) : [],
    [...narrowed.values()].some(changesLabels)
      ? checks.required("the check for reboots", api.list<SelectsNodes>(MACHINE_CONFIG_POOLS))
      : [],
  ]);
  const mounting = forecasts.length > 0 ? [...pods, ...addOnPods] : [];
  const volumes = (await checks.required("the check for volumes in use", readVolumes(api, mounting))) ?? new Map();
  return { nodes: byName(changes), narrowed, forecasts, pods, addOnPods, volumes, daemonSets, machineConfigPools };
}
