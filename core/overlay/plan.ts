import { packNames } from "../steps/names.ts";
import type { StackContext } from "../steps/stack-context.ts";
import { type KubeObject, nameOf } from "../../kube/objects.ts";
import { claimantOf } from "./claimant.ts";
import { type OneOffEdits, merge, type Outcome, wantedSlots, type Wants } from "./merge.ts";
import type { Slot } from "./slot.ts";
import { claimedSlots } from "./views.ts";
import { type Group, inPhase, intentsByName, type OverlaySpec, type OverlayWork, type Source } from "./work.ts";

export interface OverlayRequest<T extends KubeObject> {
  part: string;
  /** Every object that may carry the claimant's entries, whether or not it is still meant to. */
  live: { source: Source; objects: readonly T[] }[];
  groups: Record<string, Group<Wants>>;
  /** Given the slots that the claimant holds on an object and no longer wants. By default they are released. */
  choresFor?: (object: T, stale: Slot[], kind: string) => OneOffEdits;
}

export interface PlannedObject<T> extends Outcome<T> {
  kind: string;
  chores: OneOffEdits;
  /** The phases that have to write it. */
  writes: Record<OverlaySpec["phase"], boolean>;
}

export interface OverlayPlan<T> {
  sources: Source[];
  objects: PlannedObject<T>[];
  work: (phase: OverlaySpec["phase"]) => OverlayWork;
}

function withoutEmptyParts(chores: OneOffEdits): OneOffEdits {
  return Object.fromEntries(
    Object.entries<object | undefined>({ ...chores }).filter(([, part]) => Object.keys(part ?? {}).length > 0),
  );
}

function groupChores(objects: readonly PlannedObject<KubeObject>[]): Group<OneOffEdits>[] {
  const busy = objects.filter(({ chores }) => Object.keys(chores).length > 0);
  return [...Map.groupBy(busy, ({ kind, chores }) => JSON.stringify({ kind, ...chores }))].map(([shared, alike]) => ({
    ...(JSON.parse(shared) as OneOffEdits & { kind: string }),
    names: packNames(alike.map(({ before }) => nameOf(before))),
  }));
}

/** Works out what an overlay does to each object, with the same merge that the provider will use. */
export function planOverlay<T extends KubeObject>(site: StackContext, request: OverlayRequest<T>): OverlayPlan<T> {
  const { part, live, groups, choresFor } = request;
  const claimant = claimantOf(site, part);

  function planObject(kind: string, object: T, wants: Wants = {}): PlannedObject<T> {
    const wanted = new Set(wantedSlots(wants));
    const stale = claimedSlots(object, (other) => other === claimant).filter((slot) => !wanted.has(slot));
    const chores = withoutEmptyParts(choresFor?.(object, stale, kind) ?? { release: stale });
    const intent = { ...wants, ...chores };
    const outcome = merge(object, claimant, intent);

    const lift = Boolean(chores.release ?? chores.handOver);
    const both = outcome.after !== object;
    const add = lift ? merge(object, claimant, inPhase("add", intent)).after !== object : both;
    return { ...outcome, kind, chores, writes: { add, lift, both } };
  }

  const objects = live.flatMap(({ source: { kind }, objects: ofKind }) => {
    const wants = intentsByName(Object.values(groups), kind);
    return ofKind.map((object) => planObject(kind, object, wants.get(nameOf(object))));
  });

  const sources = live.map(({ source }) => source);
  function work(phase: OverlaySpec["phase"]): OverlayWork {
    // Lifting needs no wants, and state is spared a copy of them.
    const spec = { part, phase, sources, groups: phase === "lift" ? {} : groups };
    const objectsToWrite = objects.filter(({ writes }) => writes[phase]).length;
    const chores = groupChores(objects);
    return objectsToWrite + chores.length > 0 ? { spec, pending: { objectsToWrite, chores } } : { spec };
  }
  return { sources, objects, work };
}
