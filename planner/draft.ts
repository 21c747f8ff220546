import { placeOf } from "../base/slot.ts";
import type { AddOns } from "../core/guards/forecast.ts";
import type { NodeChange } from "../core/guards/node-changes.ts";
import { findLostEntries } from "../core/overlay/inventory.ts";
import type { PlannedObject } from "../core/overlay/plan.ts";
import { patternsOf } from "../core/report/consent.ts";
import {
  ADD_ONS,
  type AddOnCode,
  type AddOnPlan,
  isIngressCanary,
  keepWordFor,
  keptOffBy,
  runsWordFor,
} from "../features/addons/index.ts";
import { keeperName, NAMESPACE as KEEPER_NAMESPACE } from "../features/keeper/contract/names.ts";
import { keeperForecast, type KeeperRequest } from "../features/keeper/index.ts";
import type { NodeServiceRequest } from "../features/nodeservice/index.ts";
import { planPools, type PoolsPlan, type PoolWithNodes } from "../features/pools/index.ts";
import { type ThresholdRequest, THRESHOLDS_PART } from "../features/thresholds/index.ts";
import { holdsTaints } from "../kube/list-items.ts";
import type { Node, Taint } from "../kube/objects.ts";
import { addOnQuery, type Goal } from "./goal.ts";

export interface Snapshot {
  nodes: Node[];
  /** By part: what each add-on's `read` gave. */
  addOns: ReadonlyMap<string, unknown>;
}

export type PlannedAddOn = AddOnPlan<AddOnCode, unknown> & { part: string };

/** The first half of a plan: what happens to nodes and add-ons. That decides what else has to be read. */
export interface Draft {
  pools: PoolsPlan;
  addOns: PlannedAddOn[];
  strayTaints: Taint[];
  /** All that the two above look at. */
  objects: PlannedObject[];
  keeper: KeeperRequest;
  nodeservice: NodeServiceRequest;
  thresholds: ThresholdRequest;
}

export function planAddOns(
  goal: Goal,
  { addOns: snapshots }: Snapshot,
  members: readonly PoolWithNodes[],
  changes: readonly NodeChange[],
  strayTaints: readonly Taint[],
): PlannedAddOn[] {
  return ADD_ONS.map((addOn) => {
    const { part } = addOn;
    const request = { ...addOnQuery(goal, part), stack: goal.stack, members, changes, strayTaints };
    return { part, ...addOn.plan(request, snapshots.get(part)) };
  });
}

/** What the guards need to know of the add-ons, and of the words that pools have for them. */
export function addOnsForGuards(
  { config, stack }: Goal,
  addOns: readonly PlannedAddOn[],
  members: readonly PoolWithNodes[],
): AddOns {
  return {
    forecasts: [...addOns.flatMap(({ forecasts }) => forecasts), keeperForecast(stack, config.pools)],
    isKeptOff: keptOffBy(members, config.addons),
    keepWordFor: (daemonSet) => keepWordFor(daemonSet, config.addons),
    hasFixedTolerations: isIngressCanary,
    runsWordFor,
  };
}

export function draftPlan(goal: Goal, snapshot: Snapshot): Draft {
  const { nodes } = snapshot;
  const { stack, config, inventory, isDestroy } = goal;
  const runsNodeservice = config.nodeservice !== undefined;
  const pools = planPools({ stack, pools: config.pools, runsNodeservice, accepted: inventory?.members }, nodes);
  const strayTaints = findLostEntries(pools.overlay, inventory?.claims ?? []).flatMap(({ slot, value }) =>
    holdsTaints(placeOf(slot).path) && value ? (value as Taint) : [],
  );
  const addOns = planAddOns(goal, snapshot, pools.members, pools.overlay.objects, strayTaints);

  // An up writes the nodes before these two, and a destroy after them.
  const later = {
    stack,
    nodes: isDestroy ? nodes : pools.overlay.objects.map(({ after }) => after),
    image: { image: config.image, imagePullSecrets: config.imagePullSecrets },
  };
  return {
    pools,
    addOns,
    strayTaints: [...new Map(strayTaints.map((taint) => [JSON.stringify(taint), taint])).values()],
    objects: [...addOns, pools].flatMap(({ overlays }) => overlays.flatMap(({ objects }) => objects)),
    keeper: {
      stack,
      config: config.keeper,
      runsNodeservice,
      hasAgents: inventory?.runsNodeservice ?? false,
      pools: config.pools,
      overlay: pools.overlay,
      allow: {
        evictions: patternsOf(config.allow, "evictions"),
        reboots: patternsOf(config.allow, "reboots"),
        stranding: patternsOf(config.allow, "stranding"),
      },
      image: later.image,
      known: inventory?.keeper,
    },
    nodeservice: {
      ...later,
      config: config.nodeservice,
      pools: config.pools,
      keeper: { namespace: KEEPER_NAMESPACE, account: keeperName(stack) },
      isKnown: inventory?.runsNodeservice ?? false,
      foundNamespace: inventory?.foundNamespace,
    },
    thresholds: {
      ...later,
      pools: pools.members.map(({ pool: { name, eviction }, nodes: members }) => ({ name, eviction, nodes: members })),
      isDestroy,
      hasClaims: inventory?.claims.some(({ part }) => part === THRESHOLDS_PART) ?? false,
      former: inventory?.formerThresholds,
    },
  };
}
