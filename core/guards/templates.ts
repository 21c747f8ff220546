import { isDeepStrictEqual } from "node:util";
import type { KubeApi } from "../../kube/api.ts";
import { DEPLOYMENTS, STATEFUL_SETS } from "../../kube/collections.ts";
import { nameOf, namespaceOf, type Pod, type PodSpec, type Toleration, type Workload } from "../../kube/objects.ts";
import { isRolling, keepsOldPods, listWithKind } from "../../kube/workloads.ts";
import { type ClusterState, replicaOf, workloadKey, workloadOf } from "../scheduling/index.ts";
import { type Forecast, forecastFor, keyOf, type KindedWorkload } from "./forecast.ts";
import { namesAnyOf } from "./node-changes.ts";

// The pods that a workload creates next, where its template has changed since its running pods were created.

const DEFAULT_TOLERATIONS = "scheduler.alpha.kubernetes.io/defaultTolerations";
export const ORDINAL = /-(\d+)$/;

export interface NextPods {
  /** Each has the name and the node of the pod that it replaces. With it is its spec after the change. */
  specsAfter: ReadonlyMap<Pod, PodSpec>;
  /** The keys of the workloads that never create a pod from the former template again. */
  superseded: ReadonlySet<string>;
}

function hasClaims({ spec }: Workload): boolean {
  return (
    !!spec.volumeClaimTemplates?.length || !!spec.template.spec.volumes?.some((each) => each.persistentVolumeClaim)
  );
}

/** The Deployments and StatefulSets with pods of an older template, and with `wantsClaimUsers` all that have claims. */
export async function readTemplates(api: KubeApi, wantsClaimUsers: boolean): Promise<KindedWorkload[]> {
  function keep(workload: Workload): boolean {
    if (!isRolling(workload) && !(wantsClaimUsers && hasClaims(workload))) return false;
    const { name, namespace, uid, generation } = workload.metadata;
    workload.metadata = { name, namespace, uid, generation }; // managedFields are most of what a workload weighs
    return true;
  }
  const lists = [DEPLOYMENTS, STATEFUL_SETS].map((source) => listWithKind(api, source, { keep }));
  return (await Promise.all(lists)).flat();
}

/**
 * The tolerations that admission will add to the next pods, as far as the running ones show it. If one of them has the
 * new template already, that is all that they have in common. Otherwise it is only what Kubernetes itself adds: for an
 * extended resource, and from the defaults of a namespace.
 */
function admittedTolerations(workload: Workload, pods: readonly Pod[], { namespaces }: ClusterState): Toleration[] {
  const { metadata, spec, status } = workload;
  const hasNewPod = status?.observedGeneration === metadata.generation && !!status?.updatedReplicas;
  const defaults = namespaces.get(namespaceOf(workload))?.metadata.annotations?.[DEFAULT_TOLERATIONS] ?? "";
  const resources = spec.template.spec.containers?.map((container) => container.resources);
  const isBuiltIn = ({ key = "" }: Toleration): boolean =>
    defaults.includes(`"${key}"`) || namesAnyOf([key], resources);
  const isShared = (one: Toleration): boolean =>
    pods.every((pod) => pod.spec.tolerations?.some((other) => other === one || isDeepStrictEqual(other, one)));
  return (pods[0]?.spec.tolerations ?? []).filter(hasNewPod ? isShared : isBuiltIn);
}

/** The pod that replaces this one. It has no pod affinity, because it is judged apart from other workloads' pods. */
function replacementOf(pod: Pod, workload: KindedWorkload, template: PodSpec, admitted: readonly Toleration[]): Pod {
  const model = { ...workload, spec: { ...workload.spec, template: { ...workload.spec.template, spec: template } } };
  const { metadata, spec } = replicaOf(model, Number(ORDINAL.exec(nameOf(pod))?.[1] ?? 0));
  return {
    metadata: { ...metadata, name: nameOf(pod) },
    spec: {
      ...spec,
      nodeName: pod.spec.nodeName,
      tolerations: [...(spec.tolerations ?? []), ...admitted],
      affinity: { ...spec.affinity, podAffinity: undefined },
    },
  };
}

/** Services that this run moves are left out: `playMoves` judges those. */
export function nextPodsOf(
  workloads: readonly KindedWorkload[],
  state: ClusterState,
  forecasts: readonly Forecast[],
): NextPods {
  const moving = new Set(forecasts.flatMap(({ move }) => move?.workloads.map(keyOf) ?? []));
  const rolling = workloads.filter((workload) => isRolling(workload) && !moving.has(keyOf(workload)));
  const namespaces = new Set(rolling.map(namespaceOf));
  const nearby = rolling.length > 0 ? state.pods.filter((pod) => namespaces.has(namespaceOf(pod))) : [];
  const podsOf = Map.groupBy(nearby, (pod) => workloadKey(workloadOf(pod)));
  // A forecast knows only the objects that its add-on has read.
  const ofAddOns = new Map(forecasts.flatMap((forecast) => forecast.workloads.map((each) => [keyOf(each), each])));

  const specsAfter = new Map<Pod, PodSpec>();
  for (const listed of rolling) {
    const [workload, pods] = [ofAddOns.get(keyOf(listed)) ?? listed, podsOf.get(keyOf(listed)) ?? []];
    const now = workload.spec.template.spec;
    const after = forecastFor(workload, forecasts)?.templateAfter(workload) ?? now;
    const admitted = admittedTolerations(workload, pods, state);
    // A rollout may run more pods than there are replicas.
    for (const pod of pods.slice(0, workload.spec.replicas)) {
      const next = replacementOf(pod, workload, now, admitted);
      specsAfter.set(next, after === now ? next.spec : replacementOf(pod, workload, after, admitted).spec);
    }
  }
  return { specsAfter, superseded: new Set(rolling.filter(keepsOldPods).map(keyOf)) };
}
