import { type KubeApi, unlessMissing } from "../../kube/api.ts";
import { type Collection, CONFIG_MAPS, DAEMON_SETS, NAMESPACES, within } from "../../kube/collections.ts";
import type { ConfigMap, KubeObject, PersistentVolume } from "../../kube/objects.ts";
import { type Finding, ifPermitted } from "../../core/report/report.ts";
import { listLocalVolumes } from "./claims.ts";
import { DAEMON_SET, IDENTITY, NAMESPACE, POOL_TABLE } from "./contract/names.ts";

export const CLUSTER_ROLES: Collection = { apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRole" };

export interface LiveDaemonSet extends KubeObject {
  spec: {
    template: {
      spec: {
        containers: { image?: string; env?: { name: string; value?: string }[] }[];
        imagePullSecrets?: { name: string }[];
        volumes?: { configMap?: { name: string } }[];
      };
    };
  };
}

/** What the cluster has of a nodeservice, and what it supports. */
export interface Live {
  namespace?: KubeObject;
  daemonSet?: LiveDaemonSet;
  role?: KubeObject;
  table?: ConfigMap;
  /** Missing without the permission to list them. */
  volumes?: PersistentVolume[];
  hasAdmissionPolicies: boolean;
  isOpenShift: boolean;
  skipped: Finding[];
}

async function servesAdmissionPolicies(api: KubeApi): Promise<boolean> {
  const path = "/apis/admissionregistration.k8s.io/v1";
  const served = await unlessMissing(api.request<{ resources: { name: string }[] }>({ path }));
  return served?.resources.some(({ name }) => name === "validatingadmissionpolicies") ?? false;
}

export async function readLive(api: KubeApi): Promise<Live> {
  const skipped: Finding[] = [];
  const [namespace, daemonSet, role, table, volumes, hasAdmissionPolicies, openShift] = await Promise.all([
    api.get(NAMESPACES, NAMESPACE),
    api.get<LiveDaemonSet>(within(NAMESPACE, DAEMON_SETS), DAEMON_SET),
    ifPermitted("the search for another stack's nodeservice role", api.get(CLUSTER_ROLES, IDENTITY), skipped),
    api.get<ConfigMap>(within(NAMESPACE, CONFIG_MAPS), POOL_TABLE.name),
    ifPermitted("the search for local PersistentVolumes", listLocalVolumes(api), skipped),
    servesAdmissionPolicies(api),
    api.versionsOf("security.openshift.io"),
  ]);
  return {
    namespace,
    daemonSet,
    role,
    table,
    volumes,
    hasAdmissionPolicies,
    isOpenShift: openShift.length > 0,
    skipped,
  };
}
