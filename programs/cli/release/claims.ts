import { listSource } from "../../../core/overlay/apply.ts";
import { ownerOf } from "../../../core/overlay/claimant.ts";
import { readLedger } from "../../../core/overlay/ledger.ts";
import type { Listing } from "../../../core/overlay/plan.ts";
import { ADD_ONS } from "../../../features/addons/index.ts";
import type { KubeApi } from "../../../kube/api.ts";
import { NODES } from "../../../kube/collections.ts";
import { MACHINE_CONFIG_POOLS } from "../../../kube/machine-config-pools.ts";
import type { KubeObject } from "../../../kube/objects.ts";

/** Every object that can carry a ledger, by kind and namespace. It asks no state, since the stack may be gone. */
export async function readLedgerHolders(api: KubeApi): Promise<Listing[]> {
  const ofAddOns = await Promise.all(ADD_ONS.map((addOn) => addOn.sources(api)));
  const listings = [NODES, ...ofAddOns.flat(), MACHINE_CONFIG_POOLS].map(async (source) => {
    const byNamespace = Map.groupBy(await listSource(api, source), ({ metadata }) => metadata.namespace);
    return [...byNamespace].map(([namespace, objects]) => ({
      source: { ...source, ...(namespace && { namespace }) },
      objects,
    }));
  });
  return (await Promise.all(listings)).flat();
}

/** The stacks that have claims on some objects. */
export function ownersOf(objects: readonly KubeObject[]): string[] {
  const rows = objects.flatMap((object) => Object.values(readLedger(object).entries));
  return [...new Set(rows.flatMap(({ by }) => by.map(ownerOf)))].sort();
}
