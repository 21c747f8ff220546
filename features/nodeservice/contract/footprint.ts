import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { UserError } from "../../../base/errors.ts";
import { valueAt, withValueAt } from "../../../base/json.ts";
import { matcherOf } from "../../../kube/node-match.ts";
import type { Labels, Node } from "../../../kube/objects.ts";
import { isUninitialized } from "../../../kube/taints.ts";
import { ofStack } from "../../../core/overlay/claimant.ts";
import { type Defaults, DEFAULTS_ANNOTATION, FILLED, readDefaults } from "./defaults.ts";
import { readLedger } from "../../../core/overlay/ledger.ts";
import { slotOf } from "../../../base/slot.ts";
import { labelsWithout } from "../../../core/overlay/views.ts";
import { CLAIMS, DEFAULTS, FORMER_TOPOLOGY, PHYSICAL_ID, RACK, RESULTS, SHARED_DISKS, TOPOLOGY } from "./keys.ts";
import { type PoolTable, type Section, SECTIONS, type TablePool, wishesFor } from "./pool-table.ts";
import { jsonAnnotation } from "./published.ts";

// What the nodeservice fills in on a Node, and how all that it wrote comes off again. Each function here gives back
// the very node that it was given if there is nothing to change.

/** All that the keeper writes for the nodeservice. Of the results, it only takes back what an agent has listed. */
export const KEEPER_KEYS: Record<Section, readonly string[]> = {
  labels: FILLED.labels,
  annotations: [
    ...FILLED.annotations,
    ...[DEFAULTS_ANNOTATION, FORMER_TOPOLOGY, CLAIMS, SHARED_DISKS],
    ...[RESULTS.hdds, RESULTS.sdds, RESULTS.ssds, RESULTS.nvmes, RESULTS.allDisks, RESULTS.scan],
    ...[RESULTS.progress, RESULTS.status],
  ],
};

/** All that an agent may write. */
export const AGENT_KEYS: Record<Section, readonly string[]> = { labels: [], annotations: Object.values(RESULTS) };

export function withValues<T extends Node>(node: T, section: Section, values: Record<string, string | undefined>): T {
  return Object.entries(values).reduce((result, [key, value]) => {
    const path = ["metadata", section, key];
    return valueAt(result, path) === value ? result : withValueAt(result, path, value);
  }, node);
}

function absent(keys: readonly string[]): Record<string, undefined> {
  return Object.fromEntries(keys.map((key) => [key, undefined]));
}

function isInLedger(node: Node, section: Section, key: string): boolean {
  return Object.hasOwn(readLedger(node).entries, slotOf(["metadata", section, key]));
}

function withoutFilled(node: Node): Node {
  const filled = readDefaults(node);
  const ownKeys = (section: Section): string[] =>
    Object.keys(filled[section]).filter((key) => !isInLedger(node, section, key));
  const bare = SECTIONS.reduce((result, section) => withValues(result, section, absent(ownKeys(section))), node);
  const former = node.metadata.annotations?.[FORMER_TOPOLOGY];
  return withValues(bare, "annotations", {
    [TOPOLOGY]: bare.metadata.annotations?.[TOPOLOGY] ?? former,
    [FORMER_TOPOLOGY]: undefined,
  });
}

/** Cloned machines share a machine ID and cheap boards a UUID, so both go in. */
function physicalId({ metadata, status }: Node): string {
  const identity = [status?.nodeInfo?.systemUUID, status?.nodeInfo?.machineID].filter(Boolean).join("/");
  const digest = createHash("sha256").update(identity.toLowerCase() || metadata.name);
  return digest.digest("hex").slice(0, 16);
}

export interface Filling {
  node: Node;
  /** What could not be filled in, and why. */
  problems: string[];
}

/** Selectors see the node without the stack's own labels, the defaults among them. */
export function poolsOf({ owner, pools }: PoolTable, node: Node): TablePool[] {
  const labels = labelsWithout(withoutFilled(node), ofStack(owner));
  return pools.filter(({ match }) => matcherOf(match)(node.metadata.name, labels));
}

