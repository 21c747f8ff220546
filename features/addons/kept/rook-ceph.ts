import { valueAt } from "../../../base/json.ts";
import { placeOf } from "../../../base/slot.ts";
import type { KindedWorkload } from "../../../core/guards/forecast.ts";
import { collection, DEPLOYMENTS, within } from "../../../kube/collections.ts";
import { nameOf, namespaceOf, type PodSpec, type Workload } from "../../../kube/objects.ts";
import { CEPH_TRAITS, findUnhealthyCeph, restingPods } from "../odf/index.ts";
import { type Found, kinded, type Reader } from "../reader.ts";
import { hasOperator } from "../workloads.ts";
import { OPERATORS, ROOK } from "./rook.ts";
import { isOwnedBy, type Keepable, type Route, templateRoute } from "./route.ts";

// Upstream Rook's operator and Ceph daemons.

/** Each of Ceph's resources has the placement of the daemons that it owns. */
const DAEMONS = (
  [
    ["CephCluster", "cephclusters", "spec.placement.all"],
    ["CephFilesystem", "cephfilesystems", "spec.metadataServer.placement"],
    ["CephObjectStore", "cephobjectstores", "spec.gateway.placement"],
    ["CephNFS", "cephnfses", "spec.server.placement"],
    ["CephRBDMirror", "cephrbdmirrors", "spec.placement"],
  ] as const
).map(([kind, resource, placement]) => ({ source: collection("ceph.rook.io/v1", kind, resource), placement }));

type CephPlacement = Pick<PodSpec, "tolerations"> & Pick<NonNullable<PodSpec["affinity"]>, "nodeAffinity">;

/** With `useAllNodes`, Rook makes OSDs on each node that `all` and `osd` admit. The tolerations of `keys` add up. */
function osdDisks({ object }: Found, keys: readonly string[]): Pick<Route, "takesDisks" | "diskPlacements"> {
  if (valueAt(object, ["spec", "storage", "useAllNodes"]) !== true) return {};
  const under = (key: string): CephPlacement => (valueAt(object, ["spec", "placement", key]) ?? {}) as CephPlacement;
  const affinity = { nodeAffinity: under("osd").nodeAffinity ?? under("all").nodeAffinity };
  const tolerations = keys.flatMap((key) => under(key).tolerations ?? []);
  return { takesDisks: true, diskPlacements: [{ affinity, tolerations }] };
}

function routeTo(owner: Found, placement: string, workloads: KindedWorkload[], diskKeys = ["all", "osd"]): Route {
  const clusters = workloads.some(CEPH_TRAITS.holdsData) ? [owner.object] : [];
  return {
    ...owner,
    ...osdDisks(owner, diskKeys),
    list: placeOf(`${placement}.tolerations`).path,
    workloads,
    traits: { ...CEPH_TRAITS, restingPods: restingPods(workloads) },
    hazards: findUnhealthyCeph({ clusters }, namespaceOf(owner.object)),
    heedsPreferences: true,
  };
}

function storageOf(daemon: Workload): "host" | "claim" | "none" {
  if (!nameOf(daemon).startsWith("rook-ceph-osd-")) return "none";
  return daemon.metadata.labels?.["ceph.rook.io/pvc"] === undefined ? "host" : "claim";
}

/**
 * With `onlyApplyOSDPlacement`, OSDs ignore `all`. Those on hosts read `osd`, and the Jobs that prepare them
 * `prepareosd`. Those on claims read their device set, which is an item of a list, where berth cannot write.
 */
async function daemonRoutes(owner: Found, placement: string, reader: Reader): Promise<Route[]> {
  const deployments = (await reader.list<Workload>(within(namespaceOf(owner.object), DEPLOYMENTS))).map(kinded);
  const daemons = deployments.filter((each) => isOwnedBy(each, owner));
  if (valueAt(owner.object, ["spec", "storage", "onlyApplyOSDPlacement"]) !== true)
    return [routeTo(owner, placement, daemons)];

  const { host = [], claim = [], none = [] } = Object.groupBy(daemons, storageOf);
  return [
    { ...routeTo(owner, placement, none), osdsOnClaims: claim },
    routeTo(owner, "spec.placement.osd", host),
    routeTo(owner, "spec.placement.prepareosd", host, ["prepareosd"]),
  ];
}

export const ROOK_CEPH: Keepable = {
  name: "rook-ceph",
  includes: ROOK,
  sources: [OPERATORS, ...DAEMONS.map(({ source }) => source)],
  has: () => false,
  async routes(_, reader) {
    const [operators, ...daemons] = await Promise.all([
      reader.list<Workload>(OPERATORS),
      ...DAEMONS.map(async ({ source, placement }) =>
        Promise.all((await reader.list(source)).map((owner) => daemonRoutes(owner, placement, reader))),
      ),
    ]);
    const unowned = operators.map(kinded).filter((operator) => !hasOperator(operator));
    // The operator is first, because one that cannot be scheduled passes nothing on.
    return [...unowned.map((operator) => templateRoute(operator, DEPLOYMENTS)), ...daemons.flat(2)];
  },
};
