import { namespaceOf, nameOf, type PersistentVolume, type Pod } from "../../kube/objects.ts";
import { claimsOf, type ClusterState, replicaOf, Scheduler } from "../scheduling/index.ts";
import type { KindedWorkload } from "./forecast.ts";
import { newTaintsOf, type NodeChange } from "./node-changes.ts";
import { ORDINAL } from "./templates.ts";

// Bound volumes that no pod uses just now, and that a change leaves only tainted nodes.

export interface IdleVolumes {
  /** Stand-ins for the pods that would use them. */
  users: readonly Pod[];
  /** Those that no Deployment or StatefulSet names. */
  unexplained: readonly PersistentVolume[];
}

/** A pod that asks for nothing but the volume. */
function probeFor({ spec: { claimRef } }: PersistentVolume): Pod {
  const { namespace, name = "" } = claimRef ?? {};
  return { metadata: { namespace, name }, spec: { volumes: [{ name, persistentVolumeClaim: { claimName: name } }] } };
}

/** The idle volumes that can be reached from a node with a new taint, and from no node without a taint. */
function behindTaints(state: ClusterState, changes: readonly NodeChange[]): PersistentVolume[] {
  const { idleVolumes = [], claims } = state;
  if (idleVolumes.length === 0) return [];
  const empty: ClusterState = { pods: [], claims, csiNodes: new Map(), namespaces: new Map() };
  const schedulerOn = (some: readonly NodeChange[]): Scheduler =>
    new Scheduler(
      empty,
      some.map(({ after }) => after),
    );
  const [all, tainted] = [schedulerOn(changes), schedulerOn(changes.filter((each) => newTaintsOf(each).length > 0))];
  return idleVolumes.filter((volume) => {
    const probe = probeFor(volume);
    const tolerant: Pod = { ...probe, spec: { ...probe.spec, tolerations: [{ operator: "Exists" }] } };
    return tainted.nodesFor(tolerant).length > 0 && all.nodesFor(probe).length === 0;
  });
}

/** Keeps only what a pod asks of a node itself. Nobody knows which pods will be around when it comes back. */
function byItself({ metadata, spec: { nodeSelector, tolerations, volumes, affinity } }: Pod): Pod {
  return { metadata, spec: { nodeSelector, tolerations, volumes, affinity: { nodeAffinity: affinity?.nodeAffinity } } };
}

/** The first replica of each workload, and each further one that a StatefulSet has left one of these claims for. */
function candidatesFor(volumes: readonly PersistentVolume[], workloads: readonly KindedWorkload[]): Pod[] {
  const claims = volumes.flatMap(({ spec: { claimRef } }) =>
    claimRef ? `${claimRef.namespace}/${claimRef.name}` : [],
  );
  const byStem = Map.groupBy(claims, (claim) => claim.replace(ORDINAL, ""));
  return workloads.flatMap((workload) => {
    const own = (workload.spec.volumeClaimTemplates ?? []).flatMap(
      (template) => byStem.get(`${namespaceOf(workload)}/${nameOf(template)}-${nameOf(workload)}`) ?? [],
    );
    const ordinals = new Set([0, ...own.map((claim) => Number(ORDINAL.exec(claim)?.[1] ?? 0))]);
    return [...ordinals].map((ordinal) => byItself(replicaOf(workload, ordinal)));
  });
}

export function findIdleVolumes(
  state: ClusterState,
  changes: readonly NodeChange[],
  workloads: readonly KindedWorkload[],
): IdleVolumes {
  const volumes = behindTaints(state, changes);
  if (volumes.length === 0) return { users: [], unexplained: [] };
  const atStake = new Set(volumes);
  const volumesOf = (pod: Pod): PersistentVolume[] =>
    claimsOf(pod, state).flatMap(({ volume }) => (volume && atStake.has(volume) ? volume : []));
  const users = candidatesFor(volumes, workloads).filter((pod) => volumesOf(pod).length > 0);
  const explained = new Set(users.flatMap(volumesOf));
  return { users, unexplained: volumes.filter((volume) => !explained.has(volume)) };
}
