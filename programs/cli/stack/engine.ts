import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { EngineEvent, LocalWorkspace, StepEventMetadata } from "@pulumi/pulumi/automation/index.js";
import { type FiledReport, REPORT_FILE } from "../../../core/report/file.ts";
import { REVIEWED_FILE, type ReviewedComponent } from "../../../core/reviewed/file.ts";
import { tell } from "../terminal.ts";
import { inPrivateFolder } from "./private-folder.ts";
import { pulumiComplaint, pulumiStack } from "./workspace.ts";

/** What the engine does to one resource. */
export interface Step extends Pick<StepEventMetadata, "op" | "urn" | "type" | "diffs" | "detailedDiff"> {
  old?: { custom?: boolean; inputs: Record<string, unknown> };
  new?: Step["old"];
}

/** What an `up` would do, or has done. */
export interface Preview {
  /** One for each component that berth has tried to plan. */
  reports: FiledReport[];
  steps: Step[];
  /** As the engine has them, whichever provider or program they came from. */
  errors: string[];
}

interface EngineOptions {
  /** All that berth's provider may do. */
  reviewed?: readonly ReviewedComponent[];
  onEvent?: (event: EngineEvent) => void;
  /** Stops the engine as Ctrl-C does. */
  signal?: AbortSignal;
}

/** The engine's last word on any failure. */
const ENGINE_SUMMARIES = ["preview failed", "update failed"];
const EVENTS_LOST = "Pulumi's stream of events ended early, so the preview is incomplete. Run the command again.";

export function textOf({ message }: { message: string }): string {
  return stripVTControlCharacters(message)
    .replace(/<\{%[^%]*%\}>/g, "")
    .trim();
}

function errorIn({ diagnosticEvent }: EngineEvent): string[] {
  if (diagnosticEvent?.severity !== "error") return [];
  const message = textOf(diagnosticEvent);
  return ENGINE_SUMMARIES.includes(message) ? [] : [message];
}

/** A run that fails is a result like any other. */
async function runEngine(
  operation: "preview" | "up",
  workspace: LocalWorkspace,
  name: string,
  { reviewed, onEvent: passOn, signal }: EngineOptions,
): Promise<Preview> {
  const [steps, errors] = [[] as Step[], new Set<string>()];
  const last = { hasCome: false };
  function onEvent(event: EngineEvent): void {
    if (event.resourcePreEvent) steps.push(event.resourcePreEvent.metadata);
    // What a provider writes on stderr. A credential plugin may be waiting there for the user to enter a device code.
    if (event.diagnosticEvent?.severity === "info#err") tell(textOf(event.diagnosticEvent));
    for (const error of errorIn(event)) errors.add(error);
    if (event.summaryEvent) last.hasCome = true;
    passOn?.(event);
  }

  return inPrivateFolder(async (folder) => {
    const [reportFile, reviewedFile] = [join(folder, "reports"), join(folder, "reviewed")];
    await Promise.all([writeFile(reportFile, ""), reviewed && writeFile(reviewedFile, JSON.stringify(reviewed))]);
    const env = { [REPORT_FILE]: reportFile, [REVIEWED_FILE]: reviewed ? reviewedFile : "" };
    const stack = await pulumiStack(workspace, name, env);
    await stack[operation]({ color: "never", onEvent, signal }).catch((error: unknown) => {
      if (errors.size === 0) errors.add(pulumiComplaint(error));
    });
    // The engine goes on in silence if its stream of events breaks, and a step that is missing would read as no change.
    if (operation === "preview" && !last.hasCome && errors.size === 0) errors.add(EVENTS_LOST);
    const lines = (await readFile(reportFile, "utf8")).split("\n").filter(Boolean);
    return { reports: lines.map((line) => JSON.parse(line) as FiledReport), steps, errors: [...errors] };
  });
}

/** It takes no lock. */
export function runPreview(workspace: LocalWorkspace, name: string, options: EngineOptions = {}): Promise<Preview> {
  return runEngine("preview", workspace, name, options);
}

export function runUp(workspace: LocalWorkspace, name: string, options: EngineOptions): Promise<Preview> {
  return runEngine("up", workspace, name, options);
}
