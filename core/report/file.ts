import { appendFile } from "node:fs/promises";
import type { Report } from "./report.ts";

/** Names a file to which each component adds one line of JSON. That is how `berth review` gets the plan as data. */
export const REPORT_FILE = "BERTH_REPORT_FILE";

export interface FiledReport extends Report {
  /** The component's name. */
  scope: string;
  /** What was planned, as the Gate keeps it. */
  settings: string;
  isSecret: boolean;
}

export async function fileReport(report: FiledReport): Promise<void> {
  const file = process.env[REPORT_FILE];
  if (file) await appendFile(file, `${JSON.stringify(report)}\n`);
}
