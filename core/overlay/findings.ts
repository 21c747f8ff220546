import type { Json } from "../../base/json.ts";
import { placeOf, type Slot } from "../../base/slot.ts";
import { listNames } from "../../base/text.ts";
import { holdsTaints, valueText } from "../../kube/list-items.ts";
import { type Catalog, type CodeOf, makersOf } from "../report/finding.ts";
import { slotText } from "../report/groups.ts";
import { HIDDEN } from "../report/redact.ts";
import type { Stays } from "./draft.ts";
import { LEDGER_ANNOTATION } from "./ledger.ts";

const WHY_IT_STAYS: Record<Stays, string> = {
  shared: "another stack still wants it",
  original: "it was there before berth",
  changed: "somebody changed it after berth wrote it",
  needed: "it repeats a default in a block of settings that someone else has added to",
  chart: "its Helm chart sets it now",
};

export interface Wish {
  /** Missing where the slot is to be empty. */
  value?: Json;
  isSecret: boolean;
}

function wishText(slot: Slot, { value, isSecret }: Wish): string {
  return value === undefined ? "absent" : JSON.stringify(isSecret ? HIDDEN : valueText(slot, value));
}

function entryText(slot: Slot): string {
  const { path, item } = placeOf(slot);
  return item === undefined || holdsTaints(path) ? slotText(slot) : `toleration ${item} in ${slotText(slot)}`;
}

export interface RowValues {
  slot: Slot;
  before: Wish;
  wrote: Wish;
}

function rowText({ slot, before, wrote }: RowValues): string {
  const write = wrote.value === undefined ? "removed it" : `set it to ${wishText(slot, wrote)}`;
  return `the ${entryText(slot)} was ${wishText(slot, before)} before berth ${write}`;
}

function doubtText(row: RowValues): string {
  return `The annotation ${LEDGER_ANNOTATION} says that ${rowText(row)}, but the stack's state has no record of that, on`;
}

export const OVERLAY_FINDINGS = {
  conflict: {
    level: "refusal",
    topic: "conflict",
    words: ({ slot, ours, theirs, others }: { slot: Slot; ours: Wish; theirs: Wish; others: string[] }) => ({
      message: `This stack wants ${slotText(slot)} ${wishText(slot, ours)}, but stack ${listNames(others)} wants it ${wishText(slot, theirs)} on`,
      cure: "Use the same value in both stacks. To change a value that both set, first remove the key from one of them. If the other stack no longer exists, remove its records from the cluster with berth release --owner.",
    }),
  },
  entryStays: {
    level: "note",
    topic: "stays",
    words: ({ slot, why }: { slot: Slot; why: Stays }) => ({
      message: `The ${entryText(slot)} is left as it is, because ${WHY_IT_STAYS[why]}, on`,
    }),
  },
  annotationsTooLarge: {
    level: "refusal",
    topic: "size",
    words: () => ({
      message:
        "With berth's changes and its record of them, the annotations would exceed Kubernetes' limit of 256 KiB on",
      cure: "Shorten or delete the largest annotations there, or cover many taints with one Exists toleration.",
    }),
  },
  leftovers: {
    level: "refusal",
    topic: "leftovers",
    consent: "leftovers",
    words: ({ owner }: { owner: string }) => ({
      message: `The cluster records these changes as made by ${owner}, but they are in neither the stack's state nor its config`,
      cure: "berth would undo them. They may be forged, belong to another stack of this name, or come from a lost or older state. To keep them, run an up with the config that made them. If this run replaces or moves the component, do that in an up of its own.",
    }),
  },
  rowNotVouchedFor: {
    level: "refusal",
    topic: "leftovers",
    consent: "leftovers",
    words: (row: RowValues) => ({
      message: doubtText(row),
      cure: "berth would restore that former value, and pool selectors use it. Anyone who can annotate the object could have forged it. If it is wrong, correct the annotation.",
    }),
  },
  rowInDoubt: {
    level: "warning",
    topic: "ledger",
    words: (row: RowValues) => ({
      message: doubtText(row),
      cure: "berth will not restore that former value without consent. If it is wrong, correct the annotation. If it is right, run one up with BERTH_ALLOW=leftovers to record it in the state.",
    }),
  },
  rowTakenIn: {
    level: "note",
    topic: "ledger",
    words: (row: RowValues) => ({
      message: `To undo this later, berth will use the annotation ${LEDGER_ANNOTATION}, which says that ${rowText(row)}, on`,
    }),
  },
  ledgerLost: {
    level: "warning",
    topic: "ledger",
    words: () => ({
      message: `berth made these changes, but the annotation ${LEDGER_ANNOTATION} no longer says what they replaced, so it cannot undo them`,
      cure: "They stay in place, and so do the tolerations for any taint among them. Unless you ran berth release, find out what removed that annotation. To remove a label, annotation or taint, list its key under remove in a pool.",
    }),
  },
  predecessorsEntries: {
    level: "refusal",
    topic: "leftovers",
    consent: "leftovers",
    words: ({ component }: { component: string }) => ({
      message: `Component ${component} is no longer in the program, so this up would end by undoing these changes, which no other component asks for`,
      cure: "To rename a component, add an alias to it, or change nothing else in that up. To remove one, do that in an up of its own.",
    }),
  },
} as const satisfies Catalog;

export type OverlayCode = CodeOf<typeof OVERLAY_FINDINGS>;

export const { about } = makersOf(OVERLAY_FINDINGS);
