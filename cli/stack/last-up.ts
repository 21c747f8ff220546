import { parseConfig } from "../../components/config.ts";
import { planBerth } from "../../components/plan.ts";
import type { FiledReport } from "../../components/report-file.ts";
import { combine, type Report } from "../../components/report.ts";
import { connect, type Stack } from "./stack.ts";

/** What the settings of the last finished `up` would change today, which is drift. A preview may have planned them. */
export async function planLastUp(stack: Stack, planned: readonly FiledReport[] = []): Promise<Report> {
  const reports = stack.applied.map(async ({ site, settings }): Promise<Report> => {
    const same = planned.find((report) => report.scope === site.scope && report.settings === settings);
    if (same) return same;
    const config = parseConfig(JSON.parse(settings), site.cluster);
    return (await planBerth(config, { api: await connect(stack, [site]), site, isPreview: true })).report;
  });
  return combine(await Promise.all(reports));
}

export function hasSameSettings({ applied }: Stack, planned: readonly FiledReport[]): boolean {
  return (
    planned.length === applied.length &&
    applied.every(({ site, settings }) =>
      planned.some((each) => each.scope === site.scope && each.settings === settings),
    )
  );
}
