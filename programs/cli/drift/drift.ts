import { UserError } from "../../../base/errors.ts";
import { isRefusal } from "../../../core/report/finding.ts";
import { type Group, groupChanges } from "../../../core/report/groups.ts";
import { redactor } from "../../../core/report/redact.ts";
import type { WordedFinding } from "../../../core/report/text.ts";
import { inWords } from "../../../planner/findings.ts";
import { planLastUp } from "../stack/last-up.ts";
import type { Stack } from "../stack/stack.ts";

/** One stack in what `berth drift --format json` prints. */
export interface StackDrift {
  stack: string;
  verdict: "failed" | "drift" | "unchanged";
  /** What an `up` with the same settings would change, from the cluster's value to the stack's. */
  groups: Group[];
  /** Kept for programs that read it. Every object is in `groups`. */
  resources: [];
  findings: WordedFinding[];
  errors: string[];
}

/** Findings that are no drift by themselves, but explain it or say what could not be checked. */
const ALSO_SHOWN = ["missing", "ledger", "reverted", "skipped"];

export function failedDrift(stack: string, error: string): StackDrift {
  return { stack, verdict: "failed", groups: [], resources: [], findings: [], errors: [error] };
}

/** The last `up` was not refused, so whatever refuses the same settings now has come since. */
function isDrift(finding: WordedFinding): boolean {
  return finding.topic === "drift" || isRefusal(finding);
}

/** Goes by the settings in state, so a stack file that has been edited since makes no difference. */
export async function findDrift(stack: Stack): Promise<StackDrift> {
  if (!stack.components.some(({ applied }) => applied))
    throw new UserError("usage", "No pulumi up has finished for this stack, so there is nothing to compare with.");
  const report = await planLastUp(stack);
  const findings = report.findings.map(inWords).filter((each) => isDrift(each) || ALSO_SHOWN.includes(each.topic));
  return redactor(report.secrets)<StackDrift>({
    stack: stack.name,
    verdict: report.changes.length > 0 || findings.some(isDrift) ? "drift" : "unchanged",
    groups: groupChanges(report.changes),
    resources: [],
    findings,
    errors: [],
  });
}
