import { findingText, groupText } from "../../../core/report/text.ts";
import { onEachStack } from "../stack/each.ts";
import type { StackChoice } from "../stack/names.ts";
import { paint, print, printJson, tell } from "../terminal.ts";
import { failedDrift, findDrift, type StackDrift } from "./drift.ts";

export interface DriftOptions extends StackChoice {
  format: "text" | "json";
}

function driftText({ stack, verdict, groups, findings }: StackDrift): string {
  const title =
    verdict === "drift"
      ? paint(`Stack ${stack} has drifted. Running its last pulumi up again would change:`, "yellow")
      : paint(`Stack ${stack} has not drifted since its last pulumi up.`, "green");
  return [title, ...groups.map(groupText), ...findings.map(findingText)].join("\n");
}

export async function drift({ format, ...choice }: DriftOptions): Promise<number> {
  const stacks = await onEachStack(choice, { doing: "Checking", run: findDrift, failed: failedDrift });
  const failed = stacks.filter(({ verdict }) => verdict === "failed");
  const checked = stacks.filter(({ verdict }) => verdict !== "failed");
  if (format === "json") printJson({ stacks });
  else if (checked.length > 0) print(checked.map(driftText).join("\n\n"));
  for (const { stack: name, errors } of failed) tell(`error: stack ${name}: ${errors.join("\n")}`, "red");

  if (failed.length > 0) return 1;
  return stacks.some(({ verdict }) => verdict === "drift") ? 2 : 0;
}
