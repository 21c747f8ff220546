import { slotOf } from "../../../base/slot.ts";
import type { KindedWorkload } from "../../../core/guards/forecast.ts";
import { hasLedger } from "../../../core/overlay/ledger.ts";
import { fullName, type KubeObject, namespaceOf } from "../../../kube/objects.ts";
import type { CustomAddOn } from "../custom-add-on.ts";
import { readOdfNamespaces } from "../odf/index.ts";
import { fromSettings } from "./custom.ts";
import { addOnOf } from "./names.ts";
import { type Found, keyOf, type Reader } from "../reader.ts";
import { ROOK } from "./rook.ts";
import { ROOK_CEPH } from "./rook-ceph.ts";
import { type Keepable, type Route, templateRoute } from "./route.ts";
import { hasOperator } from "../workloads.ts";

export interface NamedRoute extends Route {
  /** The word that keeps it. */
  addOn: string;
  /** Only an earlier config had it, so it can only lose what berth gave it. */
  isFormer?: boolean;
}

export interface Routes {
  routes: NamedRoute[];
  /** The DaemonSets that look like Rook's, and are ODF's. A pool's key `odf` is for them. */
  ofOdf: KindedWorkload[];
}

interface Search {
  /** All of the cluster's. */
  daemonSets: readonly KindedWorkload[];
  addOns: readonly Keepable[];
  named: ReadonlyMap<string, readonly KindedWorkload[]>;
  holders: readonly Found[];
  former: readonly CustomAddOn[];
}

const isRook = (addOn: string): boolean => addOn === ROOK.name || addOn === ROOK_CEPH.name;

/** Routes to one and the same list, as one. */
function merged(routes: readonly NamedRoute[]): NamedRoute[] {
  return [...Map.groupBy(routes, (route) => `${keyOf(route)} ${slotOf(route.list)}`).values()].flatMap((same) =>
    same.slice(0, 1).map((first) => ({ ...first, workloads: [...new Set(same.flatMap((each) => each.workloads))] })),
  );
}

/** Every list that a named DaemonSet reads, and every one that berth may have written to. */
export async function findRoutes(
  { daemonSets, addOns, named, holders, former }: Search,
  reader: Reader,
): Promise<Routes> {
  const concerned = new Set([...[...named.values()].flat(), ...daemonSets.filter(hasLedger)]);
  const byAddOn = Map.groupBy(daemonSets, (daemonSet) => addOnOf(daemonSet, addOns));
  const needed = addOns.filter(
    (addOn) =>
      named.has(addOn.name) ||
      byAddOn.get(addOn)?.some((daemonSet) => concerned.has(daemonSet)) ||
      addOn.sources.some(({ kind }) => holders.some(({ source }) => source.kind === kind)),
  );

  async function routesOf(addOn: Keepable, own: readonly KindedWorkload[], isFormer = false): Promise<NamedRoute[]> {
    return (await addOn.routes(own, reader)).map((route) => ({ ...route, addOn: addOn.name, isFormer }));
  }
  const [odfNamespaces, found, past] = await Promise.all([
    needed.some(({ name }) => isRook(name)) ? readOdfNamespaces(reader.api) : ([] as string[]),
    Promise.all(needed.map((addOn) => routesOf(addOn, byAddOn.get(addOn) ?? []))),
    Promise.all(former.map(fromSettings).map((addOn) => routesOf(addOn, daemonSets.filter(addOn.has), true))),
  ]);
  const isOdfs = (object: KubeObject): boolean => odfNamespaces.includes(namespaceOf(object));
  const current = found.flat().filter(({ addOn, object }) => !isRook(addOn) || !isOdfs(object));
  const plain = (byAddOn.get(undefined) ?? [])
    .filter((daemonSet) => concerned.has(daemonSet) && !hasOperator(daemonSet))
    .map((daemonSet) => ({ ...templateRoute(daemonSet), addOn: fullName(daemonSet) }));
  return {
    routes: merged([...current, ...plain, ...past.flat()]),
    ofOdf: byAddOn.get(ROOK)?.filter(isOdfs) ?? [],
  };
}
