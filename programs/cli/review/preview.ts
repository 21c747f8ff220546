import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { type EngineEvent, Stack as PulumiStack, type StepEventMetadata } from "@pulumi/pulumi/automation/index.js";
import { type FiledReport, REPORT_FILE } from "../../../core/report/file.ts";
import type { Stack } from "./stack.ts";
import { pulumiComplaint } from "./workspace.ts";

/** A change to a resource of another provider than berth's: an object of the nodeservice, a smoke test, or the user's. */
export interface ResourceChange {
  urn: string;
  kind: string;
  name: string;
  operation: string;
  fields: string[];
}

export interface Preview {
  /** One for each component that got as far as a plan. */
  reports: FiledReport[];
  resources: ResourceChange[];
  /** berth's own steps that the program no longer declares. No report tells what deleting them undoes. */
  dropped: { type: string; name: string }[];
  /** By URN: each resource that the refresh has read, and what it found changed or gone. */
  refreshed: Map<string, ResourceChange | undefined>;
  /** Those of berth's provider. The program's are in its reports. */
  warnings: string[];
  errors: string[];
}

const CHANGING = ["create", "update", "delete", "replace", "import"];

function changeOf({
  op,
  urn,
  type,
  old,
  new: next,
  diffs,
  detailedDiff,
}: StepEventMetadata): ResourceChange | undefined {
  const state = next ?? old;
  if (!CHANGING.includes(op) || !state?.custom || /^(berth|pulumi):/.test(type)) return undefined;
  const { name = urn.replace(/.*::/, ""), namespace } = (state.inputs["metadata"] ?? {}) as Partial<
    Record<string, string>
  >;
  const paths = Object.keys(detailedDiff ?? {});
  return {
    urn,
    kind: type.replace(/.*:/, ""),
    name: namespace ? `${namespace}/${name}` : name,
    operation: op,
    fields: (paths.length > 0 ? paths : (diffs ?? [])).toSorted(),
  };
}

function listener(preview: Preview): (event: EngineEvent) => void {
  const refreshing = new Set<string>();
  return ({ resourcePreEvent, resOutputsEvent, diagnosticEvent }) => {
    const [started, ended] = [resourcePreEvent?.metadata, resOutputsEvent?.metadata];
    if (started?.op === "refresh") refreshing.add(started.urn);
    else if (started) preview.resources.push(...[changeOf(started) ?? []].flat());
    if (started?.op === "delete" && started.type.startsWith("berth:"))
      preview.dropped.push({ type: started.type.replace(/.*:/, ""), name: started.urn.replace(/.*::/, "") });
    // A refresh ends with what it found as its operation.
    if (ended && refreshing.delete(ended.urn)) preview.refreshed.set(ended.urn, changeOf(ended));

    if (!diagnosticEvent) return;
    const { severity, urn = "" } = diagnosticEvent;
    const message = stripVTControlCharacters(diagnosticEvent.message)
      .replace(/<\{%[^%]*%\}>/g, "")
      .trim();
    if (severity === "error" && message !== "preview failed") preview.errors.push(message);
    if (severity === "warning" && /berth:index:\w+\$berth:/.test(urn)) preview.warnings.push(message);
  };
}

/** Runs the real preview, with a refresh that it does not keep. It takes no lock and never rejects. */
export async function runPreview({ name, workspace }: Stack): Promise<Preview> {
  const preview: Preview = { reports: [], resources: [], dropped: [], refreshed: new Map(), warnings: [], errors: [] };
  const folder = await mkdtemp(join(tmpdir(), "berth-"));
  const file = join(folder, "reports");
  try {
    await writeFile(file, "");
    workspace.envVars[REPORT_FILE] = file;
    // Selecting a stack for real would make it the one that the user's next `pulumi up` acts on.
    workspace.selectStack = () => Promise.resolve();
    const stack = await PulumiStack.select(name, workspace);
    await stack.preview({ refresh: true, color: "never", onEvent: listener(preview) }).catch((error: unknown) => {
      if (preview.errors.length === 0) preview.errors.push(pulumiComplaint(error));
    });
    const lines = (await readFile(file, "utf8")).split("\n").filter(Boolean);
    const reports = lines.map((line) => JSON.parse(line) as FiledReport);
    return { ...preview, reports, warnings: [...new Set(preview.warnings)], errors: [...new Set(preview.errors)] };
  } finally {
    await rm(folder, { recursive: true });
  }
}
