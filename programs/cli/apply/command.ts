import type { LocalWorkspace } from "@pulumi/pulumi/automation/index.js";
import { UserError } from "../../../base/errors.ts";
import { listNames } from "../../../base/text.ts";
import { failedReview, reviewStack } from "../review/review.ts";
import { readPlanFile, savedStackFor } from "../saved-plan/file.ts";
import { openPlan, type SavedStack, type StackPlan, withoutPlan, withPlan } from "../saved-plan/stack-plan.ts";
import { onEachStack, onStack } from "../stack/each.ts";
import { chosenStacks, type StackChoice } from "../stack/names.ts";
import type { Stack } from "../stack/stack.ts";
import { openWorkspace } from "../stack/workspace.ts";
import { confirm, print, progressIfSlow, tell } from "../terminal.ts";
import { watchForInterruption } from "./interruption.ts";
import { applyStack } from "./stack.ts";
import { isDone, type Outcome, outcomeTable } from "./table.ts";

export interface ApplyOptions extends StackChoice {
  plan?: string;
  yes?: boolean;
}

/** The stacks of one command, and how those have fared that it has come to. */
interface Rollout {
  opening: Promise<LocalWorkspace>;
  names: string[];
  outcomes: Map<string, Outcome>;
}

function note({ outcomes }: Rollout, name: string, outcome: Outcome): void {
  outcomes.set(name, outcome);
  if (outcome.errors.length > 0) tell(`error: stack ${name}: ${outcome.errors.join("\n")}`, "red");
}

function reviewNow({ names, opening }: Rollout): Promise<SavedStack[]> {
  const run = async (stack: Stack): Promise<SavedStack> => withPlan(stack, await reviewStack(stack));
  const failed = (name: string, error: string): SavedStack => withoutPlan(failedReview(name, error));
  return onEachStack({ stack: names }, { doing: "Previewing", run, failed }, opening);
}

/** Opens every stack's plan before the first is applied, and notes the stacks that have none. */
async function openPlans(rollout: Rollout, saved: SavedStack[], isShown: boolean): Promise<Map<string, StackPlan>> {
  const plans = new Map<string, StackPlan>();
  for (const name of rollout.names) {
    try {
      const own = savedStackFor(name, saved);
      if (isShown) tell(`${own.shown.join("\n")}\n`);
      progressIfSlow(`Opening the plan of stack ${name}`);
      plans.set(name, await openPlan(name, own));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      note(rollout, name, { result: "refused", errors: [error.message] });
    }
  }
  return plans;
}

async function applyInTurn(rollout: Rollout, plans: ReadonlyMap<string, StackPlan> | undefined): Promise<void> {
  const interruption = watchForInterruption();
  for (const name of rollout.names) {
    const outcome = await onStack<Outcome>(rollout.opening, name, {
      doing: "Applying",
      run: (stack) => applyStack(stack, plans?.get(name), interruption),
      failed: (_, error) => ({ result: "failed", errors: [error] }),
    });
    note(rollout, name, outcome);
    if (!isDone(outcome) || interruption.hasCome) return;
  }
}

export async function apply({ plan, yes = false, stack, all }: ApplyOptions): Promise<number> {
  const inFile = plan === undefined ? undefined : readPlanFile(plan);
  const opening = Promise.resolve(await openWorkspace());
  const byDefault = all ? undefined : inFile?.map((saved) => saved.stack);
  const names = await chosenStacks({ stack: stack ?? byDefault, all }, opening);
  const rollout: Rollout = { opening, names, outcomes: new Map() };

  const saved = inFile ?? (yes ? undefined : await reviewNow(rollout));
  const plans = saved && (await openPlans(rollout, saved, !yes));
  if (rollout.outcomes.size === 0 && (yes || (await confirm(`Apply this to ${listNames(names)}?`))))
    await applyInTurn(rollout, plans);
  print(outcomeTable(names, rollout.outcomes));
  return names.every((name) => isDone(rollout.outcomes.get(name))) ? 0 : 1;
}
