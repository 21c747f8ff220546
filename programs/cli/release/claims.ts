import { unpackNames } from "../../../base/packed-names.ts";
import { listSource } from "../../../core/overlay/apply.ts";
import { ownerOf } from "../../../core/overlay/claimant.ts";
import { readLedger } from "../../../core/overlay/ledger.ts";
import type { Listing, Source } from "../../../core/overlay/plan.ts";
import type { Checks } from "../../../core/steps/checks.ts";
import { ADD_ON_ROLES, ADD_ONS } from "../../../features/addons/index.ts";
import type { KubeApi } from "../../../kube/api.ts";
import { groupOf, NODES } from "../../../kube/collections.ts";
import { MACHINE_CONFIG_POOLS } from "../../../kube/machine-config-pools.ts";
import { fullName, type KubeObject } from "../../../kube/objects.ts";
import { needing } from "../../../kube/permissions.ts";
import type { Inventory } from "../../../planner/inventory.ts";

function isClaimed({ kind, only }: Source, part: string, inventories: readonly Inventory[]): boolean {
  return inventories
    .flatMap(({ claims }) => claims)
    .some((each) => each.part === part && each.kind === kind && (!only || unpackNames(each.names).includes(only)));
}

function byNamespace(source: Source, all: readonly KubeObject[]): Listing[] {
  return [...Map.groupBy(all, ({ metadata }) => metadata.namespace)].map(([namespace, objects]) => ({
    source: { ...source, ...(namespace && { namespace }) },
    objects,
  }));
}

/** Several add-ons may look at one object. */
function eachOnce(listings: readonly Listing[]): Listing[] {
  const seen = new Set<string>();
  return listings.map(({ source, objects }) => {
    const keyOf = (object: KubeObject): string => `${groupOf(source)} ${source.kind} ${fullName(object)}`;
    const unseen = objects.filter((object) => !seen.has(keyOf(object)));
    for (const object of unseen) seen.add(keyOf(object));
    return { source, objects: unseen };
  });
}

/**
 * Every object that can carry a ledger, by kind and namespace. The stack may be gone, so it looks beyond what state
 * lists, as far as the identity may. Only state knows the stack's own add-ons.
 */
export async function readLedgerHolders(
  api: KubeApi,
  inventories: readonly Inventory[],
  checks: Checks,
): Promise<Listing[]> {
  const read = async (source: Source): Promise<Listing[]> => byNamespace(source, await listSource(api, source));
  const customs = inventories.flatMap(({ addOns = [] }) => addOns);
  const ofAddOns = ADD_ONS.map(async (addOn) => {
    const listings = (await addOn.sources(api, customs)).map(async (source) =>
      isClaimed(source, addOn.part, inventories)
        ? needing(ADD_ON_ROLES, read(source))
        : ((await checks.optional(
            `the search for ${source.resource} that berth has changed`,
            read(source),
            ADD_ON_ROLES,
          )) ?? []),
    );
    return (await Promise.all(listings)).flat();
  });
  return eachOnce((await Promise.all([read(NODES), ...ofAddOns, read(MACHINE_CONFIG_POOLS)])).flat());
}

/** The stacks that have claims on some objects. */
export function ownersOf(objects: readonly KubeObject[]): string[] {
  const rows = objects.flatMap((object) => Object.values(readLedger(object).entries));
  return [...new Set(rows.flatMap(({ by }) => by.map(ownerOf)))].sort();
}
