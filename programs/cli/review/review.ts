import { about, type ChangeGroup, combine, type Finding, isRefusal } from "../../../core/report/report.ts";
import { planLastUp, refreshedDrift, withoutReruns } from "../stack/last-up.ts";
import { type Preview, type ResourceChange, runPreview } from "../stack/preview.ts";
import { hiding } from "../stack/secrets.ts";
import type { Stack } from "../stack/stack.ts";
import { splitDrift } from "./split.ts";

/** From the worst to the best. `disruptive`: it evicts, reboots or strands, and has the consent to. */
export const VERDICTS = ["failed", "refused", "disruptive", "warnings", "changes", "drift", "unchanged"] as const;
export type Verdict = (typeof VERDICTS)[number];

export interface Changes {
  /** Of nodes, of ODF's objects and of whatever else berth plans. */
  groups: ChangeGroup[];
  resources: ResourceChange[];
}

/** One stack in what `berth review --format json` prints. */
export interface StackReview {
  stack: string;
  verdict: Verdict;
  /** What the stack file asks for that the last `up` did not. */
  changes: Changes;
  /** What an `up` would change even with the stack file as it was. */
  drift: Changes;
  findings: Finding[];
  /** Why there is no plan. */
  errors: string[];
}

const NONE: Changes = { groups: [], resources: [] };

export function isEmpty({ groups, resources }: Changes): boolean {
  return groups.length + resources.length === 0;
}

export function failedReview(stack: string, ...errors: string[]): StackReview {
  return { stack, verdict: "failed", changes: NONE, drift: NONE, findings: [], errors };
}

function verdictOf(changes: Changes, drift: Changes, findings: readonly Finding[]): Verdict {
  if (findings.some(isRefusal)) return "refused";
  if (findings.some(({ consent }) => consent)) return "disruptive";
  if (isEmpty(changes) && !isEmpty(drift)) return "drift";
  if (findings.some(({ level }) => level === "warning")) return "warnings";
  return isEmpty(changes) ? "unchanged" : "changes";
}

function removalFindings({ dropped }: Preview): Finding[] {
  const named = (type: string): string[] => dropped.filter((step) => step.type === type).map(({ name }) => name);
  const warning = { level: "warning", topic: "removal" } as const;
  const nodeservice = "The nodeservice goes, and takes its labels, annotations and disk lists off every node.";
  return [
    ...named("NodeServiceNodes").map(() => ({ ...warning, message: nodeservice })),
    ...about(
      named("Gate").map((name) => name.replace(/-gate$/, "")),
      { ...warning, message: "These components are gone from the program, so all their entries are undone" },
    ),
  ];
}

/** What only the provider can tell, such as a selector that never matched, comes as a diagnostic. */
function findingsOf({ reports, errors, warnings }: Preview): Finding[] {
  const { findings } = combine(reports);
  const said = (level: Finding["level"], texts: readonly string[]): Finding[] =>
    texts.map((text) => ({ level, topic: "provider", message: text.replace(/\s*\n\s*/g, " ") }));
  const others = errors.filter((error) => !(findings.some(isRefusal) && error.startsWith("berth refuses")));
  return [...findings, ...said("refusal", others), ...said("warning", warnings)];
}

export async function reviewStack(stack: Stack): Promise<StackReview> {
  const preview = await runPreview(stack);
  if (preview.reports.length === 0 && preview.errors.length > 0) return failedReview(stack.name, ...preview.errors);

  const groups = splitDrift(combine(preview.reports).changes, (await planLastUp(stack, preview.reports)).changes);
  const earlier = refreshedDrift(stack, preview);
  const hasDrifted = (each: ResourceChange): boolean =>
    preview.refreshed.get(each.urn) !== undefined || earlier.includes(each);
  const resources = withoutReruns(stack, preview);
  const changes = { groups: groups.changes, resources: resources.filter((each) => !hasDrifted(each)) };
  const drift = { groups: groups.drift, resources: resources.filter(hasDrifted) };
  const findings = [...findingsOf(preview), ...removalFindings(preview)];

  // Somebody's own program may call settings secret that neither the config nor state has seen yet.
  const secret = preview.reports
    .filter(({ isSecret }) => isSecret)
    .map(({ settings }): unknown => JSON.parse(settings));
  const hide = hiding(stack.settings ? [] : secret, stack.written);
  return hide({
    stack: stack.name,
    verdict: verdictOf(changes, drift, findings),
    changes,
    drift,
    findings,
    errors: [],
  });
}
