import { cached } from "../../../base/cache.ts";
import { hasCode, unlessMissing } from "../../../base/errors.ts";
import { changesLabels, evictingTaintsOf, narrows } from "../../../core/guards/node-changes.ts";
import { read } from "../../../core/overlay/access.ts";
import { claimantOf, ownerOf } from "../../../core/overlay/claimant.ts";
import { merge, type Outcome as Merged } from "../../../core/overlay/merge.ts";
import type { KeeperTable } from "../../../features/keeper/contract/table.ts";
import { holdsDefault } from "../../../features/nodeservice/contract/defaults.ts";
import { POOLS_PART } from "../../../features/pools/contract/model.ts";
import { PODS } from "../../../kube/collections.ts";
import { MACHINE_CONFIG_POOLS, type SelectsNodes } from "../../../kube/machine-config-pools.ts";
import { nameOf, type Node, type Pod } from "../../../kube/objects.ts";
import { isAlive } from "../../../kube/pods.ts";
import type { Job, JobContext, Outcome } from "../job.ts";
import { listAll } from "../mirror.ts";
import { sharedRead } from "../shared-read.ts";
import { findEvicting, findRebooting } from "./harm.ts";
import { type Missing, missingOn } from "./missing.ts";
import { Newcomers } from "./newcomers.ts";
import { damagedLedger, dedicated, type Skip, SKIPS } from "./notices.ts";
import { findStranding } from "./stranding.ts";

const UNSERVED_FOR_MS = 5000;

const leftAlone = new WeakMap<KeeperTable, Set<string>>();

function merged(node: Node, table: KeeperTable, entries: Missing["entries"]): Merged<Node> {
  const set = Object.fromEntries([...entries].flatMap(([slot, value]) => (value === undefined ? [] : [[slot, value]])));
  const remove = [...entries.keys()].filter((slot) => entries.get(slot) === undefined);
  return merge(node, claimantOf(table, POOLS_PART), { set, remove }, holdsDefault);
}

/**
 * Reads the MachineConfigPools each time, because one that is made after the last `up` reboots a node all the same.
 * A cluster that does not even serve their kind is not asked again for some seconds.
 */
function configPoolReader(api: JobContext["api"]): () => Promise<SelectsNodes[] | undefined> {
  let unservedUntil = 0;
  return sharedRead(async () => {
    if (performance.now() < unservedUntil) return undefined;
    const pools = await unlessMissing(listAll<SelectsNodes>(api, MACHINE_CONFIG_POOLS));
    if (!pools) unservedUntil = performance.now() + UNSERVED_FOR_MS;
    return pools;
  });
}

/** Gives a node what it lacks of its pools' entries, under the claims that `up` would make. It never releases one. */
export function poolsJob({ api, nodes }: Pick<JobContext, "api" | "nodes">): Job {
  const readConfigPools = configPoolReader(api);
  const podsOn = async (node: Node): Promise<Pod[]> =>
    (await listAll<Pod>(api, PODS, { fieldSelector: `spec.nodeName=${nameOf(node)}` })).filter(isAlive);
  const newcomers = new Newcomers();

  /** One for each slot of the change that must not be written. */
  async function refusalsOf(change: Merged<Node>, { allow }: KeeperTable): Promise<Skip[]> {
    const mayStrand = narrows(change) && !newcomers.has(change.before);
    const [pods = [], configPools = []] = await Promise.all([
      mayStrand || evictingTaintsOf(change).length > 0 ? podsOn(change.before) : undefined,
      changesLabels(change) ? readConfigPools() : undefined,
    ]);
    const all = [
      ...change.conflicts.map(({ slot, claimants }) => SKIPS.conflict(slot, claimants.map(ownerOf))),
      ...findRebooting(change, configPools, allow.reboots),
      ...findEvicting(change, pods, allow.evictions),
      ...(mayStrand ? findStranding(change, pods, nodes, allow.stranding) : []),
    ];
    return [...new Map(all.map((skip) => [skip.slot, skip])).values()];
  }

  async function dedicate(node: Node, table: KeeperTable): Promise<Outcome> {
    const { pools, entries, skips } = missingOn(node, table);
    if (entries.size === 0) {
      newcomers.noteComplete(node);
      return { node, notices: skips };
    }

    const whole = merged(node, table, entries);
    const refused = await refusalsOf(whole, table);
    for (const { slot } of refused) entries.delete(slot);
    const done = entries.size > 0 ? [dedicated(table.owner, pools, [...entries.keys()])] : [];
    for (const { slot, isLeftToUp } of refused) if (isLeftToUp) entries.set(slot, read(node, slot));

    const { after } = refused.length > 0 ? merged(node, table, entries) : whole;
    const isPending = refused.some(({ reason, isLeftToUp }) => reason === "WouldEvict" && !isLeftToUp);
    return { node: after, notices: [...done, ...skips, ...refused], isPending };
  }

  return {
    rewrite: (node, table) =>
      table.keepsPools && !cached(leftAlone, table, () => new Set(table.leftAlone)).has(nameOf(node))
        ? dedicate(node, table).catch((error: unknown) => {
            if (!hasCode(error, "damagedRecord")) throw error;
            return { node, notices: [damagedLedger(error.message)] };
          })
        : { node },
  };
}
