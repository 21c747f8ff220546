import { collection } from "../../../kube/collections.ts";
import type { JsonMap } from "../../../base/json.ts";
import type { ConfigMap, KubeObject, LabelSelector } from "../../../kube/objects.ts";
import type { Release } from "./releases.ts";

export const SUBSCRIPTIONS = collection("operators.coreos.com/v1alpha1", "Subscription", "subscriptions");
export const STORAGE_CLUSTERS = collection("ocs.openshift.io/v1", "StorageCluster", "storageclusters");
export const CSI_GROUP = "csi.ceph.io";
export const ROOK_CONFIG = "rook-ceph-operator-config";
export const OPERATOR_CONFIG = "ceph-csi-operator-config";

export interface Subscription extends KubeObject {
  spec: { name: string };
  status?: { installedCSV?: string };
}

export interface Reconciled {
  reconcileStrategy?: string;
}

export interface StorageCluster extends KubeObject {
  spec?: {
    placement?: Record<string, JsonMap | undefined>;
    labelSelector?: LabelSelector;
    externalStorage?: { enable?: boolean };
    multiCloudGateway?: Reconciled;
    allowRemoteStorageConsumers?: boolean;
    arbiter?: { enable?: boolean; disableMasterNodeToleration?: boolean };
    nfs?: Reconciled & { enable?: boolean };
    mirroring?: { enabled?: boolean };
    managedResources?: {
      cephFilesystems?: Reconciled & { activeMetadataServers?: number };
      cephCluster?: Reconciled;
      cephToolbox?: Reconciled;
      cephObjectStores?: Reconciled;
    };
  };
  status?: { phase?: string; version?: string; failureDomainKey?: string };
}

export interface OperatorConfig extends KubeObject {
  spec?: { driverSpecDefaults?: JsonMap };
}

export type Mode = "internal" | "external" | "standalone object gateway" | "provider" | "stretch";

/** One installation of ODF, as far as its tolerations depend on it. */
export interface Odf {
  namespace: string;
  release: Release;
  /** All that are in the namespace. */
  subscriptions: Subscription[];
  storageClusters: StorageCluster[];
  drivers: KubeObject[];
  /** What a Driver inherits. */
  driverDefaults?: JsonMap;
  rookConfig?: ConfigMap;
}

export function modeOf({ spec }: StorageCluster): Mode {
  if (spec?.multiCloudGateway?.reconcileStrategy === "standalone") return "standalone object gateway";
  if (spec?.externalStorage?.enable) return "external";
  if (spec?.arbiter?.enable) return "stretch";
  return spec?.allowRemoteStorageConsumers ? "provider" : "internal";
}

export function runsCeph(cluster: StorageCluster): boolean {
  return !["external", "standalone object gateway"].includes(modeOf(cluster));
}
