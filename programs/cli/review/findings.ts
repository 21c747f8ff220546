import { CLAIMS_TYPE } from "../../../components/state/resources.ts";
import { type Catalog, type Finding, isRefusal, makersOf } from "../../../core/report/finding.ts";
import { nameSubject } from "../../../core/report/subject.ts";
import { FINDINGS } from "../../../planner/findings.ts";
import type { State } from "../stack/state.ts";
import type { Preview } from "./preview.ts";

/** Those of a plan, and those that only the preview as a whole shows. */
export const REVIEW_FINDINGS = {
  ...FINDINGS,
  componentsRemoved: {
    level: "warning",
    topic: "removal",
    words: () => ({ message: "These components are gone from the program, so all their entries are undone" }),
  },
  componentsNotPlanned: {
    level: "warning",
    topic: "skipped",
    words: () => ({
      message: "Some settings are not known before the up, so this review shows nothing of these components",
      cure: "The up plans and checks them.",
    }),
  },
  engineFailed: {
    level: "refusal",
    topic: "provider",
    words: ({ reason }: { reason: string }) => ({ message: reason.replace(/\s*\n\s*/g, " ") }),
  },
} as const satisfies Catalog;

const { about, finding } = makersOf(REVIEW_FINDINGS);

/** The engine's errors, unless a report tells why the preview failed. Then they would only say it again. */
export function unexplainedErrors({ reports, errors }: Preview): string[] {
  return reports.some(({ error, findings }) => error !== undefined || findings.some(isRefusal)) ? [] : errors;
}

/** The components that the program declares, and that berth's provider has filed no report for. */
function unplannedIn({ reports, steps }: Preview): string[] {
  const names = steps.flatMap(({ type, new: next }): unknown =>
    type === CLAIMS_TYPE ? next?.inputs["component"] : [],
  );
  const declared = new Set(names.filter((name) => typeof name === "string"));
  return [...declared.difference(new Set(reports.map(({ component }) => component)))];
}

export function findingsOf(preview: Preview, { components }: State): Finding[] {
  const { reports, steps } = preview;
  const unplanned = unplannedIn(preview);
  const declared = [...reports.map(({ component }) => component), ...unplanned];
  const deleted = new Set(steps.filter(({ op }) => op === "delete").map(({ urn }) => urn));
  // A replacement, a move and an upgrade also delete those resources, but the component is still declared then.
  const removed = components
    .filter(({ component, anchors }) => anchors.some((urn) => deleted.has(urn)) && !declared.includes(component))
    .map(({ component }) => component);
  return [
    ...reports.flatMap(({ findings }) => findings),
    ...unexplainedErrors(preview).map((reason) => finding("engineFailed", { reason })),
    ...about(unplanned.map(nameSubject), "componentsNotPlanned"),
    ...about(removed.map(nameSubject), "componentsRemoved"),
  ];
}
