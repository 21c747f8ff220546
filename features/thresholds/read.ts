import { claimantOf } from "../../core/overlay/claimant.ts";
import type { Checks } from "../../core/steps/checks.ts";
import { type KubeApi, unlessForbidden } from "../../kube/api.ts";
import { MACHINE_CONFIG_POOLS } from "../../kube/machine-config-pools.ts";
import { isClaimedBy, THRESHOLDS_PART } from "./claims.ts";
import { interruptedNodes } from "./hosts/pods.ts";
import { podsBoundTo } from "./hosts/readmission.ts";
import { thresholdsInEffect, usageOf } from "./kubelets.ts";
import { hasThresholds } from "./members.ts";
import { isBehind, mayRestart, nodeStatesOf, restores } from "./node-state.ts";
import { type MachineConfigPool, readMachineConfiguration } from "./openshift/objects.ts";
import { type ClaimsPlan, planClaims } from "./plan-claims.ts";
import type { ThresholdRequest, ThresholdSnapshot } from "./request.ts";

const NOTHING: ThresholdSnapshot = {
  kubeletConfigs: [],
  inEffect: new Map(),
  usage: new Map(),
  pods: new Map(),
  interrupted: [],
};

/** A first change that was cut off has left no claim on its host, so the claims alone do not say where to look. */
async function readInterrupted(
  api: KubeApi,
  { stack, isDestroy }: ThresholdRequest,
  checks: Checks,
  mayHaveHosts: boolean,
): Promise<string[]> {
  if (!mayHaveHosts && !isDestroy) return [];
  const reading = interruptedNodes(api, claimantOf(stack, THRESHOLDS_PART));
  const check = "the check for an interrupted change of thresholds";
  return (await (mayHaveHosts ? checks.required(check, reading) : unlessForbidden(reading))) ?? [];
}

/** Asks each kubelet what it has, and then reads the usage and the pods of those nodes where that will change. */
async function readNodes(
  api: KubeApi,
  { isDestroy }: ThresholdRequest,
  checks: Checks,
  claims: ClaimsPlan,
): Promise<Pick<ThresholdSnapshot, "inEffect" | "usage" | "pods">> {
  const { hosts, machineConfigPools, onAks } = claims;
  const claimed = [...hosts, ...machineConfigPools];
  const toAsk = new Set((isDestroy ? claimed.filter(restores) : [...claimed, ...onAks]).flatMap(({ nodes }) => nodes));
  const inEffect = await thresholdsInEffect(api, [...toAsk]);

  const states = nodeStatesOf(claims, { ...NOTHING, inEffect });
  const changing = claimed.flatMap(states).filter((state) => state.inEffect && (isBehind(state) || restores(state)));
  const restarting = hosts.flatMap(states).filter(mayRestart);
  const [usage, pods = new Map()] = await Promise.all([
    usageOf(
      api,
      changing.map(({ node }) => node),
    ),
    checks.required(
      "the check that restarted kubelets keep their pods",
      podsBoundTo(
        api,
        restarting.map(({ node }) => node),
      ),
    ),
  ]);
  return { inEffect, usage, pods };
}

/** Reads the cluster and its kubelets. A stack that has never had thresholds only looks for claims of its own. */
export async function readThresholds(
  api: KubeApi,
  request: ThresholdRequest,
  checks: Checks,
): Promise<ThresholdSnapshot> {
  const { stack, pools, nodes, hasClaims } = request;
  if (!hasClaims && !pools.some(hasThresholds) && !nodes.some((node) => isClaimedBy(stack, node))) {
    const machineConfigPools = await unlessForbidden(api.list<MachineConfigPool>(MACHINE_CONFIG_POOLS));
    if (!machineConfigPools?.some((pool) => isClaimedBy(stack, pool))) {
      return { ...NOTHING, machineConfigPools, interrupted: await readInterrupted(api, request, checks, false) };
    }
  }

  const { pools: machineConfigPools, configs: kubeletConfigs } = await readMachineConfiguration(api);
  const claims = planClaims(request, { machineConfigPools, kubeletConfigs });
  if (claims.isRefused) return { ...NOTHING, machineConfigPools, kubeletConfigs };
  const mayHaveHosts = claims.hosts.length > 0 || (hasClaims && machineConfigPools.length === 0);
  const [interrupted, ofNodes] = await Promise.all([
    readInterrupted(api, request, checks, mayHaveHosts),
    readNodes(api, request, checks, claims),
  ]);
  return { machineConfigPools, kubeletConfigs, interrupted, ...ofNodes };
}
