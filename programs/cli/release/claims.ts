import { MACHINE_CONFIG_POOLS } from "../../../core/guards/machine-config-pools.ts";
import { CSI_GROUP, ROOK_CONFIG, STORAGE_CLUSTERS, SUBSCRIPTIONS } from "../../../features/addons/odf/objects.ts";
import type { KubeApi } from "../../../kube/api.ts";
import { type Collection, CONFIG_MAPS, NODES } from "../../../kube/collections.ts";
import type { KubeObject } from "../../../kube/objects.ts";
import { ownerOf } from "../../../core/overlay/claimant.ts";
import { readLedger } from "../../../core/overlay/ledger.ts";
import { listSource } from "../../../core/overlay/lifecycle.ts";

export interface Holding {
  collection: Collection;
  objects: KubeObject[];
}

/** Every object that can carry a ledger. It asks no state, since the stack may be gone, and so may half of ODF. */
export async function readHoldings(api: KubeApi): Promise<Holding[]> {
  const drivers = (await api.versionsOf(CSI_GROUP)).slice(0, 1).map((apiVersion) => ({ apiVersion, kind: "Driver" }));
  const odf = [SUBSCRIPTIONS, { ...CONFIG_MAPS, only: ROOK_CONFIG }, ...drivers, STORAGE_CLUSTERS];
  const listings = [NODES, ...odf, MACHINE_CONFIG_POOLS].map(async (source) => {
    const byNamespace = Map.groupBy(await listSource(api, source), ({ metadata }) => metadata.namespace);
    const { apiVersion, kind } = source;
    return [...byNamespace].map(([namespace, objects]) => ({
      collection: { apiVersion, kind, ...(namespace && { namespace }) },
      objects,
    }));
  });
  return (await Promise.all(listings)).flat();
}

export function ownersOf(object: KubeObject): string[] {
  return Object.values(readLedger(object).entries).flatMap(({ by }) => by.map(ownerOf));
}