function fill(node: Node, table: PoolTable): Filling {
  const bare = withoutFilled(node);
  const pools = poolsOf(table, node);
  const [previous, recorded] = [readDefaults(node), jsonAnnotation(node, DEFAULTS_ANNOTATION)];
  const problems: string[] = [];

  function valueFor(section: Section, key: string, byDefault: string): string | undefined {
    // The record stays as it is, so that a pool which takes a key over costs no second write.
    if (isInLedger(node, section, key)) return textOrNothing(valueAt(recorded, [section, key]));
    if (bare.metadata[section]?.[key] !== undefined) return undefined;
    const [wish = byDefault, ...others] = new Set(wishesFor(pools, section, key, node));
    if (others.length === 0) return wish ?? undefined;
    problems.push(`its pools disagree on ${key}`);
    return previous[section][key];
  }
  function valuesFor(section: Section, defaults: Labels): Record<string, string> {
    const values = Object.entries(defaults).map(([key, byDefault]) => [key, valueFor(section, key, byDefault)]);
    return Object.fromEntries(values.filter(([, value]) => value !== undefined)) as Record<string, string>;
  }
  const record = {
    labels: valuesFor("labels", DEFAULTS.labels),
    annotations: valuesFor("annotations", {
      ...DEFAULTS.annotations,
      [PHYSICAL_ID]: previous.annotations[PHYSICAL_ID] ?? physicalId(node),
    }),
  };
  const unclaimed = (section: Section): Labels =>
    Object.fromEntries(Object.entries(record[section]).filter(([key]) => !isInLedger(node, section, key)));
  const filled = SECTIONS.reduce((result, section) => withValues(result, section, unclaimed(section)), bare);

  const after = withTopology(filled, record);
  return { node: isDeepStrictEqual(after.metadata, node.metadata) ? node : after, problems };
}

function textOrNothing(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

/** Makes the topology follow the rack, keeps the one that it replaces, and writes the record. */
function withTopology(node: Node, record: Defaults): Node {
  const { [RACK]: rack = DEFAULTS.annotations[RACK], [TOPOLOGY]: found } = node.metadata.annotations ?? {};
  const topology = `/${rack}/${node.metadata.name}`;
  const isOwn = found !== topology;
  const annotations = isOwn ? { ...record.annotations, [TOPOLOGY]: topology } : record.annotations;
  return withValues(node, "annotations", {
    [TOPOLOGY]: topology,
    [FORMER_TOPOLOGY]: isOwn ? found : undefined,
    [DEFAULTS_ANNOTATION]: JSON.stringify({ labels: record.labels, annotations }),
  });
}

/** Fills in what is missing, from the pools or else the defaults. What it filled in before follows the pools. */
export function withDefaults(node: Node, table: PoolTable): Filling {
  if (isUninitialized(node)) return { node, problems: [] };
  try {
    return fill(node, table);
  } catch (error) {
    // A damaged ledger must not keep the disk lists from being corrected.
    if (!(error instanceof UserError)) throw error;
    return { node, problems: [error.message] };
  }
}

/** The node as it would be had the nodeservice never run. The pools' own entries stay, for the pools to restore. */
export function withoutFootprint(node: Node): Node {
  const annotations = node.metadata.annotations ?? {};
  // Where no agent has reported, any lists are somebody else's.
  const hasReported = [RESULTS.scan, RESULTS.reasons].some((key) => key in annotations);
  const own = [CLAIMS, SHARED_DISKS, DEFAULTS_ANNOTATION, ...(hasReported ? Object.values(RESULTS) : [])];
  return withValues(withoutFilled(node), "annotations", absent(own));
}

/** Makes the filled-in values the node's own. The record is emptied, because the keeper brings back one that is gone. */
export function withEmptyRecord<T extends Node>(node: T): T {
  const empty: Defaults = { labels: {}, annotations: {} };
  return withValues(node, "annotations", {
    [DEFAULTS_ANNOTATION]: JSON.stringify(empty),
    [FORMER_TOPOLOGY]: undefined,
  });
}
