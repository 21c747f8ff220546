import type { KindedWorkload } from "../../../core/guards/forecast.ts";
import type { Claimed } from "../../../core/overlay/claimed.ts";
import { hasLedger } from "../../../core/overlay/ledger.ts";
import type { Source } from "../../../core/overlay/plan.ts";
import { Checks } from "../../../core/steps/checks.ts";
import { findPlugins, registersPlugin } from "../../../core/storage/index.ts";
import { type KubeApi, unlessForbidden } from "../../../kube/api.ts";
import { CSI_DRIVERS, CSI_NODES, DAEMON_SETS } from "../../../kube/collections.ts";
import { byName, type CsiNode, nameOf, type Workload } from "../../../kube/objects.ts";
import type { AddOnQuery } from "../add-on.ts";
import type { CustomAddOn } from "../custom-add-on.ts";
import { findObjectOf } from "./custom.ts";
import { addOnsWith, type KeepConfig, names, STORAGE } from "./names.ts";
import { type Found, kinded, Reader } from "../reader.ts";
import type { Keepable } from "./route.ts";
import { findRoutes, type Routes } from "./routes.ts";
import { KNOWN_ADD_ONS } from "./table.ts";

export interface KeptSnapshot extends Routes {
  /** By word of `keep`, the DaemonSets that it stands for. */
  named: ReadonlyMap<string, KindedWorkload[]>;
  /** The objects that have a ledger, of the kinds that the stack may have claims on. */
  holders: Found[];
}

const NOTHING: KeptSnapshot = { routes: [], ofOdf: [], named: new Map(), holders: [] };
const KNOWN_SOURCES = [DAEMON_SETS, ...KNOWN_ADD_ONS.flatMap(({ sources }) => sources)];

async function findObjectsOf(customs: readonly CustomAddOn[], reader: Reader): Promise<Found[]> {
  return (await Promise.all(customs.map((custom) => findObjectOf(custom, reader)))).flat();
}

export async function keptSources(api: KubeApi, customs: readonly CustomAddOn[] = []): Promise<Source[]> {
  const reader = new Reader(api);
  return [
    ...(await reader.served(KNOWN_SOURCES)),
    ...(await findObjectsOf(customs, reader)).map(({ source }) => source),
  ];
}

/** With no state to say where the stack has claims, berth looks wherever it may. */
async function readKnownKinds(reader: Reader, claimed: readonly Claimed[] | undefined): Promise<Found[]> {
  const sources = KNOWN_SOURCES.filter(({ kind }) => claimed?.some((each) => each.kind === kind) ?? true);
  const lists = (await reader.served(sources)).map(async (source) =>
    claimed ? reader.list(source) : ((await unlessForbidden(reader.list(source))) ?? []),
  );
  return (await Promise.all(lists)).flat();
}

/** CSINodes are as many as nodes, so they are read only if the CSIDrivers leave a plugin unexplained. */
async function findPluginsAmong(
  daemonSets: readonly Workload[],
  csiDrivers: string[],
  { api, checks }: Reader,
): Promise<Set<Workload>> {
  function pluginsGiven(csiNodes: readonly CsiNode[]): Set<Workload> {
    const plugins = findPlugins({ daemonSets, csiDrivers }, { csiNodes: byName(csiNodes), claims: new Map() });
    return new Set([...plugins.values()].flat().map(({ daemonSet }) => daemonSet));
  }
  const plugins = pluginsGiven([]);
  const isAll = daemonSets.every((each) => plugins.has(each) || !registersPlugin(each.spec.template.spec));
  return isAll ? plugins : pluginsGiven(await checks.listOnce<CsiNode>(api, CSI_NODES));
}

async function readDaemonSets(
  words: readonly string[],
  addOns: readonly Keepable[],
  reader: Reader,
): Promise<{ daemonSets: KindedWorkload[]; named: KeptSnapshot["named"] }> {
  const [found, drivers] = await Promise.all([
    reader.list<Workload>(DAEMON_SETS),
    words.includes(STORAGE) ? reader.checks.listOnce(reader.api, CSI_DRIVERS) : undefined,
  ]);
  const daemonSets = found.map(kinded);
  const plugins = drivers ? await findPluginsAmong(daemonSets, drivers.map(nameOf), reader) : new Set();
  const namedBy = (word: string): KindedWorkload[] =>
    daemonSets.filter((daemonSet) => names(word, daemonSet, addOns, (each) => plugins.has(each)));
  return { daemonSets, named: new Map(words.map((word) => [word, namedBy(word)])) };
}

/** Reads the add-ons that are kept, and those that the stack has written to before. It reads no other. */
export async function readKept(
  api: KubeApi,
  query: AddOnQuery<KeepConfig>,
  checks = new Checks(),
): Promise<KeptSnapshot> {
  const { config, claimed, formerAddOns } = query;
  const words = [...new Set(config.pools.flatMap(({ keep }) => keep))];
  if (words.length === 0 && claimed?.length === 0) return NOTHING;

  const [reader, addOns] = [new Reader(api, checks), addOnsWith(config.addons)];
  const former = claimed ? formerAddOns : config.addons;
  const [known, own, kept] = await Promise.all([
    readKnownKinds(reader, claimed),
    findObjectsOf(former, reader),
    words.length > 0 ? readDaemonSets(words, addOns, reader) : undefined,
  ]);
  const holders = [...known, ...own].filter(({ object }) => hasLedger(object));
  if (!kept && holders.length === 0) return NOTHING;

  const { daemonSets, named } = kept ?? (await readDaemonSets(words, addOns, reader));
  return { ...(await findRoutes({ daemonSets, addOns, named, holders, former }, reader)), named, holders };
}
