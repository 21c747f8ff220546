import { parseConfig } from "../../../planner/config.ts";
import { planBerth } from "../../../planner/up.ts";
import type { FiledReport } from "../../../core/report/file.ts";
import { type Change, type ChangeGroup, combine, type Report } from "../../../core/report/report.ts";
import { DAEMON_SETS } from "../../../kube/collections.ts";
import type { Preview, ResourceChange } from "./preview.ts";
import { connect, type Stack } from "./stack.ts";
import type { Applied } from "./state.ts";

/** Whether a change is of what state keeps of the agent. One with a note repairs or makes its DaemonSet. */
function isOfAgent({ kind }: ChangeGroup, { note }: Change): boolean {
  return kind === DAEMON_SETS.kind && note === undefined;
}

/** Another version of berth changes an agent that is still as it was rolled out. That is no drift. */
function withoutUpgrade({ agent }: Stack, group: ChangeGroup): ChangeGroup[] {
  const changes = group.changes.filter((each) => !isOfAgent(group, each) || each.from !== agent?.[each.subject]);
  return changes.length > 0 ? [{ ...group, changes }] : [];
}

/** What the settings of the last finished `up` would change today, which is drift. A preview may have planned them. */
export async function planLastUp(stack: Stack, planned: readonly FiledReport[] = []): Promise<Report> {
  const reports = stack.applied.map(async ({ site, settings }): Promise<Report> => {
    const same = planned.find((report) => report.scope === site.scope && report.settings === settings);
    if (same) return same;
    const config = parseConfig(JSON.parse(settings), site.cluster);
    return (await planBerth(config, { api: await connect(stack, [site]), site, isPreview: true })).report;
  });
  const { changes, findings } = combine(await Promise.all(reports));
  return { changes: changes.flatMap((group) => withoutUpgrade(stack, group)), findings };
}

/** Whether the stack file and berth's agent are those of the last `up`. Somebody's own program may differ in any way. */
function isSameProgram({ applied, settings, agent }: Stack, planned: readonly FiledReport[]): boolean {
  const isPlanned = ({ site, settings }: Applied): boolean =>
    planned.some((each) => each.scope === site.scope && each.settings === settings);
  const bringsNewAgent = combine(planned).changes.some((group) =>
    group.changes.some((each) => isOfAgent(group, each) && each.to !== agent?.[each.subject]),
  );
  return settings !== undefined && planned.length === applied.length && applied.every(isPlanned) && !bringsNewAgent;
}

/** After a `pulumi refresh`, state has an object's drift too. Then only the same program still knows what was applied. */
export function refreshedDrift(stack: Stack, { reports, resources, refreshed }: Preview): ResourceChange[] {
  if (!isSameProgram(stack, reports)) return [];
  return resources.filter(({ urn }) => urn.includes("$kubernetes:") && !refreshed.get(urn));
}

/** By resource name. The engine's events would not do: they hide every command of a config that has a secret. */
function smokeTestsIn(scope: string, settings: string): [string, string][] {
  const { smokeTests } = JSON.parse(settings) as { smokeTests?: Record<string, unknown> | null };
  return Object.entries(smokeTests ?? {}).map(([name, command]) => [`${scope}-smoke-${name}`, JSON.stringify(command)]);
}

/** A smoke test runs again after whatever else is applied. That is a change only if its command is another one. */
export function withoutReruns({ applied }: Stack, { reports, resources }: Preview): ResourceChange[] {
  const before = new Map(applied.flatMap(({ site, settings }) => smokeTestsIn(site.scope, settings)));
  const now = new Map(reports.flatMap(({ scope, settings }) => smokeTestsIn(scope, settings)));
  return resources.filter(
    ({ name, operation }) => operation !== "replace" || !now.has(name) || now.get(name) !== before.get(name),
  );
}
