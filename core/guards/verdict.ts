import type { Run } from "../steps/lifecycle.ts";
import { consentOf } from "../steps/stack-context.ts";
import { UserError } from "../../base/errors.ts";
import { findingText } from "../report/text.ts";
import { applyConsent, type Finding, isRefusal } from "../report/report.ts";

/** Stops a step for the refusals that have no consent. Otherwise it passes all findings on as warnings. */
export function enforce(
  findings: readonly Finding[],
  headline: string,
  { site, warn }: Pick<Run, "site" | "warn">,
): void {
  const verdicts = applyConsent(findings, consentOf(site));
  const refusals = verdicts.filter(isRefusal);
  if (refusals.length > 0) throw new UserError([headline, ...refusals.map(findingText)].join("\n"));
  for (const finding of verdicts) warn(findingText(finding));
}
