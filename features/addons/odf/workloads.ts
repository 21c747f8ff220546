import type { KindedWorkload } from "../../../core/guards/forecast.ts";
import { Checks } from "../../../core/steps/checks.ts";
import type { KubeApi } from "../../../kube/api.ts";
import { collection, DAEMON_SETS, DEPLOYMENTS, STATEFUL_SETS, within } from "../../../kube/collections.ts";
import { type KubeObject, nameOf, ownerOfKind, type Pod, type Workload } from "../../../kube/objects.ts";
import { listWithKind } from "../../../kube/workloads.ts";
import { isPodOf } from "../workloads.ts";
import { type Part, partOf } from "./parts.ts";
import { BEHAVIOUR, during, type Release } from "./releases.ts";

export interface OdfWorkload extends KindedWorkload {
  /** Missing for whatever else runs in the namespace. */
  part?: Part;
}

/** Anybody may make one of these beside the StorageCluster's, and under any name. */
const SERVICES = [
  collection("ceph.rook.io/v1", "CephFilesystem", "cephfilesystems"),
  collection("ceph.rook.io/v1", "CephObjectStore", "cephobjectstores"),
  collection("ceph.rook.io/v1", "CephNFS", "cephnfses"),
  collection("ceph.rook.io/v1", "CephRBDMirror", "cephrbdmirrors"),
];

function takesPlacement(kind: string, service: KubeObject, release = 0): boolean {
  const isPeersMirror = kind === "CephRBDMirror" && ownerOfKind(service, "ConfigMap") !== undefined;
  return isPeersMirror ? during(BEHAVIOUR.peersMirrorIsPlaced, release) : !!ownerOfKind(service, "StorageCluster");
}

/** The workloads of the services that do not take their placement from a StorageCluster. */
async function findForeign(
  api: KubeApi,
  namespace: string,
  workloads: readonly Workload[],
  release?: Release,
): Promise<Workload[]> {
  const lists = SERVICES.map(async (services) => {
    const daemons = workloads.filter((workload) => ownerOfKind(workload, services.kind));
    const keep = (service: KubeObject): boolean => takesPlacement(services.kind, service, release);
    const own = daemons.length > 0 ? (await api.list(within(namespace, services), { keep })).map(nameOf) : [];
    return daemons.filter((daemon) => !own.includes(ownerOfKind(daemon, services.kind) ?? ""));
  });
  return (await Promise.all(lists)).flat();
}

async function listIn(api: KubeApi, namespace: string, checks: Checks, release?: Release): Promise<OdfWorkload[]> {
  const lists = [DAEMON_SETS, DEPLOYMENTS, STATEFUL_SETS].map((kinds) => listWithKind(api, within(namespace, kinds)));
  const workloads = (await Promise.all(lists)).flat();
  const searching = findForeign(api, namespace, workloads, release);
  const foreign = await checks.required("the search for Ceph daemons that are not ODF's", searching);
  return workloads.map((each) => ({ ...each, part: foreign?.includes(each) ? undefined : partOf(each) }));
}

/** Where Rook's resources may not be read, their daemons are taken for ODF's, and `checks` says so. */
export async function listWorkloads(
  api: KubeApi,
  namespaces: readonly string[],
  release?: Release,
  checks = new Checks(),
): Promise<OdfWorkload[]> {
  return (await Promise.all(namespaces.map((namespace) => listIn(api, namespace, checks, release)))).flat();
}

/** By its workload, or else by its own owner: Jobs are not among the workloads, and some of NooBaa's pods have none. */
export function partOfPod(pod: Pod, workloads: readonly OdfWorkload[]): Part | undefined {
  const workload = workloads.find((each) => isPodOf(each, pod));
  return workload ? workload.part : partOf(pod);
}
