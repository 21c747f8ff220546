import { CLAIMS_TYPE, type ClaimsState } from "../../../components/state/resources.ts";
import { type Catalog, type Finding, isRefusal, makersOf } from "../../../core/report/finding.ts";
import { nameSubject } from "../../../core/report/subject.ts";
import { FINDINGS } from "../../../planner/findings.ts";
import type { Preview } from "../stack/engine.ts";
import type { State } from "../stack/state.ts";

/** Those of a plan, and those that only the preview as a whole shows. */
export const REVIEW_FINDINGS = {
  ...FINDINGS,
  componentsRemoved: {
    level: "warning",
    topic: "removal",
    words: () => ({
      message: "These components were removed from the program, so all of their changes to the cluster will be undone",
    }),
  },
  componentsNotPlanned: {
    level: "warning",
    topic: "skipped",
    words: () => ({
      message:
        "The cluster or some settings are not known until pulumi up runs, so this review cannot show the changes of these components",
      cure: "pulumi up will plan and check them.",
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

export function isUnplanned({ code }: Finding): boolean {
  return code === "componentsNotPlanned";
}

/** The components that the program declares, and that berth's provider has filed no report for. */
function unplannedIn({ reports, steps }: Preview): string[] {
  const claims = steps.flatMap(({ type, new: next }) => (type === CLAIMS_TYPE && next ? [next.inputs] : []));
  // Two components may have one name, if they are for two clusters.
  const isPlanned = ({ component, clusterUid }: Partial<ClaimsState>): boolean =>
    reports.some((report) => report.component === component && report.cluster?.uid === clusterUid);
  return [
    ...new Set(claims.flatMap((inputs: Partial<ClaimsState>) => (isPlanned(inputs) ? [] : (inputs.component ?? [])))),
  ];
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
