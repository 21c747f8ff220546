import {
  type KubeObject,
  nameOf,
  namespaceOf,
  type Node,
  type Pod,
  type PodSpec,
  type Workload,
} from "../../kube/objects.ts";
import { workloadKey } from "../scheduling/index.ts";

export interface KindedWorkload extends Workload {
  kind: string;
}

/** The same as `workloadKey` gives for its pods. */
export function keyOf(workload: KindedWorkload): string {
  return workloadKey({ kind: workload.kind, namespace: namespaceOf(workload), name: nameOf(workload) });
}

/** What an add-on's pods will look like once its operators have passed a change on. It is all that the guards know of it. */
export interface Forecast {
  /** The add-on, as people call it. */
  title: string;
  namespace: string;
  /** Which pods and workloads of that namespace it is about. By default, all. */
  has?(object: Pod | Workload): boolean;
  /** What a pool says to give this pod or workload its tolerations. Missing for those that no setting reaches. */
  poolSettingFor(object: Pod | Workload): string | undefined;
  workloads: readonly KindedWorkload[];
  /** Stand-ins for the pods of daemons that are scaled down for now, and must be able to come back. */
  restingPods: readonly Pod[];
  /** These two give the very same spec if the pods are not going to be replaced. */
  templateAfter(workload: Workload): PodSpec;
  specAfter(pod: Pod): PodSpec;
  /** The driver whose volumes it mounts, if the workload is a CSI node plugin. */
  driverOf(workload: Workload): string | undefined;
  /** Whether the pod only goes where others of the add-on go, and so needs no node of its own. */
  isFollower(pod: KubeObject): boolean;
  /** Whether the pod keeps a copy of the add-on's data, and whether a node label says how those copies are spread. */
  holdsData(pod: Pod): boolean;
  isFailureDomain(key: string): boolean;
  /** For a service: the workloads whose pods are replaced before any taint is set, and the pool that they must get to. */
  move?: { workloads: readonly KindedWorkload[]; to?: { pool: string; nodes: readonly Node[] } };
}

/** The add-ons' forecasts, and what pools say of DaemonSets. */
export interface AddOns {
  forecasts: readonly Forecast[];
  /** Whether a DaemonSet is meant to stay off a node. */
  isKeptOff?: (daemonSet: Workload, node: string) => boolean;
  /** What a pool has to list under `keep` for a DaemonSet to get its tolerations. */
  keepWordFor?: (daemonSet: Workload) => string;
  /** Whether its operator has no setting for tolerations, and reverts any edit. */
  hasFixedTolerations?: (daemonSet: Workload) => boolean;
  /** What it has to list under `runs` for a workload to get them, if that belongs to a service that berth knows. */
  runsWordFor?: (workload: { namespace: string; name: string }) => string | undefined;
}

/** The workloads that get new pods. */
export function restarting(forecast: Forecast): KindedWorkload[] {
  return forecast.workloads.filter(
    (workload) => workload.spec.replicas !== 0 && forecast.templateAfter(workload) !== workload.spec.template.spec,
  );
}

export function forecastFor(object: Pod | Workload, forecasts: readonly Forecast[]): Forecast | undefined {
  return forecasts.find((each) => each.namespace === object.metadata.namespace && (each.has?.(object) ?? true));
}

/** The spec of a pod's successor. */
export function specAfter(pod: Pod, forecasts: readonly Forecast[]): PodSpec {
  return forecastFor(pod, forecasts)?.specAfter(pod) ?? pod.spec;
}
