import { type ChangeGroup, type Finding, isRefusal } from "../../../core/report/report.ts";
import { UserError } from "../../../base/errors.ts";
import { planLastUp, refreshedDrift } from "../stack/last-up.ts";
import { type Preview, type ResourceChange, runPreview } from "../stack/preview.ts";
import type { Stack } from "../stack/stack.ts";

/** One stack in what `berth drift --format json` prints. */
export interface StackDrift {
  stack: string;
  verdict: "failed" | "drift" | "unchanged";
  /** What an `up` with the same settings would change, from the cluster's value to the stack's. */
  groups: ChangeGroup[];
  /** Objects that were changed or deleted. */
  resources: ResourceChange[];
  findings: Finding[];
  errors: string[];
}

export function failedDrift(stack: string, error: string): StackDrift {
  return { stack, verdict: "failed", groups: [], resources: [], findings: [], errors: [error] };
}

function driftedObjects(stack: Stack, preview: Preview): ResourceChange[] {
  const { refreshed, errors } = preview;
  if (!stack.objects.every((urn) => refreshed.has(urn)))
    throw new UserError(["The refresh of the stack's Kubernetes objects did not finish.", ...errors].join("\n"));
  return [...stack.objects.flatMap((urn) => refreshed.get(urn) ?? []), ...refreshedDrift(stack, preview)];
}

/** Goes by the settings in state, so a stack file that has been edited since makes no difference. */
export async function findDrift(stack: Stack): Promise<StackDrift> {
  if (stack.applied.length === 0) throw new UserError("It has no finished up to compare with.");
  const preview = stack.objects.length > 0 ? await runPreview(stack) : undefined;
  const resources = preview ? driftedObjects(stack, preview) : [];
  const report = await planLastUp(stack, preview?.reports);

  // The last up was not refused, so whatever refuses the same settings now has come since.
  const isDrift = (finding: Finding): boolean => finding.topic === "drift" || isRefusal(finding);
  const findings = report.findings.filter((each) => isDrift(each) || ["missing", "skipped"].includes(each.topic));
  const hasDrift = report.changes.length + resources.length > 0 || findings.some(isDrift);
  const verdict = hasDrift ? "drift" : "unchanged";
  return { stack: stack.name, verdict, groups: report.changes, resources, findings, errors: [] };
}
