import { isDeepStrictEqual } from "node:util";
import type { StackContext } from "../../core/steps/stack-context.ts";
import type { KubeObject, Labels } from "../../kube/objects.ts";
import { claimantOf, only } from "../../core/overlay/claimant.ts";
import { readLedger } from "../../core/overlay/ledger.ts";
import type { Entries } from "../../core/overlay/merge.ts";
import { slotOf } from "../../base/slot.ts";
import { claimedSlots } from "../../core/overlay/views.ts";
import { FIELDS, SIGNAL_OF, type Signals } from "./contract/signals.ts";
import { mistakeIn } from "./spelling.ts";

// Which thresholds a host or a MachineConfigPool should have is written on its object, one annotation for each.
// They are overlay entries. So the ledger says who wants them, whatever becomes of a stack's state.

export const THRESHOLDS_PART = "eviction";

const keyOf = (signal: string): string => `berth/eviction.${signal}`;

/** On a MachineConfigPool, for berth's KubeletConfig to select it by, and on that KubeletConfig. */
export const POOL_LABEL = "berth/machine-config-pool";

export function entriesFor(signals: Signals, labels: Labels = {}): Entries {
  return Object.fromEntries([
    ...Object.entries(signals).map(([key, value]) => [slotOf(["metadata", "annotations", keyOf(key)]), value] as const),
    ...Object.entries(labels).map(([key, value]) => [slotOf(["metadata", "labels", key]), value] as const),
  ]);
}

export function isClaimedBy(stack: StackContext, object: KubeObject): boolean {
  return claimedSlots(object, only(claimantOf(stack, THRESHOLDS_PART))).length > 0;
}

/** What all stacks together want of an object. Anyone can annotate, so only sound values count. */
export function signalsOn(object: KubeObject): Signals {
  return Object.fromEntries(
    FIELDS.flatMap((field) => {
      const key = keyOf(SIGNAL_OF[field]);
      const wrote = readLedger(object).entries[slotOf(["metadata", "annotations", key])]?.wrote;
      const value = typeof wrote === "string" ? wrote : object.metadata.annotations?.[key];
      return value === undefined || mistakeIn(field, value) ? [] : [[SIGNAL_OF[field], value]];
    }),
  );
}

/** Whether a write leaves an object's thresholds as they are, and only adds or drops a claimant beside others. */
export function changesClaimsOnly({ before, after }: { before: KubeObject; after: KubeObject }): boolean {
  const hasNoNewEntry = Object.keys(readLedger(after).entries).every((slot) => slot in readLedger(before).entries);
  return hasNoNewEntry && isDeepStrictEqual(signalsOn(before), signalsOn(after));
}
