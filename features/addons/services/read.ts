import type { Claimed } from "../../../core/overlay/claimed.ts";
import type { Source } from "../../../core/overlay/plan.ts";
import { claimedSlots } from "../../../core/overlay/views.ts";
import { type KubeApi, unlessForbidden } from "../../../kube/api.ts";
import { DEPLOYMENTS, metadataOf, STATEFUL_SETS, within } from "../../../kube/collections.ts";
import { fullName, type KubeObject, nameOf, namespaceOf, type Workload } from "../../../kube/objects.ts";
import type { AddOnQuery } from "../add-on.ts";
import { type Found, foundIn, kinded, Reader } from "../reader.ts";
import { rowOf, type RunsConfig, spelled, wordOf } from "./names.ts";
import { fieldsIn, PART, type Row, type Service } from "./service.ts";
import { ROWS } from "./table.ts";

const WORKLOADS = [DEPLOYMENTS, STATEFUL_SETS];

interface Search {
  reader: Reader;
  words: readonly string[];
  claimed?: readonly Claimed[];
}

export async function serviceSources(api: KubeApi): Promise<Source[]> {
  return new Reader(api).served([...WORKLOADS, ...ROWS.map(({ source }) => source)]);
}

function hasBeenMoved(object: KubeObject): boolean {
  return claimedSlots(object, (claimant) => claimant.endsWith(`/${PART}`)).length > 0;
}

function workloadsIn(namespace: string, reader: Reader): Promise<Found<Workload>[]> {
  return reader.list<Workload>(...WORKLOADS.map((all) => within(namespace, all)));
}

async function readRow(row: Row, { reader, words, claimed }: Search): Promise<Service[]> {
  const { source, blank } = row;
  const isNamed = words.some((word) => rowOf(word) === row);
  const isClaimed = claimed?.some(({ kind, namespace }) => kind === source.kind && namespace === source.namespace);
  if (!isNamed && isClaimed === false) return [];
  // With no state to say where the stack has claims, berth looks wherever it may.
  const listing = isNamed || isClaimed ? reader.list(source) : unlessForbidden(reader.list(source));
  // The reader keeps the workloads for below.
  const [listed] = await Promise.all([listing, isNamed && workloadsIn(row.namespace, reader)]);
  const metadata = { name: source.only ?? "", namespace: source.namespace };
  const found =
    listed?.length === 0 && blank ? [{ ...foundIn(source, { metadata, data: blank }), isMissing: true }] : listed;

  const services = (found ?? [])
    .map((each) => ({ ...each, word: wordOf(row, nameOf(each.object)) }))
    .filter((each) => words.includes(each.word) || hasBeenMoved(each.object))
    .map(async (each) => {
      const all = (await workloadsIn(row.namespace, reader)).map(kinded);
      const workloads = all.filter((workload) => row.objectFor(nameOf(workload)) === nameOf(each.object));
      return { ...each, routes: await row.routes(workloads, each.object, reader) };
    });
  return Promise.all(services);
}

/** The namespaces in which the stack has moved a workload. With no state to say so, berth looks wherever it may. */
async function namespacesWithMoves({ reader, claimed }: Search): Promise<string[]> {
  if (claimed)
    return claimed.flatMap(({ kind, namespace = "" }) => (WORKLOADS.some((all) => all.kind === kind) ? namespace : []));
  const lists = WORKLOADS.map((all) => reader.api.list<KubeObject>(metadataOf(all), { keep: hasBeenMoved }));
  return (await unlessForbidden(Promise.all(lists)))?.flat().map(namespaceOf) ?? [];
}

async function readPlainWorkloads(search: Search): Promise<Service[]> {
  const named = new Set(search.words.filter((word) => !rowOf(word)));
  const namespaces = new Set([
    ...[...named].map((word) => word.replace(/\/.*/, "")),
    ...(await namespacesWithMoves(search)),
  ]);
  const found = (await Promise.all([...namespaces].map((each) => workloadsIn(each, search.reader)))).flat();
  return found
    .filter((each) => named.has(fullName(each.object)) || hasBeenMoved(each.object))
    .map((each) => ({
      ...each,
      word: fullName(each.object),
      routes: [{ ...fieldsIn("spec", "template", "spec"), workloads: [kinded(each)] }],
    }));
}

/** Reads the services that pools name, and those that the stack has moved before. It reads no other. */
export async function readServices(api: KubeApi, { config, claimed }: AddOnQuery<RunsConfig>): Promise<Service[]> {
  const search = { reader: new Reader(api), words: config.pools.flatMap(({ runs }) => runs.map(spelled)), claimed };
  return (await Promise.all([...ROWS.map((row) => readRow(row, search)), readPlainWorkloads(search)])).flat();
}
