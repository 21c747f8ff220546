import { assessImpact } from "../core/guards/assess.ts";
import { readImpactInput } from "../core/guards/impact-input.ts";
import type { NodeChange } from "../core/guards/node-changes.ts";
import { applyWrites, lifts } from "../core/overlay/apply.ts";
import type { Rewrite } from "../core/overlay/write.ts";
import type { Finding } from "../core/report/finding.ts";
import { findUnreviewedChanges } from "../core/reviewed/changes.ts";
import { assertNoSafetyCheckSkipped, Checks } from "../core/steps/checks.ts";
import { enforce, Refusal, refusalsIn } from "../core/steps/enforce.ts";
import { withProgress } from "../core/steps/progress.ts";
import type { Run } from "../core/steps/run.ts";
import { ADD_ONS, type AnyAddOn } from "../features/addons/index.ts";
import { deployKeeper, restrainKeeper, settleKeeper } from "../features/keeper/index.ts";
import { applyNodeService, NODESERVICE_PART, relabelBy } from "../features/nodeservice/index.ts";
import {
  applyPools,
  narrowedTo,
  nodeRewrite,
  nodesOf,
  POOLS_PART,
  type PoolWithNodes,
} from "../features/pools/index.ts";
import { applyThresholds, THRESHOLDS_PART } from "../features/thresholds/index.ts";
import type { Node } from "../kube/objects.ts";
import { requirePermissions } from "../kube/permissions.ts";
import { addOnsForGuards, planAddOns } from "./draft.ts";
import { covers } from "./goal.ts";
import type { Planned } from "./index.ts";
import { LATE_REFUSAL, planLateEntries } from "./late-entries.ts";
import type { Plan } from "./plan.ts";
import { readSnapshot } from "./snapshot.ts";

/** A plan younger than this is as good as a new read, which takes about as long on a large cluster. */
const FRESH_MS = 2000;

function isFresh(basis: Planned["basis"]): basis is NonNullable<Planned["basis"]> {
  return basis !== undefined && Date.now() - basis.at < FRESH_MS;
}

function addOnOf(part: string): AnyAddOn | undefined {
  return ADD_ONS.find((addOn) => addOn.part === part);
}

/** Gives each node as the pools and the nodeservice leave it. */
function wholeRewrite({ pools, nodeservice }: Plan, { stack }: Run): Rewrite<Node> {
  const [rewrite, relabel] = [nodeRewrite(pools, stack), relabelBy(nodeservice)];
  return (node) => relabel(rewrite(node));
}

/** Only a pool that runs services needs its nodes to be checked again. */
function poolsAfter({ goal, pools }: Plan, changes: readonly NodeChange[]): PoolWithNodes[] {
  const nodes = changes.map(({ after }) => after);
  return goal.config.pools.map((pool) => ({
    pool,
    nodes: pool.runs.length > 0 ? nodesOf(pool, nodes, pools.viewpoint) : [],
  }));
}

/** Runs the guards once more, on the cluster as it is now, for what is left of the plan. Gives the nodes that it read. */
async function runGuards(plan: Plan, rewrite: Rewrite<Node>, refusal: string, run: Run): Promise<Node[]> {
  const { goal, strayTaints } = plan;
  const checks = new Checks();
  const snapshot = await readSnapshot(run.api, goal, checks);
  const changes = snapshot.nodes.map((before) => ({ before, after: rewrite(before) }));
  const pools = poolsAfter(plan, changes);
  const addOns = addOnsForGuards(goal, planAddOns(goal, snapshot, pools, changes, strayTaints), pools);
  const impact = await readImpactInput(run.api, { changes, ...addOns }, checks);
  assertNoSafetyCheckSkipped(checks.skipped);
  enforce(assessImpact(impact), refusal, run.stack);
  return snapshot.nodes;
}

function checkAgain(plan: Plan, rewrite: Rewrite<Node>, refusal: string, run: Run): Promise<Node[]> {
  return withProgress("Checking the cluster again", runGuards(plan, rewrite, refusal, run), run.progress);
}

/** Gives the add-ons their tolerations, and waits until those hold. Tells whether there was anything to wait for. */
async function addTolerations({ addOns, newTaints, keeper }: Plan, run: Run): Promise<boolean> {
  for (const { part, writes } of addOns) await applyWrites(run, part, writes, "add");
  const addsTaints = newTaints.length > 0 || (keeper.action === "deploy" && keeper.addsTaints);
  const awaited = addOns.filter(({ wait, isAdding }) => wait && (isAdding || addsTaints || run.isResuming));
  const taints = new Map([...newTaints, ...addOns.flatMap(({ nodesFirst }) => nodesFirst?.served ?? [])]);
  for (const { part, wait } of awaited) await addOnOf(part)?.untilHeld(wait, taints, run);
  return awaited.length > 0;
}

/** Gives the nodes what services need there, moves those, and waits until they are Ready. Tells whether there were any. */
async function moveServices({ plan, basis }: Planned, run: Run): Promise<boolean> {
  const moving = plan.addOns.filter(({ nodesFirst }) => nodesFirst);
  if (moving.length === 0) return false;
  const refusal = "The cluster has changed while berth waited, so no service was moved and no node was changed.";
  const nodes = isFresh(basis) ? basis.nodes : await checkAgain(plan, wholeRewrite(plan, run), refusal, run);
  const rounds = covers(plan.goal, POOLS_PART) ? moving.flatMap(({ nodesFirst }) => nodesFirst?.rounds ?? []) : [];
  for (const slots of rounds) await applyPools(narrowedTo(plan.pools, slots), nodes, run);
  for (const { part, wait } of moving) await addOnOf(part)?.move?.(wait, run);
  return true;
}

