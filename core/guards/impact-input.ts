import type { KubeApi } from "../../kube/api.ts";
import { DAEMON_SETS, PERSISTENT_VOLUMES, PODS, within } from "../../kube/collections.ts";
import { nameOf, type PersistentVolume, type Pod, type PodSpec, type Workload } from "../../kube/objects.ts";
import { isAlive, podsOn } from "../../kube/pods.ts";
import { fits } from "../../kube/scheduling.ts";
import { type Forecast, restarting } from "../../features/addons/odf/forecast.ts";
import { driverServedBy, partOf, partOfPod } from "../../features/addons/odf/workloads.ts";
import { MACHINE_CONFIG_POOLS, type SelectsNodes } from "./machine-config-pools.ts";
import { changesLabels, narrows, type NodeChange } from "./node-changes.ts";

/** A change, and what of the cluster it could hurt. */
export interface ImpactInput {
  /** Every node by name, changed or not. */
  nodes: ReadonlyMap<string, NodeChange>;
  narrowed: ReadonlyMap<string, NodeChange>;
  odf?: Forecast;
  /** The pods on narrowed nodes, and on those that a restarted CSI plugin would not come back to. */
  pods: readonly Pod[];
  /** All pods in ODF's namespace, those that wait for a node too. */
  odfPods: readonly Pod[];
  /** By the namespace and name of their claim. */
  volumes: ReadonlyMap<string, PersistentVolume>;
  daemonSets: readonly Workload[];
  machineConfigPools: readonly SelectsNodes[];
}

/** Awaits a read that the named check needs. It may give nothing, where the check can be skipped. */
export type Reader = <T>(check: string, reading: Promise<T>) => Promise<T | undefined>;

function claimsOf({ metadata, spec }: Pod): string[] {
  return (spec.volumes ?? []).flatMap(({ name, persistentVolumeClaim, ephemeral }) => {
    const claim = ephemeral ? `${metadata.name}-${name}` : persistentVolumeClaim?.claimName;
    return claim === undefined ? [] : `${metadata.namespace ?? ""}/${claim}`;
  });
}

export function volumesOf(pod: Pod, { volumes }: Pick<ImpactInput, "volumes">): PersistentVolume[] {
  return claimsOf(pod).flatMap((claim) => volumes.get(claim) ?? []);
}

export function driversUsedBy(pod: Pod, input: Pick<ImpactInput, "volumes">): string[] {
  return [...(pod.spec.volumes ?? []), ...volumesOf(pod, input).map(({ spec }) => spec)].flatMap(
    ({ csi }) => csi?.driver ?? [],
  );
}

export async function readVolumes(api: KubeApi, pods: readonly Pod[]): Promise<Map<string, PersistentVolume>> {
  const claims = new Set(pods.flatMap(claimsOf));
  const claimOf = ({ spec: { claimRef } }: PersistentVolume): string =>
    `${claimRef?.namespace ?? ""}/${claimRef?.name ?? ""}`;
  // A retained volume goes on naming the claim that it once had.
  const keep = (volume: PersistentVolume): boolean =>
    claims.has(claimOf(volume)) && !["Released", "Failed"].includes(volume.status?.phase ?? "");
  const volumes = claims.size > 0 ? await api.list(PERSISTENT_VOLUMES, { keep }) : [];
  return new Map(volumes.map((volume) => [claimOf(volume), volume]));
}

/** The spec that the next pod in this one's place will have. */
export function nextSpec(pod: Pod, odf: Forecast | undefined): PodSpec {
  return odf && odf.namespace === pod.metadata.namespace
    ? odf.specAfter(partOfPod(pod, odf.workloads), pod.spec)
    : pod.spec;
}

export function nextTemplate(workload: Workload, odf: Forecast | undefined): PodSpec {
  const { spec } = workload.spec.template;
  return odf && odf.namespace === workload.metadata.namespace ? odf.specAfter(partOf(workload), spec) : spec;
}

/** Reads only what this change calls for. Undefined if it can hurt nothing. */
export async function readImpactInput(
  api: KubeApi,
  changes: readonly NodeChange[],
  odf: Forecast | undefined,
  read: Reader,
): Promise<ImpactInput | undefined> {
  const byName = (some: readonly NodeChange[]): Map<string, NodeChange> =>
    new Map(some.map((change) => [nameOf(change.before), change]));
  const narrowed = byName(changes.filter(narrows));
  const restarts = odf ? restarting(odf) : [];
  if (narrowed.size === 0 && restarts.length === 0) return undefined;

  const plugins = restarts.filter(driverServedBy).map((plugin) => nextTemplate(plugin, odf));
  const deserted = changes.filter(({ after }) => plugins.some((plugin) => !fits(plugin, after)));
  const atStake = new Set([...narrowed.keys(), ...byName(deserted).keys()]);

  const [pods = [], odfPods = [], daemonSets = [], machineConfigPools = []] = await Promise.all([
    read("the check for pods that would be evicted or lose their storage", podsOn(api, atStake)),
    odf &&
      read("the check that ODF's pods can start again", api.list<Pod>(within(odf.namespace, PODS), { keep: isAlive })),
    narrowed.size > 0 ? read("the check of other DaemonSets", api.list<Workload>(DAEMON_SETS)) : [],
    [...narrowed.values()].some(changesLabels)
      ? read("the check for reboots", api.list<SelectsNodes>(MACHINE_CONFIG_POOLS))
      : [],
  ]);
  const volumes = odf && (await read("the check for volumes in use", readVolumes(api, [...pods, ...odfPods])));
  return {
    nodes: byName(changes),
    narrowed,
    odf,
    pods,
    odfPods,
    volumes: volumes ?? new Map(),
    daemonSets,
    machineConfigPools,
  };
}
