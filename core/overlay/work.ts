import type { Work } from "../steps/lifecycle.ts";
import { unpackNames } from "../steps/names.ts";
import type { Collection } from "../../kube/collections.ts";
import { type Intent, join, type Wants } from "./merge.ts";

// The inputs of an Overlay resource, and so a format that users have in their state.

export interface Source extends Collection {
  /** Narrows the collection to one object. */
  only?: string;
}

/** What is meant for some objects of one kind. An object may be in several groups. */
export type Group<What> = What & { kind: string; names: string };

export interface OverlaySpec {
  /** The last part of the claimant's name. */
  part: string;
  /** An overlay may be split in two, so that other steps can come between adding the new and lifting the stale. */
  phase: "add" | "lift" | "both";
  /** Where its entries may be, in the order of writing. */
  sources: Source[];
  groups: Record<string, Group<Wants>>;
}

export interface OverlayPending {
  objectsToWrite: number;
  chores: Group<Intent>[];
}

export type OverlayWork = Work<OverlaySpec, OverlayPending>;

/** For each object of a kind that some group names, all that the groups mean for it. */
export function intentsByName(groups: readonly Group<Intent>[], ofKind: string): Map<string, Intent> {
  const intents = new Map<string, Intent>();
  for (const { kind, names, ...intent } of groups) {
    if (kind !== ofKind) continue;
    for (const name of unpackNames(names)) {
      const earlier = intents.get(name);
      intents.set(name, earlier ? join(earlier, intent) : intent);
    }
  }
  return intents;
}

export function groupsOf({ spec, pending }: OverlayWork): Group<Intent>[] {
  return [...Object.values(spec.groups), ...(pending?.chores ?? [])];
}

export function inPhase(phase: OverlaySpec["phase"], intent: Intent): Intent {
  const { release, handOver, ...adding } = intent;
  return { add: adding, lift: { release, handOver }, both: intent }[phase];
}
