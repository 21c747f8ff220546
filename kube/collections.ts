import type { Complete, KubeObject, ManagedNode, Node, Pod } from "./objects.ts";

/** All objects of one kind, in one namespace if it names one. */
export interface Collection {
  apiVersion: string;
  kind: string;
  /** The plural that its paths have. */
  resource: string;
  namespace?: string;
}

/** A collection that can be listed as `T`. Nodes and Pods cannot be as a type with a field that is not decoded. */
export type Listable<T> = Collection & { /** Only for the compiler. */ decoded?: Complete<T> };

/** One object, whatever version its kind is served in. */
export interface ObjectRef {
  group: string;
  resource: string;
  kind: string;
  namespace?: string;
  name: string;
}

export function collection(apiVersion: string, kind: string, resource: string): Collection {
  return { apiVersion, kind, resource };
}

export const NODES: Listable<Node> = collection("v1", "Node", "nodes");
/** The same nodes with their age and their `managedFields`, which only `berth init` has a use for. */
export const MANAGED_NODES: Listable<ManagedNode> = collection("v1", "ManagedNode", "nodes");
export const PODS: Listable<Pod> = collection("v1", "Pod", "pods");
export const NAMESPACES = collection("v1", "Namespace", "namespaces");
export const CONFIG_MAPS = collection("v1", "ConfigMap", "configmaps");
export const EVENTS = collection("v1", "Event", "events");
export const PERSISTENT_VOLUMES = collection("v1", "PersistentVolume", "persistentvolumes");
export const CLAIMS = collection("v1", "PersistentVolumeClaim", "persistentvolumeclaims");
export const STORAGE_CLASSES = collection("storage.k8s.io/v1", "StorageClass", "storageclasses");
export const CSI_DRIVERS = collection("storage.k8s.io/v1", "CSIDriver", "csidrivers");
export const CSI_NODES = collection("storage.k8s.io/v1", "CSINode", "csinodes");
export const DAEMON_SETS = collection("apps/v1", "DaemonSet", "daemonsets");
export const DEPLOYMENTS = collection("apps/v1", "Deployment", "deployments");
export const STATEFUL_SETS = collection("apps/v1", "StatefulSet", "statefulsets");

/** The same objects of a built-in kind with only their metadata, which is much quicker to read. */
export function metadataOf(all: Collection): Listable<KubeObject> {
  return { ...all, kind: "Metadata" };
}

export function within<C extends Collection>(namespace: string, all: C): C {
  return { ...all, namespace };
}

export function groupOf({ apiVersion }: Collection): string {
  return apiVersion.replace(/\/?[^/]*$/, "");
}

/** Whether an API group is an extension's, and not one of Kubernetes' own. */
export function isCustomGroup(group: string): boolean {
  return group.includes(".") && !group.endsWith(".k8s.io");
}

export function refTo(from: Collection, name: string): ObjectRef {
  const { resource, kind, namespace } = from;
  return { group: groupOf(from), resource, kind, ...(namespace !== undefined && { namespace }), name };
}

export function pathOf({ apiVersion, resource, namespace }: Collection, name?: string): string {
  const root = apiVersion.includes("/") ? "apis" : "api";
  const scope = namespace === undefined ? [] : ["namespaces", namespace];
  const parts = [...scope, resource, ...(name === undefined ? [] : [name])];
  return `/${root}/${apiVersion}/${parts.map(encodeURIComponent).join("/")}`;
}
