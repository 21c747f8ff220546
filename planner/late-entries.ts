import { reportOverlay } from "../core/overlay/report.ts";
import { findUnvouchedRows } from "../core/overlay/trust.ts";
import { enforce } from "../core/steps/enforce.ts";
import type { Run } from "../core/steps/run.ts";
import { lateEntries, withKeepersClaims } from "../features/keeper/index.ts";
import { planPools, type PoolsWork } from "../features/pools/index.ts";
import { NODES } from "../kube/collections.ts";
import type { Node } from "../kube/objects.ts";
import type { Plan } from "./plan.ts";

export const LATE_REFUSAL =
  "Nodes joined while berth ran, and berth refuses to update what the keeper set on them. No toleration was removed.";

/** The writes that bring up to date what the keeper has written since the plan. Undefined if there are none. */
export async function planLateEntries(
  { goal, keeper, inventory, pools }: Plan,
  run: Run,
): Promise<PoolsWork | undefined> {
  if (keeper.action === "none" || keeper.lateSlots.length === 0) return undefined;
  const request = { stack: run.stack, pools: goal.config.pools, runsNodeservice: pools.viewpoint.runsNodeservice };
  const again = planPools(request, await run.api.list<Node>(NODES));
  const late = lateEntries(again.overlay, keeper.lateSlots);
  if (late.writes.length === 0) return undefined;

  const known = withKeepersClaims(inventory.claims, late, keeper.lateSlots);
  const findings = [
    ...again.findings.filter(({ code }) => code === "poolsDisagree"),
    ...reportOverlay(late).findings,
    ...findUnvouchedRows(late, known, run.stack.consent),
  ];
  enforce(findings, LATE_REFUSAL, run.stack);
  return { ...again.work, writes: late.writes };
}
