import type { Json, Path } from "../base/json.ts";
import { placeOf, type Slot, slotOf } from "../base/slot.ts";
import type { Taint, Toleration } from "./objects.ts";
import { taintId, taintText, tolerationId, tolerationText } from "./taints.ts";

// Kubernetes treats lists of taints and of tolerations as one value each. This gives their items an identity.

/** A list holds taints if it has that name, and tolerations otherwise. */
export function holdsTaints(list: Path): boolean {
  return list.at(-1) === "taints";
}

export function itemId(list: Path, item: Json): string {
  return holdsTaints(list) ? taintId(item as Taint) : tolerationId(item as Toleration);
}

export function itemSlot(list: Path, item: Json): Slot {
  return slotOf(list, itemId(list, item));
}

/** The value as a person reads it. Two items that read the same are the same: defaults and timestamps do not count. */
export function valueText(slot: Slot, value: Json): string {
  const { path, item } = placeOf(slot);
  if (item !== undefined) return holdsTaints(path) ? taintText(value as Taint) : tolerationText(value as Toleration);
  return typeof value === "string" ? value : JSON.stringify(value);
}
