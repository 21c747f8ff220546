import type { KindedWorkload } from "../../../core/guards/forecast.ts";
import type { KubeApi } from "../../../kube/api.ts";
import { DAEMON_SETS, DEPLOYMENTS, STATEFUL_SETS, within } from "../../../kube/collections.ts";
import type { KubeObject, Pod, Workload } from "../../../kube/objects.ts";
import { selects } from "../../../kube/selectors.ts";

/**
 * A part of ODF: workloads that take their tolerations from the same place. It is named after its placement key
 * (`mds`), or is `noobaa`, `operator:<package>`, `nodePlugin:<driver>` or `controllerPlugin:<driver>`.
 */
export type Part = string;

export interface OdfWorkload extends KindedWorkload {
  /** Missing for whatever else runs in the namespace. */
  part?: Part;
}

const BY_NAME: readonly (readonly [RegExp, Part])[] = [
  [/^rook-ceph-(mon|mgr|osd|crashcollector|exporter)-/, "all"],
  [/^(rook-ceph|ceph-.+-controller)-detect-version/, "all"],
  // Not those of a filesystem or a store that somebody made beside the StorageCluster's own.
  [/^rook-ceph-mds-.*-cephfilesystem-/, "mds"],
  [/^rook-ceph-rgw-.*-cephobjectstore-/, "rgw"],
  [/^rook-ceph-nfs-.*-cephnfs-/, "nfs"],
  [/^rook-ceph-rbd-mirror/, "rbd-mirror"],
  [/^rook-ceph-tools$/, "toolbox"],
  [/^noobaa-(core|db|endpoint)|-noobaa-pod-/, "noobaa"],
  [/^ocs-metrics-exporter/, "metrics-exporter"],
  [/^ocs-provider-server|^onboarding-secret-generator/, "api-server"],
  [/^odf-blackbox-exporter/, "blackbox-exporter"],
  [/^ux-backend-server/, "operator:odf-operator"],
];

/** Rook runs these beside the Ceph pods of one node, copies their tolerations, and removes them when those have left. */
export function followsCeph({ metadata }: KubeObject): boolean {
  return /^rook-ceph-(crashcollector|exporter)-/.test(metadata.name);
}

/** A mon or an OSD: a daemon that holds Ceph's data, and is tied to a failure domain. */
export function holdsData({ metadata }: KubeObject): boolean {
  return /^rook-ceph-(mon|osd)-(?!prepare-|key-rotation-)/.test(metadata.name);
}

export function rookDriver(namespace: string, type: string): string {
  return `${namespace}.${type}.csi.ceph.com`;
}

export function partOf({ metadata: { name, namespace = "", labels } }: KubeObject): Part | undefined {
  const csv = labels?.["olm.owner"];
  if (csv) return `operator:${csv.replace(/\.v?\d.*/, "")}`;

  const [, driver, role] = /^(.+\.csi\.ceph\.com)-(node|ctrl)plugin/.exec(name) ?? [];
  if (driver) return `${role === "node" ? "nodePlugin" : "controllerPlugin"}:${driver}`;

  const [, type, provisioner] = /^csi-(rbd|cephfs|nfs)plugin(-provisioner)?$/.exec(name) ?? [];
  if (type) return `${provisioner ? "controllerPlugin" : "nodePlugin"}:${rookDriver(namespace, type)}`;

  return BY_NAME.find(([pattern]) => pattern.test(name))?.[1];
}

/** The driver whose volumes this workload mounts, if it is a CSI node plugin. */
export function driverServedBy(workload: KubeObject): string | undefined {
  return workload.metadata.name.endsWith("-csi-addons")
    ? undefined
    : /^nodePlugin:(.*)/.exec(partOf(workload) ?? "")?.[1];
}

export async function listWorkloads(api: KubeApi, namespace: string): Promise<OdfWorkload[]> {
  const lists = [DAEMON_SETS, DEPLOYMENTS, STATEFUL_SETS].map(async (collection) => {
    const workloads = await api.list<Workload>(within(namespace, collection));
    return workloads.map((workload) => ({ ...workload, kind: collection.kind, part: partOf(workload) }));
  });
  return (await Promise.all(lists)).flat();
}

/** By its workload, or else by its name: Jobs are not among the workloads, and NooBaa's database has its own operator. */
export function partOfPod(pod: Pod, workloads: readonly OdfWorkload[]): Part | undefined {
  const workload = workloads.find(({ spec }) => selects(spec.selector, pod.metadata.labels));
  return workload ? workload.part : partOf(pod);
}
