import type { StackContext } from "../steps/stack-context.ts";
import type { Json } from "../../base/json.ts";
import { type KubeObject, nameOf } from "../../kube/objects.ts";
import { listNames } from "../../base/text.ts";
import { valueText } from "./access.ts";
import { ownerOf } from "./claimant.ts";
import type { Stays } from "./draft.ts";
import { LEDGER_ANNOTATION } from "./ledger.ts";
import type { Conflict, Edit } from "./merge.ts";
import type { PlannedObject } from "./plan.ts";
import { placeOf, type Slot, slotOf } from "./slot.ts";
import { type Change, type ChangeGroup, type Finding, gather, groupByTakers, type Report } from "../report/report.ts";

const ANNOTATION_BYTES = 256 * 1024;

const NOTES: Record<Edit["cause"], string | undefined> = {
  wanted: undefined,
  drift: "drift",
  scaffolding: "restates a default",
  adopted: "moved here by ODF's upgrade, and berth's from now on",
  brought: "hand-written, moved here for good",
  released: "undone",
};

const WHY_IT_STAYS: Record<Stays, string> = {
  shared: "another stack still wants it",
  original: "it was there before berth",
  changed: "somebody changed it after berth wrote it",
  needed: "it restates a default for a block that others have added to",
};

/** `label tier`, `taint gpu:NoSchedule`, or the path of any other field or list. */
export function subjectOf(slot: Slot): string {
  const { path, item = "" } = placeOf(slot);
  if (path[0] === "metadata") return `${path[1] === "labels" ? "label" : "annotation"} ${path[2] ?? ""}`;
  return path.at(-1) === "taints" ? `taint ${item}` : slotOf(path);
}

function shown(slot: Slot, value: Json | undefined): string | undefined {
  return value === undefined ? undefined : valueText(slot, value);
}

/** The values name the taint already. */
function changeOf({ slot, from, to, cause }: Edit): Change {
  const subject = subjectOf(slot).replace(/^taint .*/, "taint");
  return { subject, from: shown(slot, from), to: shown(slot, to), note: NOTES[cause] };
}

const PLACEMENT_LIST = /^spec\.placement\.([\w-]+)\.tolerations$/;

/** One toleration on eight placement keys is one line: `spec.placement.{all,mds,…}.tolerations`. */
function foldPlacements(changes: readonly Change[]): Change[] {
  const alike = Map.groupBy(changes, (change) =>
    JSON.stringify({ ...change, subject: change.subject.replace(PLACEMENT_LIST, "") }),
  );
  return [...alike.values()].flatMap((same) => {
    const keys = same.map(({ subject }) => subject.replace(PLACEMENT_LIST, "$1")).sort();
    return same
      .slice(0, 1)
      .map((first) =>
        same.length > 1 ? { ...first, subject: `spec.placement.{${keys.join(",")}}.tolerations` } : first,
      );
  });
}

function changesOf({ kind, before, after, edits }: PlannedObject<KubeObject>): Change[] {
  if (edits.length > 0) return kind === "StorageCluster" ? foldPlacements(edits.map(changeOf)) : edits.map(changeOf);
  const has = ({ metadata }: KubeObject): string | undefined => metadata.annotations?.[LEDGER_ANNOTATION];
  const [from, to] = [has(before) && "old claims", has(after) && "new claims"];
  return [{ subject: `annotation ${LEDGER_ANNOTATION}`, from, to, note: "only berth's record changes" }];
}

/** Each change stands once, under the objects that get it. */
function groupChanges(objects: readonly PlannedObject<KubeObject>[]): ChangeGroup[] {
  const takers = new Map<string, { kind: string; change: Change; names: string[] }>();
  for (const object of objects.filter(({ before, after }) => after !== before)) {
    for (const change of changesOf(object)) {
      const key = JSON.stringify([object.kind, change]);
      const entry = takers.get(key) ?? { kind: object.kind, change, names: [] };
      entry.names.push(nameOf(object.before));
      takers.set(key, entry);
    }
  }
  return groupByTakers(takers.values());
}

function conflictFinding({ slot, ours, theirs, claimants }: Conflict, { owner }: StackContext): Finding {
  const wish = (value?: Json): string => (value === undefined ? "absent" : JSON.stringify(shown(slot, value)));
  const others = claimants.map((claimant) => (ownerOf(claimant) === owner ? claimant : ownerOf(claimant)));
  return {
    level: "refusal",
    topic: "conflict",
    message: `This stack wants ${subjectOf(slot)} ${wish(ours)}, but stack ${listNames(others)} wants it ${wish(theirs)} on`,
    cure: "Agree on one value. To change a value that both have, take the key out of one stack first. If that stack is gone, drop its claims with berth release --owner.",
  };
}

function annotationBytes({ metadata }: KubeObject): number {
  return Object.entries(metadata.annotations ?? {}).reduce(
    (sum, [key, value]) => sum + key.length + Buffer.byteLength(value),
    0,
  );
}

function findingsOf(
  { kind, before, after, conflicts, staying }: PlannedObject<KubeObject>,
  site: StackContext,
): Finding[] {
  const findings = conflicts.map((conflict) => conflictFinding(conflict, site));
  for (const [slot, why] of staying) {
    const { path, item } = placeOf(slot);
    const subject =
      item === undefined || path.at(-1) === "taints" ? subjectOf(slot) : `toleration ${item} in ${subjectOf(slot)}`;
    findings.push({
      level: "note",
      topic: "stays",
      message: `The ${subject} is left as it is, because ${WHY_IT_STAYS[why]}, on`,
    });
  }
  if (after !== before && annotationBytes(after) > ANNOTATION_BYTES) {
    const cure =
      kind === "Node"
        ? "Shorten or delete the largest annotations there."
        : "Cover many taints with one Exists toleration in berth:odf.tolerations.";
    const message = "With berth's entries and its ledger, annotations would pass Kubernetes' limit of 256 KiB on";
    findings.push({
      level: "refusal",
      topic: "size",
      message,
      cure: cure,
    });
  }
  return findings.map((finding) => ({
    ...finding,
    names: [kind === "Node" ? nameOf(before) : `${kind} ${nameOf(before)}`],
  }));
}

/** An overlay's plan in words. */
export function reportOverlay(objects: readonly PlannedObject<KubeObject>[], site: StackContext): Report {
  return { changes: groupChanges(objects), findings: gather(objects.flatMap((object) => findingsOf(object, site))) };
}
