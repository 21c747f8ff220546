// The workloads that ocs-operator, Rook and NooBaa make of a StorageCluster.
import { apart, namesOf, requiring } from "./default-placement.ts";
import {
  appendNew,
  DAEMON_NODES,
  HOSTNAME,
  isExternal,
  isStandalone,
  OCS_TOLERATION,
  type Install,
  type Placement,
  type StorageCluster,
} from "./objects.ts";
import { deviceSetPlacement } from "./osd.ts";
import { isEmpty, placementFor, withTolerations } from "./placement.ts";
import type { Release } from "./release.ts";
import type { Workload } from "./workload.ts";

/** Rook lets a daemon's sections replace those of `all`, and joins the tolerations, duplicates included. */
function onTopOf(all: Placement, own: Placement): Placement {
  const sections = Object.fromEntries(Object.entries(own).filter(([, section]) => section !== undefined));
  return withTolerations({ ...all, ...sections, tolerations: all.tolerations }, own.tolerations);
}

/** For OSDs it requires both node affinities. */
function osdPlacement(all: Placement, own: Placement): Placement {
  const [term] = all.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  const both = own.nodeAffinity && term && requiring(own.nodeAffinity, term.matchExpressions ?? []);
  return onTopOf(all, { ...own, nodeAffinity: both ?? own.nodeAffinity });
}

function onePerHost(placement: Placement, app: string): Placement {
  const required = [placement.podAntiAffinity, apart("required", "app", app)].flatMap(
    (terms) => terms?.requiredDuringSchedulingIgnoredDuringExecution ?? [],
  );
  const podAntiAffinity = { ...placement.podAntiAffinity, requiredDuringSchedulingIgnoredDuringExecution: required };
  return { ...placement, podAntiAffinity };
}

function cephDaemons(install: Install, cluster: StorageCluster): Workload[] {
  const { spec } = cluster;
  const of = (key: string): Placement => placementFor(cluster, install.release, key);
  const daemon = (type: string, id: string, placement: Placement, labels = {}, node?: string): Workload => ({
    name: `rook-ceph-${type}-${id}`,
    labels: { app: `rook-ceph-${type}`, ceph_daemon_id: id, rook_cluster: cluster.metadata.namespace ?? "", ...labels },
    placement,
    container: type,
    strategy: { type: "Recreate" },
    hostNetwork: spec.hostNetwork,
    nodeSelector: node === undefined ? undefined : { [HOSTNAME]: node },
  });
  const pinned = (prefix: string): [string, string | undefined][] =>
    Object.entries(install.find("ConfigMap", DAEMON_NODES)?.data ?? {})
      .filter(([key]) => key.startsWith(prefix))
      .map(([key, node]) => [key.slice(prefix.length), node]);

  const mon = onTopOf(of("all"), of("mon"));
  const arbiter = spec.arbiter?.enable && !isEmpty(of("arbiter")) ? of("arbiter") : mon;
  const mgr = onTopOf(of("all"), install.release.number >= 420 ? of("mgr") : {});
  const osd = osdPlacement(of("all"), deviceSetPlacement(cluster, install.release));
  const { filesystem, store, nfs } = namesOf(cluster);
  return [
    ...pinned("mon-").map(([id, node]) =>
      daemon("mon", id, onePerHost(id === "c" ? arbiter : mon, "rook-ceph-mon"), { mon: id }, node),
    ),
    daemon("mgr", "a", onePerHost(mgr, "rook-ceph-mgr"), { mgr: "a" }),
    ...pinned("osd-").map(([id, node]) => daemon("osd", id, osd, { "ceph-osd-id": id }, node)),
    ...["a", "b"].map((id) => daemon("mds", `${filesystem}-${id}`, of("mds"), { rook_file_system: filesystem })),
    daemon("rgw", `${store}-a`, of("rgw"), { rook_object_store: store }),
    ...(spec.nfs?.enable ? [daemon("nfs", `${nfs}-a`, of("nfs"), { ceph_nfs: nfs })] : []),
    ...(spec.mirroring?.enabled ? [daemon("rbd-mirror", "a", of("rbd-mirror"))] : []),
  ];
}

function noobaaPlacement(cluster: StorageCluster, release: Release): Placement {
  const ownKey = isStandalone(cluster) && (release.number === 414 || cluster.spec.placement?.["noobaa-standalone"]);
  const { tolerations, nodeAffinity } = placementFor(cluster, release, ownKey ? "noobaa-standalone" : "noobaa-core");
  const anywhere = isStandalone(cluster) && (release.number === 414 || (release.number === 415 && !ownKey));
  return { tolerations, nodeAffinity: anywhere ? undefined : nodeAffinity };
}

function toolboxPlacement(cluster: StorageCluster, release: Release): Placement {
  const { tolerations = [], nodeAffinity } = placementFor(cluster, release, "toolbox");
  if (release.number === 414) return { tolerations: appendNew([OCS_TOLERATION], tolerations) };
  if (release.number === 415) return { tolerations: [OCS_TOLERATION, ...tolerations] };
  return { tolerations: release.number <= 419 ? [OCS_TOLERATION, ...tolerations] : tolerations, nodeAffinity };
}

export function storageClusterWorkloads(install: Install, cluster: StorageCluster): Workload[] {
  const { release } = install;
  const { number } = release;
  const runsCeph = !isExternal(cluster) && !isStandalone(cluster);
  const service = (name: string, key: string): Workload => {
    // Before 4.16 these have no key, and nothing gives them a toleration.
    const { tolerations, nodeAffinity } = number >= 416 ? placementFor(cluster, release, key) : ({} as Placement);
    return { name, placement: { tolerations, nodeAffinity } };
  };
  const labels = { app: "noobaa", "noobaa-core": "noobaa" };

  const workloads: Workload[] = runsCeph ? cephDaemons(install, cluster) : [];
  workloads.push({ name: "noobaa-core", kind: "StatefulSet", labels, placement: noobaaPlacement(cluster, release) });
  if (cluster.spec.enableCephTools)
    workloads.push({ name: "rook-ceph-tools", placement: toolboxPlacement(cluster, release) });
  if (number >= 415) workloads.push(service("ocs-metrics-exporter", "metrics-exporter"));
  if (runsCeph && (number >= 419 || cluster.spec.allowRemoteStorageConsumers)) {
    workloads.push(service("ocs-provider-server", "api-server"));
  }
  if (runsCeph && number >= 421) workloads.push(service("odf-blackbox-exporter", "blackbox-exporter"));
  return workloads;
}
