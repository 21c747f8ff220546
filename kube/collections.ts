/** All objects of one kind, in one namespace if it names one. Plain data, so that it can be kept in state. */
export interface Collection {
  apiVersion: string;
  kind: string;
  namespace?: string;
}

export const NODES: Collection = { apiVersion: "v1", kind: "Node" };
export const PODS: Collection = { apiVersion: "v1", kind: "Pod" };
export const NAMESPACES: Collection = { apiVersion: "v1", kind: "Namespace" };
export const CONFIG_MAPS: Collection = { apiVersion: "v1", kind: "ConfigMap" };
export const PERSISTENT_VOLUMES: Collection = { apiVersion: "v1", kind: "PersistentVolume" };
export const DAEMON_SETS: Collection = { apiVersion: "apps/v1", kind: "DaemonSet" };
export const DEPLOYMENTS: Collection = { apiVersion: "apps/v1", kind: "Deployment" };
export const STATEFUL_SETS: Collection = { apiVersion: "apps/v1", kind: "StatefulSet" };

export function within(namespace: string, collection: Collection): Collection {
  return { ...collection, namespace };
}

export function pluralOf({ kind }: Collection): string {
  return kind.toLowerCase().replace(/y$/, "ie").replace(/ss$/, "sse").replace(/s$/, "") + "s";
}

export function pathOf(collection: Collection, name?: string): string {
  const { apiVersion, namespace } = collection;
  const root = apiVersion.includes("/") ? "apis" : "api";
  const scope = namespace === undefined ? [] : ["namespaces", namespace];
  const parts = [...scope, pluralOf(collection), ...(name === undefined ? [] : [name])];
  return `/${root}/${apiVersion}/${parts.map(encodeURIComponent).join("/")}`;
}
