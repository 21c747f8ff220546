import { placeOf, type Slot, slotOf } from "../../base/slot.ts";
import { refTo } from "../../kube/collections.ts";
import { type KubeObject, nameOf } from "../../kube/objects.ts";
import type { Change, Report } from "../report/change.ts";
import { type Finding, gather } from "../report/finding.ts";
import { objectSubject } from "../report/subject.ts";
import { ownerOf } from "./claimant.ts";
import { about, type OverlayCode } from "./findings.ts";
import { LEDGER_ANNOTATION, readLedger } from "./ledger.ts";
import type { OverlayPlan, PlannedObject } from "./plan.ts";

const ANNOTATION_BYTES = 256 * 1024;
const LEDGER_SLOT = slotOf(["metadata", "annotations", LEDGER_ANNOTATION]);

/** Whether the value is a secret of this stack's, or the ledger has it as one of any stack's. */
function isSecret({ before, intent }: PlannedObject, slot: Slot): boolean {
  return intent.secret?.includes(slot) === true || readLedger(before).entries[slot]?.secret === true;
}

function changesOf(planned: PlannedObject): Change[] {
  const { source, before, after, edits } = planned;
  if (after === before) return [];
  const object = refTo(source, nameOf(before));
  if (edits.length > 0) return edits.map((edit) => ({ object, ...edit, isSecret: isSecret(planned, edit.slot) }));
  const has = ({ metadata }: KubeObject): string | undefined => metadata.annotations?.[LEDGER_ANNOTATION];
  const [from, to] = [has(before) && "old record", has(after) && "new record"];
  return [{ object, slot: LEDGER_SLOT, from, to, cause: "record", isSecret: false }];
}

function annotationBytes({ metadata }: KubeObject): number {
  return Object.entries(metadata.annotations ?? {}).reduce(
    (sum, [key, value]) => sum + key.length + Buffer.byteLength(value),
    0,
  );
}

interface ReportOptions {
  /** The part's annotations are of berth's own making, so another stack's value is hidden only if it is marked. */
  hasOwnAnnotations?: boolean;
}

function findingsOf(
  planned: PlannedObject,
  owner: string,
  { hasOwnAnnotations }: ReportOptions,
): Finding<OverlayCode>[] {
  const { source, before, after, intent, conflicts, staying } = planned;
  const subjects = [objectSubject(source, before)];
  return [
    ...conflicts.flatMap(({ slot, ours, theirs, claimants }) =>
      about(subjects, "conflict", {
        slot,
        ours: { value: ours, isSecret: intent.secret?.includes(slot) ?? false },
        // berth 0.1.0 marked no secrets in the ledger, and an annotation is where one would be.
        theirs: {
          value: theirs,
          isSecret: isSecret(planned, slot) || (!hasOwnAnnotations && placeOf(slot).path[1] === "annotations"),
        },
        others: claimants.map((claimant) => (ownerOf(claimant) === owner ? claimant : ownerOf(claimant))),
      }),
    ),
    ...[...staying].flatMap(([slot, why]) => about(subjects, "entryStays", { slot, why })),
    ...(after !== before && annotationBytes(after) > ANNOTATION_BYTES ? about(subjects, "annotationsTooLarge") : []),
  ];
}

export function reportOverlay(
  { claimant, objects }: Pick<OverlayPlan, "claimant" | "objects">,
  options: ReportOptions = {},
): Report<OverlayCode> {
  const findings = objects.flatMap((object) => findingsOf(object, ownerOf(claimant), options));
  return { changes: objects.flatMap(changesOf), findings: gather(findings) };
}
