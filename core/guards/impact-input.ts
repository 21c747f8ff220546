import type { KubeApi } from "../../kube/api.ts";
import { PERSISTENT_VOLUMES } from "../../kube/collections.ts";
import { MACHINE_CONFIG_POOLS, type SelectsNodes } from "../../kube/machine-config-pools.ts";
import { isClaimed, nameOf, type PersistentVolume } from "../../kube/objects.ts";
import { type ClusterState, readClusterState, replicasOf } from "../scheduling/index.ts";
import type { Checks } from "../steps/checks.ts";
import { readStorageObjects, type StorageObjects } from "../storage/index.ts";
import { type Budget, readBudgets } from "./budgets.ts";
import { type AddOns, restarting } from "./forecast.ts";
import { findIdleVolumes, type IdleVolumes } from "./idle-volumes.ts";
import {
  changesLabels,
  evictingTaintsOf,
  lostKeysOf,
  namesAnyOf,
  narrows,
  newTaintsOf,
  type NodeChange,
} from "./node-changes.ts";
import { type NextPods, nextPodsOf, readTemplates } from "./templates.ts";
import { isUnfelt } from "./unfelt.ts";

/** What berth is about to do, as far as a pod can feel it. */
export interface Proposal extends AddOns {
  /** Every node, changed or not. */
  changes: readonly NodeChange[];
}

/** A proposal, and what of the cluster it could hurt. */
export interface ImpactInput extends Proposal {
  /** The changes after which some pod may no longer fit, by node. */
  narrowed: ReadonlyMap<string, NodeChange>;
  state: ClusterState;
  storage: StorageObjects;
  /** The bound volumes whose node affinity names a label that changes, whether or not a pod uses them. */
  volumesAtStake: readonly PersistentVolume[];
  idle: IdleVolumes;
  nextPods: NextPods;
  machineConfigPools: readonly SelectsNodes[];
  /** Read only where a taint evicts. */
  budgets: readonly Budget[];
}

/** A volume counts even if no pod uses it just now: its workload may be scaled down, or run by the clock. */
async function readVolumesAtStake(api: KubeApi, changes: readonly NodeChange[]): Promise<PersistentVolume[]> {
  const keys = lostKeysOf(changes);
  const keep = (volume: PersistentVolume): boolean => isClaimed(volume) && namesAnyOf(keys, volume.spec.nodeAffinity);
  return keys.length > 0 ? api.list(PERSISTENT_VOLUMES, { keep }) : [];
}

/** Reads only what this proposal calls for, all side by side. Undefined if it can hurt nothing. */
export async function readImpactInput(
  api: KubeApi,
  proposal: Proposal,
  checks: Checks,
): Promise<ImpactInput | undefined> {
  const { changes, forecasts } = proposal;
  const narrowing = changes.filter(narrows);
  const restartsPods = forecasts.some((forecast) => restarting(forecast).length > 0);
  if (!restartsPods && (narrowing.length === 0 || (await isUnfelt(api, narrowing, changes, forecasts))))
    return undefined;

  const standIns = forecasts.flatMap(({ restingPods, move }) => [
    ...restingPods,
    ...(move?.workloads.flatMap(replicasOf) ?? []),
  ]);
  const wantsIdleVolumes = narrowing.some((each) => newTaintsOf(each).length > 0);
  const [state, storage, workloads = [], volumesAtStake = [], machineConfigPools = [], budgets] = await Promise.all([
    readClusterState(api, checks, standIns, { wantsIdleVolumes }),
    readStorageObjects(api, checks),
    checks.required("the check of workloads that are rolling out or scaled down", readTemplates(api, wantsIdleVolumes)),
    checks.required("the check for labels that volumes need", readVolumesAtStake(api, narrowing)),
    narrowing.some(changesLabels)
      ? checks.required("the check for reboots", api.list<SelectsNodes>(MACHINE_CONFIG_POOLS))
      : [],
    narrowing.some((change) => evictingTaintsOf(change).length > 0) ? readBudgets(api, checks) : [],
  ]);
  const [idle, nextPods] = [findIdleVolumes(state, changes, workloads), nextPodsOf(workloads, state, forecasts)];
  const narrowed = new Map(narrowing.map((change) => [nameOf(change.before), change]));
  return { ...proposal, narrowed, state, storage, volumesAtStake, idle, nextPods, machineConfigPools, budgets };
}
