import type { LocalWorkspace } from "@pulumi/pulumi/automation/index.js";
import pMap from "p-map";
import { UserError } from "../../../base/errors.ts";
import { count, listNames } from "../../../base/text.ts";
import { redactingErrors } from "../redacting-errors.ts";
import { progress, progressIfSlow } from "../terminal.ts";
import { connect } from "./connect.ts";
import { chosenStacks, type StackChoice } from "./names.ts";
import { openStack } from "./open.ts";
import type { Stack } from "./stack.ts";
import { openWorkspace } from "./workspace.ts";

/** Most of a stack's time is spent waiting for Pulumi and its cluster. Each holds its cluster's nodes in memory. */
const STACKS_AT_ONCE = 6;

export interface StackTask<Result> {
  /** Such as `Previewing`. */
  doing: string;
  /** Its result has the secrets hidden. */
  run: (stack: Stack) => Promise<Result>;
  /** The result for a stack that cannot be read, so that the others are still reported. */
  failed: (stack: string, error: string) => Result;
}

/** Runs a task for one stack, and only on its own cluster. */
export async function onStack<Result>(
  opening: Promise<LocalWorkspace>,
  name: string,
  task: StackTask<Result>,
): Promise<Result> {
  progress(`${task.doing} stack ${name}`);
  try {
    const stack = await openStack(await opening, name);
    const checking = Promise.all(stack.components.map((component) => connect(stack, [component])));
    return await redactingErrors(
      stack.secrets,
      checking.then(() => task.run(stack)),
    );
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return task.failed(name, error.message);
  }
}

/** Runs a task that only reads, for several stacks side by side. The results are in the order of the stacks. */
export async function onEachStack<Result>(
  choice: StackChoice,
  task: StackTask<Result>,
  opening = openWorkspace(),
): Promise<Result[]> {
  const names = await chosenStacks(choice, opening);
  const running = new Set<string>();
  let done = 0;
  function showRunning(): void {
    const share = `${done} of ${count(names.length, "stack")} done`;
    if (running.size > 0) progressIfSlow(`${task.doing} ${listNames([...running])}; ${share}`);
  }
  async function run(name: string): Promise<Result> {
    const working = onStack(opening, name, task);
    running.add(name);
    showRunning();
    const result = await working;
    running.delete(name);
    done++;
    showRunning();
    return result;
  }
  return pMap(names, run, { concurrency: STACKS_AT_ONCE });
}
