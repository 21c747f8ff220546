import { ofStack } from "../../core/overlay/claimant.ts";
import { type OverlayPlan, type PlannedObject, planOverlay } from "../../core/overlay/plan.ts";
import { claimedSlots } from "../../core/overlay/views.ts";
import { isRefusal } from "../../core/report/finding.ts";
import { type Collection, NODES } from "../../kube/collections.ts";
import { MACHINE_CONFIG_POOLS } from "../../kube/machine-config-pools.ts";
import { type KubeObject, nameOf, type Node } from "../../kube/objects.ts";
import { assign } from "./assign.ts";
import { isClaimedBy, THRESHOLDS_PART } from "./claims.ts";
import type { ThresholdFinding } from "./findings.ts";
import { type EvictionPool, hasThresholds, type Member, membersOf } from "./members.ts";
import { type NodesByPool, nodesByPool } from "./openshift/match.ts";
import type { MachineConfigPool } from "./openshift/objects.ts";
import type { ThresholdRequest } from "./request.ts";

/** A Node or a MachineConfigPool that this component claims or will claim, and the nodes that it stands for. */
export interface ClaimedObject<T = KubeObject> extends PlannedObject<T> {
  nodes: readonly Node[];
}

/** The part of a plan that needs no kubelet's word. It decides which kubelets are asked. */
export interface ClaimsPlan {
  overlay: OverlayPlan;
  hosts: ClaimedObject[];
  machineConfigPools: ClaimedObject<MachineConfigPool>[];
  onAks: EvictionPool[];
  /** By node name. */
  members: ReadonlyMap<string, Member>;
  nodesByPool: NodesByPool;
  findings: ThresholdFinding[];
  /** The pools do not fit the cluster or each other, so nothing more can be planned. */
  isRefused: boolean;
}

export function planClaims(request: ThresholdRequest, listed: readonly MachineConfigPool[] | undefined): ClaimsPlan {
  const { stack, nodes } = request;
  const [pools, machineConfigPools] = [request.pools.filter(hasThresholds), listed ?? []];
  const byPool = nodesByPool(nodes, machineConfigPools);
  // Any component of the stack counts, so that a renamed one finds what it held.
  const isHeld = (pool: KubeObject): boolean =>
    claimedSlots(pool, ofStack(stack.owner)).length > 0 && !pools.some(({ name }) => name === nameOf(pool));
  const { members, findings: overlaps } = membersOf(pools);
  const assignment = assign(pools, nodes, { pools: machineConfigPools, members: byPool, isHeld });
  const findings = [...overlaps, ...assignment.findings];

  const live = [
    { source: NODES, objects: nodes },
    ...(listed ? [{ source: MACHINE_CONFIG_POOLS, objects: listed }] : []),
  ];
  const overlay = planOverlay<KubeObject>(stack, { part: THRESHOLDS_PART, live, groups: assignment.groups });
  const claimedIn = <T>({ kind }: Collection): PlannedObject<T>[] =>
    overlay.objects.filter(
      ({ source, before, after, conflicts }) =>
        source.kind === kind && (after !== before || conflicts.length > 0 || isClaimedBy(stack, after)),
    ) as PlannedObject<T>[];
  return {
    overlay,
    hosts: claimedIn<Node>(NODES).map((host) => ({ ...host, nodes: [host.before] })),
    machineConfigPools: claimedIn<MachineConfigPool>(MACHINE_CONFIG_POOLS).map((pool) => ({
      ...pool,
      nodes: byPool.get(nameOf(pool.before)) ?? [],
    })),
    onAks: assignment.onAks,
    members: new Map(members.map((member) => [nameOf(member.node), member])),
    nodesByPool: byPool,
    findings,
    isRefused: findings.some(isRefusal),
  };
}
