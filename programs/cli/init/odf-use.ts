import { listNames } from "../../../base/text.ts";
import { isRefusal } from "../../../core/report/finding.ts";
import type { StackContext } from "../../../core/steps/stack-context.ts";
import { type Discovery, ODF } from "../../../features/addons/odf/index.ts";
import type { Pool } from "../../../features/pools/index.ts";
import { parseConfig } from "../../../planner/config.ts";

type Use = Pool["odf"];

/** Somebody with no claims, so that the plan shows only what the taints call for. */
const NEWCOMER: StackContext = {
  cluster: { context: "", uid: "" },
  owner: "",
  component: "",
  consent: [],
  secrets: { certain: [] },
};

/** What stands between today and a pool with these taints and this use, as the real planner sees it. */
function whatItTakes(use: Use, taints: readonly string[], discovery: Discovery): string | undefined {
  const config = parseConfig({ pools: { trial: { nodes: "any", tolerate: taints, odf: use } } }, NEWCOMER.cluster);
  const members = config.pools.map((pool) => ({ pool, nodes: [] }));
  const request = { config, stack: NEWCOMER, members, claimedIn: [], strayTaints: [], isDestroy: false };
  const { changes, findings } = ODF.plan(request, discovery);
  if (findings.some(isRefusal)) return `odf: ${use} has to wait until ODF is in order.`;
  const objects = [...new Set(changes.map(({ object: { kind, name } }) => `${kind} ${name}`))];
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
