import { Checks } from "../core/steps/checks.ts";
import type { StackContext } from "../core/steps/stack-context.ts";
import type { KubeApi } from "../kube/api.ts";
import type { Node } from "../kube/objects.ts";
import { type Config, parseConfig } from "./config.ts";
import { draftPlan } from "./draft.ts";
import type { Goal } from "./goal.ts";
import type { Inventory } from "./inventory.ts";
import { finishPlan, type Plan } from "./plan.ts";
import { readDetails, readSnapshot } from "./snapshot.ts";

export interface Planned {
  plan: Plan;
  /** The nodes that it was made from, and when it was done. A run that follows at once need not read them again. */
  basis?: { nodes: readonly Node[]; at: number };
}

async function planFor(api: KubeApi, goal: Goal): Promise<Planned> {
  const checks = new Checks();
  const { nodes, addOns } = await readSnapshot(api, goal, checks);
  const draft = draftPlan(goal, nodes, addOns);
  const plan = finishPlan(goal, draft, await readDetails(api, draft, checks));
  return { plan, basis: { nodes, at: Date.now() } };
}

/** Reads the cluster, and works out what `up` does and what follows from it. It writes nothing. */
export function planUp(
  api: KubeApi,
  stack: StackContext,
  config: Config,
  inventory?: Inventory,
  declared?: string[],
): Promise<Planned> {
  return planFor(api, { stack, config, inventory, declared, isDestroy: false });
}

/** The same for undoing all that a component has done, or only some `parts` of it. */
export function planDestroy(
  api: KubeApi,
  stack: StackContext,
  inventory: Inventory,
  parts?: string[],
): Promise<Planned> {
  const config = { ...parseConfig({}, stack.cluster), ...inventory.image };
  return planFor(api, { stack, config, inventory, isDestroy: true, parts });
}
