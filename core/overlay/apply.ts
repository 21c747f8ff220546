import { UserError } from "../../base/errors.ts";
import { listNames, printable } from "../../base/text.ts";
import type { KubeApi } from "../../kube/api.ts";
import { applierOf } from "../../kube/appliers.ts";
import { refTo } from "../../kube/collections.ts";
import { withoutBerthAsManager } from "../../kube/managed-fields.ts";
import { type KubeObject, nameOf } from "../../kube/objects.ts";
import { slotText } from "../report/groups.ts";
import { findUnreviewedChanges } from "../reviewed/changes.ts";
import type { Run } from "../steps/run.ts";
import type { StackContext } from "../steps/stack-context.ts";
import { claimantOf, ownerOf } from "./claimant.ts";
import type { IsPlaceholder } from "./draft.ts";
import { hasLedger, LEDGER_ANNOTATION, readLedger } from "./ledger.ts";
import { type Intent, merge, type Outcome } from "./merge.ts";
import type { Source, Write } from "./plan.ts";
import { sealOf } from "./seal.ts";
import { rewriteAll } from "./write.ts";

/** An intent can be carried out in two halves, so that other work comes between adding the new and lifting the stale. */
export type Phase = "add" | "lift" | "both";

export function inPhase(phase: Phase, intent: Intent): Intent {
  const { release, handOver, seals, ...adding } = intent;
  return { add: adding, lift: { release, handOver, seals }, both: intent }[phase];
}

export function lifts({ intent }: Write): boolean {
  return Boolean(intent.release ?? intent.handOver);
}

export function listSource<T extends KubeObject>(api: KubeApi, { only, ...collection }: Source): Promise<T[]> {
  return api.list<T>(collection, { fieldSelector: only && `metadata.name=${only}` });
}

/** The write that each object is to get. */
export function writesByName(writes: readonly Write[]): Map<string, Write> {
  return new Map(writes.flatMap((write) => write.names.map((name) => [name, write] as const)));
}

function assertUndoesAsPlanned({ before, edits }: Outcome<KubeObject>, { seals }: Intent): void {
  for (const { slot, cause } of edits) {
    const row = cause === "released" && readLedger(before).entries[slot];
    if (!seals || !row || seals[slot] === sealOf(slot, row)) continue;
    const what = `What the annotation ${LEDGER_ANNOTATION} says about ${printable(slot)} on ${nameOf(before)}`;
    throw new UserError("conflict", `${what} has changed since berth checked it.`);
  }
}

type Check = (outcome: Outcome<KubeObject>) => void;

/** Under a saved plan, fails a write whose object has changed so that the write is no longer the one shown. */
export function checkAgainstReview({ reviewed }: StackContext, source: Source): Check {
  return ({ before, edits }) => {
    if (!reviewed) return;
    const object = refTo(source, nameOf(before));
    // To adopt an entry changes no value.
    const changes = edits.flatMap((edit) => (edit.cause === "adopted" ? [] : { object, ...edit, isSecret: true }));
    const unreviewed = changes.find((change) => findUnreviewedChanges([change], reviewed).length > 0);
    if (!unreviewed) return;
    const what = `${printable(slotText(unreviewed.slot))} on ${object.kind} ${object.name}`;
    throw new UserError(
      "conflict",
      `The cluster has changed, and the reviewed plan does not show this write: ${what}.`,
    );
  };
}

/** The merge for a write. A conflict is an error here, because the plan had none, and so is an undo that it has not seen. */
export function mergeLive<T extends KubeObject>(
  object: T,
  claimant: string,
  intent: Intent,
  isPlaceholder?: IsPlaceholder,
  check?: Check,
): T {
  const outcome = merge(object, claimant, intent, isPlaceholder);
  assertUndoesAsPlanned(outcome, intent);
  check?.(outcome);
  const [taken] = outcome.conflicts;
  if (!taken) return outcome.after;
  const others = listNames(taken.claimants.map(ownerOf));
  throw new UserError("conflict", `Stack ${others} has just set ${printable(slotText(taken.slot))} to another value.`);
}

/**
 * Takes berth out of the `managedFields` of objects that it has left. Otherwise the field that it restored would count
 * as its own, and Helm's next change of it would be a conflict. The undo itself cannot do that: it puts berth back in.
 */
async function leaveToAppliers(run: Run, source: Source, names: readonly string[]): Promise<void> {
  if (names.length === 0) return;
  await rewriteAll(run, source, await listSource(run.api, source), (object) =>
    names.includes(nameOf(object)) && !hasLedger(object) ? withoutBerthAsManager(object) : object,
  );
}

/** Carries out one phase of some writes on the objects as they are now. Lifting goes through the sources backwards. */
export async function applyWrites(run: Run, part: string, writes: readonly Write[], phase: Phase): Promise<void> {
  const claimant = claimantOf(run.stack, part);
  const due = phase === "lift" ? writes.filter(lifts).toReversed() : writes;
  for (const same of Map.groupBy(due, ({ source }) => JSON.stringify(source)).values()) {
    const [{ source }, byName] = [same[0] as Write, writesByName(same)];
    const check = checkAgainstReview(run.stack, source);
    const objects = await listSource(run.api, source);
    await rewriteAll(run, source, objects, (object) => {
      const write = byName.get(nameOf(object));
      return write ? mergeLive(object, claimant, inPhase(phase, write.intent), undefined, check) : object;
    });
    const applied = objects.filter((object) => byName.has(nameOf(object)) && applierOf(object)?.isServerSide);
    if (phase !== "add") await leaveToAppliers(run, source, applied.map(nameOf));
  }
}
