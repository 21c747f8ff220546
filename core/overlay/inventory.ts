import type { Json } from "../../base/json.ts";
import { packNames, unpackNames } from "../../base/packed-names.ts";
import type { Slot } from "../../base/slot.ts";
import { NODES } from "../../kube/collections.ts";
import { nameOf } from "../../kube/objects.ts";
import type { Finding } from "../report/finding.ts";
import type { Subject } from "../report/subject.ts";
import { isSame, read } from "./access.ts";
import { componentOf, ofStack, only, ownerOf } from "./claimant.ts";
import { about, type OverlayCode } from "./findings.ts";
import { readLedger } from "./ledger.ts";
import type { OverlayPlan, PlannedObject } from "./plan.ts";
import { claimedSlots } from "./views.ts";

// Whoever can annotate an object can write its ledger, or prune it. So Pulumi's state keeps a list of the claims too,
// made before the first write. The ledger says how to undo an entry, and this list says that it is berth's to undo.

/** The claims that one part has on each of some objects. Users have this in their state. */
export interface Claimed {
  part: string;
  kind: string;
  namespace?: string;
  /** Packed. */
  names: string;
  slots: Slot[];
  /** The values that berth put in place of something else. `null` is for a slot that it emptied. */
  wrote: Record<Slot, Json>;
}

/** An entry that berth wrote, that is still in place, and that the ledger no longer has. */
export interface LostEntry {
  object: PlannedObject;
  slot: Slot;
  value: Json;
}

function claimsOn(planned: PlannedObject, claimant: string): Pick<Claimed, "slots" | "wrote"> {
  const { before, after, intent, edits } = planned;
  const [had, has] = [claimedSlots(before, only(claimant)), claimedSlots(after, only(claimant))];
  const wrote = has.flatMap((slot) => {
    const row = readLedger(after).entries[slot];
    const isWritten = had.includes(slot) || edits.some((edit) => edit.slot === slot && edit.cause !== "adopted");
    return isWritten && !isSame(slot, row?.before, row?.wrote) ? [[slot, row?.wrote ?? null] as const] : [];
  });
  return {
    slots: [...new Set([...had, ...has, ...Object.keys(intent.adopt ?? {})])].sort(),
    wrote: Object.fromEntries(wrote),
  };
}

/** The claims before, during and after a run. Those of a kind that it did not read are carried over from `previous`. */
export function claimsOf(overlays: readonly OverlayPlan[], previous: readonly Claimed[]): Claimed[] {
  const planned = overlays.flatMap(({ part, claimant, objects }) => {
    const alike = Map.groupBy(objects, (object) => {
      const { kind, namespace } = object.source;
      return JSON.stringify({ part, kind, namespace, ...claimsOn(object, claimant) });
    });
    return [...alike].map(([shared, same]) => ({
      ...(JSON.parse(shared) as Claimed),
      names: packNames(same.map(({ before }) => nameOf(before))),
    }));
  });
  const wasRead = ({ part, kind }: Claimed): boolean =>
    overlays.some((overlay) => overlay.part === part && overlay.sources.some((source) => source.kind === kind));
  return [...planned.filter(({ slots }) => slots.length > 0), ...previous.filter((claimed) => !wasRead(claimed))];
}

function entriesIn(claims: readonly Claimed[]): Set<string> {
  const entries = claims.flatMap(({ part, kind, names, slots, wrote }) => {
    const keys = [...slots, ...Object.entries(wrote).map((entry) => JSON.stringify(entry))];
    return unpackNames(names).flatMap((name) => keys.map((key) => `${part} ${kind} ${name} ${key}`));
  });
  return new Set(entries);
}

/** Whether `listed` tells all that `claims` do. */
export function listsAll(listed: readonly Claimed[], claims: readonly Claimed[]): boolean {
  return JSON.stringify(listed) === JSON.stringify(claims) || entriesIn(claims).isSubsetOf(entriesIn(listed));
}

function lookUp(known: readonly Claimed[], part: string): (object: PlannedObject) => Claimed[] {
  const index = new Map<string, Claimed[]>();
  for (const claimed of known.filter((each) => each.part === part)) {
    for (const key of unpackNames(claimed.names).map((name) => `${claimed.kind} ${name}`)) {
      index.set(key, [...(index.get(key) ?? []), claimed]);
    }
  }
  return ({ source, before }) => index.get(`${source.kind} ${nameOf(before)}`) ?? [];
}

function entrySubject({ source, before }: PlannedObject, slot: Slot): Subject {
  return { type: "entry", kind: source.kind, name: nameOf(before), slot };
}

/**
 * The entries that a plan would let go of although the state does not list them. Where the state has no list for this
 * part, only those count that would put a value on a Node, because a kubelet can write its own Node's ledger.
 */
export function findLeftovers(
  overlay: OverlayPlan,
  known: readonly Claimed[],
  isListed: boolean,
): Finding<OverlayCode>[] {
  const knownOn = lookUp(known, overlay.part);
  const subjects = overlay.objects.flatMap((object) => {
    const { source, before, intent } = object;
    const putsValueOnNode = (slot: Slot): boolean =>
      source.kind === NODES.kind && readLedger(before).entries[slot]?.before !== undefined;
    return [...(intent.release ?? []), ...(intent.handOver ?? [])]
      .filter((slot) => intent.adopt?.[slot] === undefined && (isListed || putsValueOnNode(slot)))
      .filter((slot) => !knownOn(object).some(({ slots }) => slots.includes(slot)))
      .map((slot) => entrySubject(object, slot));
  });
  return about(subjects, "leftovers", { owner: ownerOf(overlay.claimant) });
}

export function findLostEntries({ part, objects }: OverlayPlan, known: readonly Claimed[]): LostEntry[] {
  const knownOn = lookUp(known, part);
  return objects.flatMap((object) =>
    knownOn(object)
      .flatMap(({ wrote }) => Object.entries(wrote))
      .filter(([slot]) => readLedger(object.before).entries[slot] === undefined)
      .filter(([slot, value]) => isSame(slot, read(object.before, slot), value ?? undefined))
      .map(([slot, value]) => ({ object, slot, value })),
  );
}

export function reportLostEntries(lost: readonly LostEntry[]): Finding<OverlayCode>[] {
  return about(
    lost.map(({ object, slot }) => entrySubject(object, slot)),
    "ledgerLost",
  );
}

/**
 * For a new component: the entries that only a component of its stack has which the program no longer declares, as
 * after a rename. Pulumi deletes that one last, so undoing them would be neither previewed nor checked beforehand.
 */
export function findPredecessorsEntries(overlay: OverlayPlan, declared: readonly string[]): Finding<OverlayCode>[] {
  const { part, claimant, objects } = overlay;
  const isPredecessor = (other: string): boolean =>
    ofStack(ownerOf(claimant))(other) && other.endsWith(`/${part}`) && !declared.includes(componentOf(other));
  return objects.flatMap((object) =>
    Object.entries(readLedger(object.after).entries)
      .filter(([, { by }]) => !by.includes(claimant))
      .flatMap(([slot, { by }]) =>
        by
          .filter(isPredecessor)
          .flatMap((other) =>
            about([entrySubject(object, slot)], "predecessorsEntries", { component: componentOf(other) }),
          ),
      ),
  );
}
