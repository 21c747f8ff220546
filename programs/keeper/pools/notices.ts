import type { Slot } from "../../../base/slot.ts";
import { listNames } from "../../../base/text.ts";
import type { Notice } from "../job.ts";

// The words of the Events. They name slots and never values, because another stack's value may be a secret.

/** An entry that the keeper leaves out, and why. */
export interface Skip extends Notice {
  slot: Slot;
  /** The keeper claims the slot as it is. So it does not come back when a drain has emptied the node, and no hold waits. */
  isLeftToUp?: boolean;
}

const UP = "Run pulumi up, which checks the change before it applies it.";

function skip(slot: Slot, reason: string, why: string): Skip {
  return { slot, type: "Warning", reason, message: `The keeper did not change ${slot}, because ${why}` };
}

export const SKIPS = {
  privileged: (slot: Slot, pool: string) =>
    skip(
      slot,
      "PrivilegedLabel",
      `a kubelet could add its own node to pool ${pool}, and kubelets may not set this label. ` +
        "Run pulumi up. To avoid this, list the pool's nodes by name, or select them by a label that kubelets cannot set.",
    ),
  disagreement: (slot: Slot, first: string, second: string) =>
    skip(slot, "PoolsDisagree", `pools ${first} and ${second} set different values. Remove the node from one of them.`),
  conflict: (slot: Slot, owners: readonly string[]) =>
    skip(slot, "StacksDisagree", `stack ${listNames(owners)} manages it, with a different value.`),
  evicts: (slot: Slot, workloads: readonly string[], isLeftToUp: boolean) => {
    const later = isLeftToUp ? "" : " The keeper will add the taint once those pods are gone.";
    return {
      ...skip(slot, "WouldEvict", `it would evict pods of ${listNames(workloads, 5)}.${later} ${UP}`),
      isLeftToUp,
    };
  },
  strands: (slot: Slot, workloads: readonly string[]) => ({
    ...skip(
      slot,
      "WouldStrand",
      `pods of ${listNames(workloads, 5)} could lose access to their volumes, or have no node left to be scheduled on. ${UP}`,
    ),
    isLeftToUp: true,
  }),
  reboots: (slot: Slot) =>
    skip(slot, "WouldReboot", `it would move the node to another MachineConfigPool, which reboots it. ${UP}`),
};

export function dedicated(owner: string, pools: readonly string[], slots: readonly Slot[]): Notice {
  const message = `The keeper updated ${listNames(slots)} for pool ${listNames(pools)} of stack ${owner}.`;
  return { type: "Normal", reason: "PoolApplied", message };
}

export function damagedLedger(message: string): Notice {
  return { type: "Warning", reason: "LedgerDamaged", message };
}
