import { readdirSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import type { LocalWorkspace } from "@pulumi/pulumi/automation/index.js";
import { UserError } from "../../../base/errors.ts";
import { listNames } from "../../../base/text.ts";
import { type Project, stackFilePath } from "../../../components/project.ts";
import { askPulumi, findProject, shortName } from "./workspace.ts";

/** The flags that name stacks. */
export interface StackChoice {
  stack?: string[];
  all?: boolean;
}

export async function selectedStack(workspace: LocalWorkspace): Promise<string> {
  const selected = await askPulumi(workspace.stack());
  if (!selected) throw new UserError("usage", "No stack is selected. Name one with --stack.");
  return selected.name;
}

function stacksWithFiles(project: Project): string[] {
  const example = stackFilePath(project, "name");
  const files = readdirSync(join(project.root, dirname(example))).filter((file) => extname(file) === extname(example));
  return files.flatMap((file) => /^Pulumi\.(.+)$/.exec(basename(file, extname(file)))?.[1] ?? []);
}

/**
 * Pulumi Cloud lists the stacks of all projects of this name, as `organisation/stack` outside the default one.
 * A stack file with no stack counts too, so that its review fails instead of passing over a new cluster.
 */
export async function allStacks(workspace: Pick<LocalWorkspace, "listStacks" | "workDir">): Promise<string[]> {
  const names = (await askPulumi(workspace.listStacks())).map(({ name }) => name);
  if (names.length === 0) throw new UserError("usage", "The project has no stack. Create one with: pulumi stack init");
  const byFile = Map.groupBy(names, shortName);
  const namesakes = [...byFile.values()].find(({ length }) => length > 1);
  if (namesakes) {
    const problem = `The stacks ${listNames(namesakes)} would read the same stack file`;
    throw new UserError(
      "usage",
      `${problem}, so they cannot all belong to this project. Name the stacks with --stack.`,
    );
  }
  const unmade = stacksWithFiles(findProject(workspace.workDir)).filter((name) => !byFile.has(name));
  return [...names, ...unmade].sort((a, b) => shortName(a).localeCompare(shortName(b), "en", { numeric: true }));
}

/** The workspace is awaited only if no names are given. */
export async function chosenStacks({ stack, all }: StackChoice, opening: Promise<LocalWorkspace>): Promise<string[]> {
  if (stack) return [...new Set(stack)];
  return all ? allStacks(await opening) : [await selectedStack(await opening)];
}
