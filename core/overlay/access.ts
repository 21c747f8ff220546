import { isDeepStrictEqual } from "node:util";
import { parse, stringify } from "yaml";
import { messageOf, UserError } from "../../base/errors.ts";
import { isMap, type Json, type Path, valueAt, withValueAt } from "../../base/json.ts";
import type { KubeObject, Taint, Toleration } from "../../kube/objects.ts";
import { taintId, taintText, tolerationId, tolerationText } from "../../kube/taints.ts";
import { placeOf, type Slot, slotOf } from "./slot.ts";

// Reads and writes the value in a slot. A list holds taints if it has that name, and tolerations otherwise.

function holdsTaints(path: Path): boolean {
  return path.at(-1) === "taints";
}

/** A ConfigMap holds only text, so a list in one is YAML. */
export function isTextList(path: Path): boolean {
  return path[0] === "data";
}

export function itemId(path: Path, item: Json): string {
  return holdsTaints(path) ? taintId(item as Taint) : tolerationId(item as Toleration);
}

export function itemSlot(path: Path, item: Json): Slot {
  return slotOf(path, itemId(path, item));
}

/** The value as a person reads it. Two items that read the same are the same: defaults and timestamps do not count. */
export function valueText(slot: Slot, value: Json): string {
  const { path, item } = placeOf(slot);
  if (item !== undefined) return holdsTaints(path) ? taintText(value as Taint) : tolerationText(value as Toleration);
  return typeof value === "string" ? value : JSON.stringify(value);
}

export function isSame(slot: Slot, a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  if (a === undefined || b === undefined) return false;
  return placeOf(slot).item === undefined ? isDeepStrictEqual(a, b) : valueText(slot, a) === valueText(slot, b);
}

export function itemsAt(object: KubeObject, path: Path): readonly Json[] {
  const stored = valueAt(object, path) ?? [];
  if (typeof stored !== "string") return stored as Json[];
  try {
    // YAML 1.1, as Kubernetes' Go libraries read and write it.
    const items: unknown = parse(stored, { version: "1.1" }) ?? [];
    if (!Array.isArray(items) || !items.every(isMap)) throw new Error("it holds something else");
    return items;
  } catch (error) {
    const reason = messageOf(error).split("\n")[0] ?? "";
    throw new UserError(`${slotOf(path)} of ${object.metadata.name} is not a YAML list of tolerations: ${reason}`);
  }
}

/** Where the slot's item is in its list, or -1. */
export function indexOf(object: KubeObject, slot: Slot): number {
  const { path, item } = placeOf(slot);
  return itemsAt(object, path).findIndex((candidate) => itemId(path, candidate) === item);
}

export function read(object: KubeObject, slot: Slot): Json | undefined {
  const { path, item } = placeOf(slot);
  return item === undefined ? valueAt(object, path) : itemsAt(object, path)[indexOf(object, slot)];
}

/** A copy with that value in the slot. A new item goes at `position`, or else at the end. */
export function write<T extends KubeObject>(object: T, slot: Slot, value: Json | undefined, position?: number): T {
  const { path, item } = placeOf(slot);
  if (item === undefined) return withValueAt(object, path, value);

  const items = itemsAt(object, path);
  const index = indexOf(object, slot);
  const added = value === undefined ? [] : [value];
  const edited =
    index < 0 ? items.toSpliced(position ?? items.length, 0, ...added) : items.toSpliced(index, 1, ...added);
  return withValueAt(object, path, isTextList(path) ? stringify(edited, { version: "1.1" }) : edited);
}

/** What an operator written in Go leaves in a block that it reads and writes back. Nobody meant anything by it. */
const ROUND_TRIP_RESIDUE = new Map<string, Json>([
  ["imagePullPolicy", ""],
  ["resources", {}],
]);

/** Whether the map or list at `parent` holds nothing. */
export function isBlank(object: KubeObject, parent: Slot): boolean {
  const { path } = placeOf(parent);
  const value = valueAt(object, path);
  if (!isMap(value)) return itemsAt(object, path).length === 0;
  return Object.entries(value).every(
    ([key, field]) => path[0] === "spec" && isDeepStrictEqual(field, ROUND_TRIP_RESIDUE.get(key)),
  );
}
