import type { StackContext } from "../../../core/steps/stack-context.ts";
import { MACHINE_CONFIG_POOLS } from "../../../kube/machine-config-pools.ts";
import { nameOf } from "../../../kube/objects.ts";
import { changesClaimsOnly, isClaimedBy, signalsOn } from "../claims.ts";
import { isBehind, type StatesOf } from "../node-state.ts";
import type { ClaimedObject, ClaimsPlan } from "../plan-claims.ts";
import type { ThresholdSnapshot } from "../request.ts";
import { intentsOf, type RoutePlan } from "../route-plan.ts";
import type { Intents } from "../work.ts";
import { planKubeletConfigs } from "./kubelet-configs.ts";
import { KUBELET_CONFIGS } from "./objects.ts";

export function planOpenShift(
  stack: StackContext,
  { machineConfigPools: claimed, nodesByPool }: ClaimsPlan,
  statesOf: StatesOf,
  { machineConfigPools: pools = [], kubeletConfigs: configs }: ThresholdSnapshot,
): RoutePlan & { toConfirm: Intents } {
  // A component that leaves its thresholds to others leaves their drift to them too.
  const targets = claimed
    .filter((pool) => isClaimedBy(stack, pool.after) || !changesClaimsOnly(pool))
    .map((pool) => ({
      pool: pool.before,
      wanted: signalsOn(pool.after),
      isBehind: statesOf(pool).some(isBehind) || (pool.after !== pool.before && !changesClaimsOnly(pool)),
      cases: statesOf(pool),
    }));
  const { report, due } = planKubeletConfigs(targets, { pools, configs }, nodesByPool);

  const isDue = ({ before }: ClaimedObject): boolean => due.includes(nameOf(before));
  const others = claimed.filter((pool) => !isDue(pool));
  const claimsOnly = intentsOf(others.filter(({ before, after }) => after !== before));
  const permissions = [
    ...(due.length > 0 ? ["create", "patch", "delete"].map((verb) => ({ verb, collection: KUBELET_CONFIGS })) : []),
    ...(due.length + claimsOnly.length > 0 ? [{ verb: "patch", collection: MACHINE_CONFIG_POOLS }] : []),
  ];
  const toConfirm = intentsOf(others.filter(({ after }) => isClaimedBy(stack, after)));
  return { ...report, rollouts: intentsOf(claimed.filter(isDue)), claimsOnly, toConfirm, permissions };
}
