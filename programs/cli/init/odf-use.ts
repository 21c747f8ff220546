import { parseConfig } from "../../../planner/config.ts";
import type { Pool } from "../../../features/pools/schema.ts";
import { isRefusal } from "../../../core/report/report.ts";
import type { Discovery } from "../../../features/addons/odf/discover.ts";
import { planOdf } from "../../../features/addons/odf/plan.ts";
import { wantedBy } from "../../../features/addons/odf/wanted.ts";
import type { StackContext } from "../../../core/steps/stack-context.ts";
import { listNames } from "../../../base/text.ts";

type Use = Pool["odf"];

/** Somebody with no claims, so that the plan shows only what the taints call for. */
const NEWCOMER: StackContext = { cluster: { context: "", uid: "" }, owner: "", scope: "", allow: [] };

/** What stands between today and a pool with these taints and this use, as the real planner sees it. */
function whatItTakes(use: Use, taints: readonly string[], discovery: Discovery): string | undefined {
  const config = parseConfig({ pools: { trial: { nodes: "any", tolerate: taints, odf: use } } }, NEWCOMER.cluster);
  const { changes, findings } = planOdf(config.odf, wantedBy(config.odf, config.pools), discovery, NEWCOMER).report;
  if (findings.some(isRefusal)) return `odf: ${use} has to wait until ODF is in order.`;
  const objects = [...new Set(changes.flatMap(({ kind, names }) => names.map((name) => `${kind} ${name}`)))];
  return objects.length > 0 ? `odf: ${use} would add tolerations to ${listNames(objects)}.` : undefined;
}

/** The most that ODF does on such nodes already, so that stating it changes nothing, and what more would take. */
export function odfUseOf(
  taints: readonly string[],
  hostsOdf: boolean,
  discovery: Discovery,
): { use: Use; notes: string[] } {
  const notes: string[] = [];
  for (const use of hostsOdf ? (["host", "mount"] as const) : (["mount"] as const)) {
    const obstacle = whatItTakes(use, taints, discovery);
    if (obstacle === undefined) return { use, notes };
    notes.push(obstacle);
  }
  return { use: "none", notes };
}
