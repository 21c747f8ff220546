import type { KubeObject } from "../kube/objects.ts";
import type { Whose } from "./claimant.ts";
import { Draft } from "./draft.ts";
import { readLedger } from "./ledger.ts";
import type { Slot } from "./slot.ts";

export function claimedSlots(object: KubeObject, whose: Whose): Slot[] {
  return Object.entries(readLedger(object).entries).flatMap(([slot, { by }]) => (by.some(whose) ? slot : []));
}

/** The object as it would be if those claimants were gone. */
export function withoutClaims<T extends KubeObject>(object: T, whose: Whose): T {
  const slots = claimedSlots(object, whose);
  if (slots.length === 0) return object;
  const draft = new Draft(object);
  draft.release(whose, slots);
  return draft.finish();
}

/** The object with every value as it is, but those claimants gone from its ledger. */
export function disowned<T extends KubeObject>(object: T, whose: Whose): T {
  const draft = new Draft(object);
  draft.disown(whose, claimedSlots(object, whose));
  return draft.finish();
}
