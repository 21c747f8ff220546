import type { StackContext } from "../../../core/steps/stack-context.ts";
import type { KubeApi } from "../../../kube/api.ts";
import { hasStatus } from "../../../base/errors.ts";
import type { Node } from "../../../kube/objects.ts";
import { claimantOf } from "../../../core/overlay/claimant.ts";
import { withoutClaims } from "../../../core/overlay/views.ts";
import type { Finding } from "../../../core/report/report.ts";
import { isClaimedBy, PART, signalsOn } from "../claims.ts";
import { nodesByPool } from "./match.ts";
import { readMachineConfiguration } from "./objects.ts";
import { planKubeletConfigs } from "./plan.ts";

/** The reboots that it takes to undo a component's thresholds. */
export async function findRebootsOfDestroy(
  api: KubeApi,
  site: StackContext,
  nodes: readonly Node[],
): Promise<Finding[]> {
  const state = await readMachineConfiguration(api).catch((error: unknown) => {
    // Most stacks have no thresholds and need no such permission. One that has fails at its own step, which is next.
    if (hasStatus(error, 403)) return { pools: [], configs: [] };
    throw error;
  });
  const isOurs = (claimant: string): boolean => claimant === claimantOf(site, PART);
  const targets = state.pools
    .filter((pool) => isClaimedBy(site, pool))
    .map((pool) => ({ pool, wanted: signalsOn(withoutClaims(pool, isOurs)), isBehind: true, subjects: [] }));
  if (targets.length === 0) return [];
  const { findings } = planKubeletConfigs(targets, state, nodesByPool(nodes, state.pools)).report;
  return findings.filter(({ consent }) => consent);
}