async function writeNodes({ plan, basis }: Planned, run: Run): Promise<void> {
  if (plan.pools.writes.length === 0) return;
  const hasBegun = plan.addOns.some(({ nodesFirst }) => nodesFirst?.rounds.length);
  const refusal = `Pods were scheduled on these nodes while berth waited, so no ${hasBegun ? "taint was set" : "node was changed"}.`;
  const nodes = isFresh(basis) ? basis.nodes : await checkAgain(plan, wholeRewrite(plan, run), refusal, run);
  await applyPools(plan.pools, nodes, run);
}

/** Nodes that have joined since the plan end as if they had been there before. */
async function writeLateNodes(plan: Plan, run: Run): Promise<void> {
  const work = await planLateEntries(plan, run);
  if (work) await applyPools(work, await checkAgain(plan, nodeRewrite(work, run.stack), LATE_REFUSAL, run), run);
}

/** The nodeservice's labels go with it. `rewrite` gives each node as the rest of the run leaves it. */
async function checkNodeServiceRemoval({ plan, basis }: Planned, rewrite: Rewrite<Node>, run: Run): Promise<void> {
  if (plan.nodeservice.action !== "remove" || !plan.nodeservice.stopsAgents || isFresh(basis)) return;
  await checkAgain(plan, rewrite, "The cluster has changed while berth ran, so the nodeservice was not removed.", run);
}

/** A nodeservice lists no disk without its keeper, so that goes only if the nodeservice still may. */
async function holdKeeperBack(planned: Planned, run: Run): Promise<void> {
  const { plan } = planned;
  if (plan.keeper.action === "remove") await checkNodeServiceRemoval(planned, wholeRewrite(plan, run), run);
  await restrainKeeper(plan.keeper, run);
}

/** A destroy has yet to restore the nodes at this point, and an up has written them. */
async function changeNodeService(planned: Planned, run: Run): Promise<void> {
  const { plan } = planned;
  await checkNodeServiceRemoval(
    planned,
    plan.goal.isDestroy ? wholeRewrite(plan, run) : relabelBy(plan.nodeservice),
    run,
  );
  await applyNodeService(plan.nodeservice, run);
}

async function liftTolerations(plan: Plan, run: Run): Promise<void> {
  if (!plan.addOns.some(({ writes }) => writes.some(lifts))) return;
  await checkAgain(plan, (node) => node, "The cluster has changed while berth ran, so no toleration was removed.", run);
  for (const { part, writes, wait } of plan.addOns) {
    if (wait) await addOnOf(part)?.beforeLift?.(wait, run);
    await applyWrites(run, part, writes, "lift");
  }
  for (const { part, wait } of plan.addOns) if (wait) await addOnOf(part)?.afterLift?.(wait, run);
}

/** Make before break: tolerations, a wait for them to take hold, the services, the nodes, and only then what is stale. */
async function applyToNodesAndAddOns({ plan: whole, basis }: Planned, run: Run): Promise<void> {
  const plan = { ...whole, addOns: whole.addOns.filter(({ part }) => covers(whole.goal, part)) };
  const hasWaited = await addTolerations(plan, run);
  if (!plan.goal.isDestroy) await holdKeeperBack({ plan, basis: hasWaited ? undefined : basis }, run);
  const hasMoved = await moveServices({ plan, basis: hasWaited ? undefined : basis }, run);
  if (covers(plan.goal, POOLS_PART)) await writeNodes({ plan, basis: hasWaited || hasMoved ? undefined : basis }, run);
  await deployKeeper(plan.keeper, () => writeLateNodes(plan, run), run);
  await liftTolerations(plan, run);
}

export function refusalsOf({ goal: { stack }, changes, findings }: Plan): Finding[] {
  return [...findUnreviewedChanges(changes, stack.reviewed), ...refusalsIn(findings, stack)];
}

export function refuseIfUnsafe(plan: Plan): void {
  const refusals = refusalsOf(plan);
  const message = `berth refuses this ${plan.goal.isDestroy ? "destroy" : "change"}, and has written nothing.`;
  if (refusals.length > 0) throw new Refusal(message, refusals);
}

/** Carries a plan out in the safe order, which a destroy goes through backwards. All checks come before any write. */
export async function applyPlan(planned: Planned, run: Run): Promise<void> {
  const { plan } = planned;
  refuseIfUnsafe(plan);
  if (plan.isDue) assertNoSafetyCheckSkipped(plan.findings);
  await requirePermissions(run.api, plan.permissions);

  const steps = [
    () => applyToNodesAndAddOns(planned, run),
    () => covers(plan.goal, NODESERVICE_PART) && changeNodeService(planned, run),
    () => covers(plan.goal, THRESHOLDS_PART) && applyThresholds(plan.thresholds, run),
  ];
  if (plan.goal.isDestroy) await holdKeeperBack(planned, run);
  for (const step of plan.goal.isDestroy ? steps.toReversed() : steps) await step();
  await settleKeeper(plan.keeper, run);
}
