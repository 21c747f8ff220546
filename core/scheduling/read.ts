import { UserError } from "../../base/errors.ts";
import type { KubeApi } from "../../kube/api.ts";
import {
  CLAIMS,
  collection,
  CSI_NODES,
  NAMESPACES,
  pathOf,
  PERSISTENT_VOLUMES,
  PODS,
  STORAGE_CLASSES,
} from "../../kube/collections.ts";
import {
  byName,
  type CsiNode,
  isClaimed,
  type KubeObject,
  nameOf,
  type PersistentVolume,
  type Pod,
  type StorageClass,
} from "../../kube/objects.ts";
import { isAlive, UNFINISHED } from "../../kube/pods.ts";
import type { Checks } from "../steps/checks.ts";
import { withoutIdleSelectors } from "./namespaces.ts";
import type { Claim, ClusterState } from "./state.ts";
import { claimNames, tiesOf } from "./volumes.ts";

const MOST_PODS = 300_000;
const SCHEDULERS = collection("config.openshift.io/v1", "Scheduler", "schedulers");

type SchedulerConfig = KubeObject & { spec?: { defaultNodeSelector?: string } };
type ClaimObject = KubeObject & { spec: { storageClassName?: string } };

function keyOf({ namespace = "", name = "" }: { namespace?: string; name?: string } = {}): string {
  return `${namespace}/${name}`;
}

/** `onClaim` hears of each pod that has a claim. */
async function readPods(api: KubeApi, onClaim: () => void): Promise<Pod[]> {
  // Only a list with no selector says how long it is.
  const first = await api.request<{ metadata: { remainingItemCount?: number } }>({
    path: pathOf(PODS),
    query: { limit: 1 },
  });
  const count = 1 + (first.metadata.remainingItemCount ?? 0);
  if (count > MOST_PODS)
    throw new UserError(
      "limit",
      `The cluster has ${count} pods, finished ones included. berth's limit is ${MOST_PODS}.`,
    );

  function keep(pod: Pod): boolean {
    pod.metadata.annotations &&= undefined; // half of what a pod weighs
    if (!isAlive(pod)) return false;
    if (pod.spec.volumes && claimNames(pod).length > 0) onClaim();
    return true;
  }
  return api.list(PODS, { fieldSelector: UNFINISHED, keep });
}

function readClaimedVolumes(api: KubeApi): Promise<PersistentVolume[]> {
  function keep(volume: PersistentVolume): boolean {
    Object.assign(volume.metadata, { managedFields: undefined }); // half of what a volume weighs
    return isClaimed(volume);
  }
  const reading = api.list(PERSISTENT_VOLUMES, { keep });
  reading.catch(() => undefined); // it is awaited only after the pods
  return reading;
}

async function readClaims(
  api: KubeApi,
  pods: readonly Pod[],
  readVolumes: () => Promise<PersistentVolume[]>,
  checks: Checks,
  wantsIdle: boolean,
): Promise<Pick<ClusterState, "claims" | "idleVolumes">> {
  const used = pods.flatMap(claimNames);
  const claims = new Map<string, Claim>(used.map(({ claim }) => [claim, {}]));
  if (claims.size === 0 && !wantsIdle) return { claims };

  const isUsed = (volume: PersistentVolume): boolean => claims.has(keyOf(volume.spec.claimRef));
  const claimed = await checks.required("the check for volumes in use", readVolumes());
  const volumes = claimed?.filter((volume) => isUsed(volume) || (wantsIdle && tiesOf(volume).length > 0));
  const idleVolumes = volumes?.filter((volume) => !isUsed(volume));
  for (const volume of volumes ?? []) claims.set(keyOf(volume.spec.claimRef), { volume });

  const toMake = new Set(
    used.flatMap(({ claim, isEphemeral }) => (isEphemeral || !claims.get(claim)?.volume ? claim : [])),
  );
  if (!volumes || toMake.size === 0) return { claims, idleVolumes };
  const reading = Promise.all([
    api.list<ClaimObject>(CLAIMS, { keep: ({ metadata }) => toMake.has(keyOf(metadata)) }),
    api.list<StorageClass>(STORAGE_CLASSES).then(byName),
  ]);
  const [objects = [], classes] = (await checks.required("the check for volumes yet to be made", reading)) ?? [];
  for (const { metadata, spec } of objects)
    claims.set(keyOf(metadata), {
      ...claims.get(keyOf(metadata)),
      storageClass: classes?.get(spec.storageClassName ?? ""),
    });
  return { claims, idleVolumes };
}

/**
 * Any pod can keep another off a node, so all are read. `standIns` are pods that do not exist now, and whose claims
 * count too. What the identity may not read is empty, and noted in `checks`.
 */
export async function readClusterState(
  api: KubeApi,
  checks: Checks,
  standIns: readonly Pod[] = [],
  { wantsIdleVolumes = false } = {},
): Promise<ClusterState> {
  // The volumes are listed beside the pods, from the first pod that has one.
  let volumes: Promise<PersistentVolume[]> | undefined;
  const readVolumes = (): Promise<PersistentVolume[]> => (volumes ??= readClaimedVolumes(api));
  const [listed, csiNodes = [], [namespaces = [], schedulers = []] = []] = await Promise.all([
    checks.required(
      "the check for pods that would be evicted or lose their storage",
      readPods(api, () => void readVolumes()),
    ),
    checks.required("the check of the nodes' storage drivers", checks.listOnce<CsiNode>(api, CSI_NODES)),
    checks.required(
      "the check of default node selectors",
      Promise.all([api.list(NAMESPACES), api.list<SchedulerConfig>(SCHEDULERS)]),
    ),
  ]);
  const pods = listed ?? [];
  return {
    pods,
    arePodsUnread: !listed,
    ...(await readClaims(api, [...pods, ...standIns], readVolumes, checks, wantsIdleVolumes && !!listed)),
    csiNodes: byName(csiNodes),
    namespaces: byName(schedulers.length > 0 ? namespaces : withoutIdleSelectors(namespaces, pods)),
    defaultNodeSelector: schedulers.find((config) => nameOf(config) === "cluster")?.spec?.defaultNodeSelector,
  };
}
