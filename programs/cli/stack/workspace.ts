import { dirname } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type * as Automation from "@pulumi/pulumi/automation/index.js";
import { type Project, projectIn } from "../../../components/project.ts";
import { messageOf, UserError } from "../../../base/errors.ts";
import { progressIfSlow } from "../terminal.ts";

/** Loading Pulumi's SDK takes a third of a second. A static import would make every command of the bundle wait for it. */
function automationApi(): Promise<typeof Automation> {
  return import("@pulumi/pulumi/automation/index.js");
}

/** As Pulumi finds it: this folder or one above. */
export function findProject(folder = process.cwd()): Project {
  const project = projectIn(folder);
  if (project) return project;
  if (dirname(folder) !== folder) return findProject(dirname(folder));
  throw new UserError("config", "There is no Pulumi.yaml in this folder or above it. berth init writes one.");
}

/** The Automation API wraps what the CLI said in its command line, its output and a stack trace. */
export function pulumiComplaint(error: unknown): string {
  const message = stripVTControlCharacters(messageOf(error));
  if (message.includes("spawn pulumi ENOENT")) return "The pulumi command is not on PATH. Install Pulumi first.";
  const [, missing] = /no stack named '(.+?)' found/.exec(message) ?? [];
  if (missing) return `Stack ${missing} does not exist yet. Create it with: pulumi stack init ${missing}`;
  const complaints = [...message.matchAll(/^\s*error: (.*)/gm)].map(([, complaint = ""]) => complaint);
  return complaints.length > 0 ? [...new Set(complaints)].join("\n") : message.trim();
}

export function askPulumi<T>(asking: Promise<T>): Promise<T> {
  return asking.catch((error: unknown) => Promise.reject(new UserError("pulumi", pulumiComplaint(error))));
}

export async function openWorkspace(): Promise<Automation.LocalWorkspace> {
  const workDir = findProject().root;
  // A stack's kubeconfig may be a path, which the program reads from there.
  process.chdir(workDir);
  progressIfSlow("Waiting for Pulumi");
  const { LocalWorkspace } = await automationApi();
  return askPulumi(LocalWorkspace.create({ workDir }));
}

/**
 * A stack to run operations on, in an environment of its own. Selecting it for real would make it the one that the
 * user's next `pulumi up` acts on.
 */
export async function pulumiStack(
  { workDir, pulumiCommand }: Automation.LocalWorkspace,
  name: string,
  envVars: Record<string, string>,
): Promise<Automation.Stack> {
  const { LocalWorkspace, Stack } = await automationApi();
  const workspace = await LocalWorkspace.create({ workDir, pulumiCommand, envVars });
  workspace.selectStack = () => Promise.resolve();
  return Stack.select(name, workspace);
}

/** Without the organisation and the project, as in `acme/berth/prod`. */
export function shortName(stack: string): string {
  return stack.replace(/.*\//, "");
}
