import * as z from "zod/mini";
import { textCache } from "../../base/cache.ts";
import { UserError } from "../../base/errors.ts";
import { isMap, type Json, withValueAt } from "../../base/json.ts";
import type { KubeObject } from "../../kube/objects.ts";
import { itemId } from "../../kube/list-items.ts";
import { placeOf, type Slot } from "../../base/slot.ts";

export const LEDGER_ANNOTATION = "berth/ledger";
const FORMAT = 1;

/** What berth knows about one slot of one object. `before` and `wrote` are missing where the slot was empty. */
export interface Row {
  before?: Json;
  wrote?: Json;
  /** Where in its list a removed item stood, counting the other removed ones. */
  at?: number;
  /** For scaffolding: the parent whose mere presence switches off the default that this entry restates. */
  props?: Slot;
  /** `wrote` is a secret of some stack, so no report may show it. */
  secret?: true;
  /** The claimants. The entry goes with the last of them. */
  by: string[];
}

export interface Ledger {
  entries: Readonly<Record<Slot, Row>>;
  /** The maps and lists that berth made to hold its entries. */
  created: readonly Slot[];
  /** How the YAML in each key of a ConfigMap was written before berth edited it. */
  texts: Readonly<Record<Slot, string>>;
  /** Where Helm or the like applies the object, by field that berth has changed: see `Manifest.recordOf`. */
  applied?: Readonly<Record<Slot, readonly Slot[] | false>>;
}

const value = z.optional(z.custom<Json>((json) => json !== null));
const stored = z.object({
  format: z.literal(FORMAT),
  entries: z.record(
    z.string(),
    z.object({
      before: value,
      wrote: value,
      at: z.optional(z.int().check(z.nonnegative())),
      props: z.optional(z.string()),
      secret: z.optional(z.literal(true)),
      by: z.array(z.string()).check(z.minLength(1)),
    }),
  ),
  created: z.optional(z.array(z.string())),
  texts: z.optional(z.record(z.string(), z.string())),
  applied: z.optional(z.record(z.string(), z.union([z.array(z.string()), z.literal(false)]))),
});

/** A kubelet can write its Node's ledger. Without this, "restoring" one taint could set another. */
function keepsToItsSlot([slot, { before, wrote }]: [Slot, Row]): boolean {
  const { path, item } = placeOf(slot);
  const belongs = (json: Json): boolean =>
    item === undefined ? path[0] === "spec" || typeof json === "string" : isMap(json) && itemId(path, json) === item;
  return [before, wrote].every((json) => json === undefined || belongs(json));
}

function parseLedger(text: string, objectName: string): Ledger {
  const subject = `The ${LEDGER_ANNOTATION} annotation of ${objectName}`;
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    // Reported below, like any other damage.
  }
  if (isMap(json) && typeof json["format"] === "number" && json["format"] > FORMAT) {
    throw new UserError("damagedRecord", `${subject} has format ${json["format"]}, from a newer berth. Upgrade berth.`);
  }
  const { data } = stored.safeParse(json);
  if (!data || !Object.entries(data.entries).every(keepsToItsSlot)) {
    throw new UserError(
      "damagedRecord",
      `${subject} is damaged, so berth cannot tell what to restore there. ` +
        "Fix it or remove it. If you remove it, berth treats the object's current values as the originals.",
    );
  }
  return { entries: data.entries, created: data.created ?? [], texts: data.texts ?? {}, applied: data.applied };
}

const EMPTY: Ledger = { entries: {}, created: [], texts: {} };

// The nodes of a pool mostly carry the very same text.
const parsed = textCache<Ledger>();

export function hasLedger({ metadata }: KubeObject): boolean {
  return metadata.annotations?.[LEDGER_ANNOTATION] !== undefined;
}

export function readLedger({ metadata }: KubeObject): Ledger {
  const text = metadata.annotations?.[LEDGER_ANNOTATION];
  return text === undefined ? EMPTY : parsed(text, () => parseLedger(text, metadata.name));
}

/** The annotation goes with its last entry. */
export function withLedger<T extends KubeObject>(object: T, { entries, created, texts, applied = {} }: Ledger): T {
  const text = JSON.stringify({
    format: FORMAT,
    entries,
    ...(created.length > 0 && { created }),
    ...(Object.keys(texts).length > 0 && { texts }),
    ...(Object.keys(applied).length > 0 && { applied }),
  });
  const path = ["metadata", "annotations", LEDGER_ANNOTATION];
  return withValueAt(object, path, Object.keys(entries).length > 0 ? text : undefined);
}
