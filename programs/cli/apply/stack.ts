import type { EngineEvent } from "@pulumi/pulumi/automation/index.js";
import { joinSecrets, redactor } from "../../../core/report/redact.ts";
import { resourceChanges } from "../review/resources.ts";
import { isSmokeTest } from "../review/smoke-tests.ts";
import { findUnreviewedResources, plannedResources } from "../saved-plan/resources.ts";
import type { StackPlan } from "../saved-plan/stack-plan.ts";
import { type Preview, runPreview, runUp, textOf } from "../stack/engine.ts";
import type { Stack } from "../stack/stack.ts";
import { tell } from "../terminal.ts";
import type { Interruption } from "./interruption.ts";
import type { Outcome } from "./table.ts";

const NOT_SEEN =
  "berth's provider did not check every component against the saved plan. " +
  "Either the program has changed since the review, or the project uses an older version of berth than this command.";

/** Whether a provider that knows of saved plans has seen each component of this one. */
export function wasSeen({ components }: StackPlan, { reports }: Preview): boolean {
  const seen = reports.flatMap(({ isUnderReview, component, cluster }) =>
    isUnderReview ? `${cluster?.uid ?? ""} ${component}` : [],
  );
  return (
    reports.length > 0 &&
    seen.length === reports.length &&
    components.every(({ clusterUid, component }) => seen.includes(`${clusterUid} ${component}`))
  );
}

function failureOf({ reports, errors }: Preview, mayHaveWritten: boolean): Outcome | undefined {
  if (errors.length === 0) return undefined;
  // One component may have been applied before the next is refused.
  const isRefused = reports.some((report) => report.isRefused) && !(mayHaveWritten && reports.length > 1);
  return { result: isRefused ? "refused" : "failed", errors };
}

/**
 * Previews the stack under its plan. The `up` checks berth's part again, but only this can check the other resources,
 * all components before the first of them writes, and that the provider knows what a saved plan is.
 */
async function refusalOf(stack: Stack, plan: StackPlan, { signal }: Interruption): Promise<Outcome | undefined> {
  const preview = await runPreview(stack.workspace, stack.name, { reviewed: plan.components, signal });
  const errors = wasSeen(plan, preview)
    ? findUnreviewedResources(plannedResources(preview, stack), plan.resources)
    : [NOT_SEEN];
  return failureOf(preview, false) ?? (errors.length > 0 ? { result: "refused", errors } : undefined);
}

function progressIn({ diagnosticEvent, resourcePreEvent }: EngineEvent): string | undefined {
  if (diagnosticEvent?.severity === "info") return textOf(diagnosticEvent);
  if (diagnosticEvent?.severity === "warning") return `warning: ${textOf(diagnosticEvent)}`;
  const step = resourcePreEvent?.metadata;
  if (!step || !isSmokeTest(step) || !["create", "create-replacement"].includes(step.op)) return undefined;
  return `Running ${step.urn.replace(/.*::/, "")} ...`;
}

async function up(stack: Stack, plan: StackPlan | undefined, { signal }: Interruption): Promise<Outcome> {
  const redact = redactor(stack.secrets);
  function onEvent(event: EngineEvent): void {
    const text = progressIn(event);
    if (text) tell(redact(text).replace(/^/gm, "  "));
  }
  const run = await runUp(stack.workspace, stack.name, { reviewed: plan?.components, onEvent, signal });
  const failure = failureOf(run, true);
  if (failure) return failure;
  if (plan && !wasSeen(plan, run))
    return { result: "failed", errors: [`${NOT_SEEN} The update was applied without that check.`] };
  const hasChanged = run.reports.some(({ changes }) => changes.length > 0) || resourceChanges(run, stack).length > 0;
  const hasDeleted = run.steps.some(({ op }) => op === "delete");
  return { result: hasChanged || hasDeleted ? "applied" : "nothing to change", errors: [] };
}

/** Runs one stack's `up`, under a plan if there is one. */
export async function applyStack(
  stack: Stack,
  plan: StackPlan | undefined,
  interruption: Interruption,
): Promise<Outcome> {
  const refusal = plan && (await refusalOf(stack, plan, interruption));
  if (interruption.hasCome) return { result: "not started", errors: [] };
  const { result, errors } = refusal ?? (await up(stack, plan, interruption));
  const secrets = joinSecrets(stack.secrets, ...(plan?.components ?? []).map((each) => each.secrets));
  return { result, errors: redactor(secrets)(errors) };
}
