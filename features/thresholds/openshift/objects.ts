import type { KubeApi } from "../../../kube/api.ts";
import { collection } from "../../../kube/collections.ts";
import { type Condition, type KubeObject, type LabelSelector, nameOf } from "../../../kube/objects.ts";
import { requirementsOf, selects } from "../../../kube/selectors.ts";
import { MACHINE_CONFIG_POOLS } from "../../../kube/machine-config-pools.ts";
import { POOL_LABEL } from "../claims.ts";
import type { Signals } from "../contract/signals.ts";

export const KUBELET_CONFIGS = collection(MACHINE_CONFIG_POOLS.apiVersion, "KubeletConfig", "kubeletconfigs");

/** On somebody else's KubeletConfig: what berth changed there. */
export const AMENDMENT_ANNOTATION = "berth/amendment";

const GROUP = "machineconfiguration.openshift.io";
export const ROLE_LABEL = `${GROUP}/role`;
export const CURRENT_CONFIG = `${GROUP}/currentConfig`;
export const NODE_STATE = `${GROUP}/state`;

export interface MachineConfigPool extends KubeObject {
  spec: {
    nodeSelector?: LabelSelector;
    machineConfigSelector?: LabelSelector;
    paused?: boolean;
    configuration?: { name?: string };
  };
  status?: {
    observedGeneration?: number;
    configuration?: { name?: string };
    conditions?: Condition[];
    machineCount?: number;
    updatedMachineCount?: number;
    readyMachineCount?: number;
  };
}

export interface KubeletConfig extends KubeObject {
  spec: { machineConfigPoolSelector?: LabelSelector; kubeletConfig?: { evictionHard?: Signals } };
  status?: { observedGeneration?: number; conditions?: Condition[] };
}

/** All that decides which kubelet settings a node gets. */
export interface MachineConfiguration {
  pools: readonly MachineConfigPool[];
  configs: readonly KubeletConfig[];
}

export async function readMachineConfiguration(api: KubeApi): Promise<MachineConfiguration> {
  // Any identity may ask what is served. Where these kinds are not, few may list them.
  if ((await api.versionsOf(GROUP)).length === 0) return { pools: [], configs: [] };
  const [pools, configs] = await Promise.all([
    api.list<MachineConfigPool>(MACHINE_CONFIG_POOLS),
    api.list<KubeletConfig>(KUBELET_CONFIGS),
  ]);
  return { pools, configs };
}

export function isBerths({ metadata }: KubeletConfig): boolean {
  return metadata.labels?.[POOL_LABEL] !== undefined;
}

/** Here an empty selector selects nothing. berth's own counts even before the pool has the label that it selects. */
export function isFor({ metadata, spec }: KubeletConfig, pool: MachineConfigPool): boolean {
  const [own, selector = {}] = [metadata.labels?.[POOL_LABEL], spec.machineConfigPoolSelector];
  if (own !== undefined) return own === nameOf(pool);
  return requirementsOf(selector).length > 0 && selects(selector, pool.metadata.labels);
}

/** Of several on one pool, the highest is in force. The operator gives each new one the highest so far plus one. */
export function rankOf({ metadata, status }: KubeletConfig): number {
  return Number(metadata.annotations?.[`${GROUP}/mc-name-suffix`] ?? (status ? 0 : Number.MAX_SAFE_INTEGER));
}

export function highestFor(pool: MachineConfigPool, configs: readonly KubeletConfig[]): KubeletConfig | undefined {
  const live = configs.filter((config) => isFor(config, pool) && !config.metadata.deletionTimestamp);
  return live.sort((a, b) => rankOf(a) - rankOf(b)).at(-1);
}

/** A custom pool usually takes the MachineConfigs of `worker` too. */
export function inherits(pool: MachineConfigPool, from: MachineConfigPool): boolean {
  return nameOf(pool) !== nameOf(from) && selects(pool.spec.machineConfigSelector, { [ROLE_LABEL]: nameOf(from) });
}

/** KubeletConfigs do not merge: a pool gets its own highest, or else the one that it inherits. */
export function inForceOn(
  pool: MachineConfigPool,
  { pools, configs }: MachineConfiguration,
): KubeletConfig | undefined {
  const line = [pool, ...pools.filter((other) => inherits(pool, other))];
  return line.map((member) => highestFor(member, configs)).find(Boolean);
}

/** Whether the operator has dealt with it as it now is. */
export function isTakenUp({ metadata, status }: KubeletConfig): boolean {
  if (!status || metadata.deletionTimestamp) return false;
  return (status.observedGeneration ?? metadata.generation) === metadata.generation;
}

export function hasCondition({ status }: MachineConfigPool, wanted: string): boolean {
  return status?.conditions?.some(({ type, status }) => type === wanted && status === "True") ?? false;
}

/** The operator's complaint, if it has turned the present spec down. Both Success and Failure have the status True. */
export function failureOf({ status }: KubeletConfig): string | undefined {
  const last = status?.conditions?.at(-1);
  return last && (last.type === "Failure" || last.status === "False") ? (last.message ?? last.type) : undefined;
}

export function degradationOf({ status }: MachineConfigPool): string | undefined {
  const faults = (status?.conditions ?? []).filter(
    ({ type, status }) => type.endsWith("Degraded") && status === "True",
  );
  return faults.length > 0 ? faults.flatMap(({ message }) => message || []).join(" ") || "no reason given" : undefined;
}

/** `Updated` alone is still true from before for a moment after each change. */
export function isSettled(pool: MachineConfigPool): boolean {
  const { metadata, spec, status = {} } = pool;
  return (
    status.observedGeneration === metadata.generation &&
    status.configuration?.name === spec.configuration?.name &&
    status.updatedMachineCount === status.machineCount &&
    status.readyMachineCount === status.machineCount &&
    hasCondition(pool, "Updated")
  );
}
