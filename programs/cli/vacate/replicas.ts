import { workloadKey, workloadOf, type WorkloadRef } from "../../../core/scheduling/index.ts";
import type { KubeApi } from "../../../kube/api.ts";
import { DEPLOYMENTS, PODS, STATEFUL_SETS, within } from "../../../kube/collections.ts";
import { isReady, nameOf, type Pod, type Workload } from "../../../kube/objects.ts";
import { isAlive, whyNotReady } from "../../../kube/pods.ts";

/** A workload as it is now. */
export interface Replicas {
  /** Only that of a Deployment or a StatefulSet is read. */
  object?: Workload;
  pods: Pod[];
}

export function isOf(workload: WorkloadRef, pod: Pod): boolean {
  return pod.metadata.namespace === workload.namespace && workloadKey(workloadOf(pod)) === workloadKey(workload);
}

export async function readWorkload(
  api: KubeApi,
  { kind, namespace, name }: WorkloadRef,
): Promise<Workload | undefined> {
  const collection = [DEPLOYMENTS, STATEFUL_SETS].find((each) => each.kind === kind);
  return collection && api.get<Workload>(within(namespace, collection), name);
}

export async function readReplicas(api: KubeApi, workload: WorkloadRef): Promise<Replicas> {
  const object = await readWorkload(api, workload);
  const labels = Object.entries(object?.spec.selector.matchLabels ?? {}).map((pair) => pair.join("="));
  const keep = (pod: Pod): boolean => isAlive(pod) && isOf(workload, pod);
  return { object, pods: await api.list(within(workload.namespace, PODS), { labelSelector: labels.join(), keep }) };
}

/**
 * What a workload lacks to be at full strength, a line for each pod. `usual` is its size where its object does not say.
 * `excused` pods are to be replaced anyway, so they need not be Ready.
 */
export function shortfall({ object, pods }: Replicas, usual: number, excused: (pod: Pod) => boolean): string[] {
  const unready = pods.filter((pod) => !isReady(pod) && !excused(pod));
  const missing = Math.max((object?.spec.replicas ?? usual) - pods.length, 0);
  return [
    ...unready.map((pod) => `${nameOf(pod)} (${whyNotReady(pod)})`),
    ...Array<string>(missing).fill("a pod that its controller has not created yet"),
  ];
}
