import { type KubeApi, unlessForbidden } from "../../kube/api.ts";
import { DAEMON_SETS, PERSISTENT_VOLUMES } from "../../kube/collections.ts";
import { MACHINE_CONFIG_POOLS, type SelectsNodes } from "../../kube/machine-config-pools.ts";
import { nameOf, type PersistentVolume, type PodSpec, type Workload } from "../../kube/objects.ts";
import { FEW_NODES, podsOn } from "../../kube/pods.ts";
import type { Forecast } from "./forecast.ts";
import { changedKeysOf, namesAnyOf, newTaintsOf, type NodeChange } from "./node-changes.ts";
import { readTemplates } from "./templates.ts";

const NO_NODE_YET = "";

function rulesOf({ affinity, topologySpreadConstraints }: PodSpec): unknown {
  return [affinity, topologySpreadConstraints];
}

/** All that could turn against these nodes for a label that they gain. A plain node selector cannot. */
async function readRules(api: KubeApi, nodes: readonly string[]): Promise<unknown[]> {
  const [pods, daemonSets, rolling, pools] = await Promise.all([
    podsOn(api, new Set([...nodes, NO_NODE_YET])),
    api.list<Workload>(DAEMON_SETS),
    readTemplates(api, false),
    api.list<SelectsNodes>(MACHINE_CONFIG_POOLS),
  ]);
  const hasClaims = pods.some(({ spec }) => spec.volumes?.some((each) => each.persistentVolumeClaim));
  const volumes = hasClaims ? await api.list<PersistentVolume>(PERSISTENT_VOLUMES) : [];
  return [
    ...pods.map(({ spec }) => rulesOf(spec)),
    ...[...daemonSets, ...rolling].map(({ spec }) => rulesOf(spec.template.spec)),
    ...pools.map(({ spec }) => spec.nodeSelector),
    ...volumes.map(({ spec }) => spec.nodeAffinity),
  ];
}

/**
 * Whether a few nodes only gain labels that no node has yet, and that nothing on them names. That spares a list of
 * all pods. A label that other nodes have may be a topology key, and then pods anywhere can feel it.
 */
export async function isUnfelt(
  api: KubeApi,
  narrowing: readonly NodeChange[],
  all: readonly NodeChange[],
  forecasts: readonly Forecast[],
): Promise<boolean> {
  if (narrowing.length >= FEW_NODES || narrowing.some((change) => newTaintsOf(change).length > 0)) return false;
  const keys = [...new Set(narrowing.flatMap(changedKeysOf))];
  if (keys.some((key) => forecasts.some((forecast) => forecast.isFailureDomain(key)))) return false;
  if (all.some(({ before }) => keys.some((key) => Object.hasOwn(before.metadata.labels ?? {}, key)))) return false;
  const nodes = narrowing.map(({ before }) => nameOf(before));
  const rules = await unlessForbidden(readRules(api, nodes));
  return rules !== undefined && !namesAnyOf(keys, rules);
}
