import { isDeepStrictEqual } from "node:util";
import { Refusal } from "../../../core/steps/enforce.ts";
import type { Run } from "../../../core/steps/run.ts";
import { waitFor } from "../../../core/steps/wait.ts";
import type { KubeApi } from "../../../kube/api.ts";
import { NODES } from "../../../kube/collections.ts";
import { UserError } from "../../../base/errors.ts";
import { nameOf, type Node } from "../../../kube/objects.ts";
import { MACHINE_CONFIG_POOLS } from "../../../kube/machine-config-pools.ts";
import { thresholdsInEffect } from "../kubelets.ts";
import { type Signals, signalsText, unmet } from "../contract/signals.ts";
import { finding } from "../findings.ts";
import { nodesByPool } from "../openshift/match.ts";
import {
  CURRENT_CONFIG,
  degradationOf,
  failureOf,
  hasCondition,
  isFor,
  isSettled,
  isTakenUp,
  type MachineConfigPool,
  NODE_STATE,
  readMachineConfiguration,
} from "../openshift/objects.ts";
import { isRemoval, type ThresholdUpdate } from "./update.ts";

/** For one node. The operator itself reports a drain as failed after an hour. */
const REBOOT_MS = 75 * 60_000;
const CARRIES_ON =
  "The change stays in place, and the machine config operator continues to roll it out. Run the command again to wait for it.";

export async function nodesOf(api: KubeApi, name: string, pools: readonly MachineConfigPool[]): Promise<Node[]> {
  // This is asked every few seconds for hours, so the server leaves out the nodes that the pool cannot have.
  const { matchLabels = {} } = pools.find((pool) => nameOf(pool) === name)?.spec.nodeSelector ?? {};
  const labelSelector = Object.entries(matchLabels)
    .map((pair) => pair.join("="))
    .join(",");
  return nodesByPool(await api.list<Node>(NODES, { labelSelector }), pools).get(name) ?? [];
}

/** The nodes that do not run this rendered config, those that are rebooting first. */
function behind(nodes: readonly Node[], rendered: string | undefined): string[] {
  const isRebooting = ({ metadata }: Node): boolean => metadata.annotations?.[NODE_STATE] === "Working";
  return nodes
    .filter(({ metadata }) => (metadata.annotations?.[CURRENT_CONFIG] ?? rendered) !== rendered)
    .sort((a, b) => Number(isRebooting(b)) - Number(isRebooting(a)))
    .map((node) => `${nameOf(node)} (${isRebooting(node) ? "draining or rebooting" : "waiting for its turn"})`);
}

/** What a pool was rendered as before a change. */
export interface Outdated {
  configuration: MachineConfigPool["spec"]["configuration"];
  /** An edit that renders the same leaves no trace. It counts as rendered this long after the operator took it up. */
  seconds: number;
}

/** Follows the operator until it has rendered the pool anew, and the nodes run with that. */
export async function follow(run: Run, update: ThresholdUpdate<MachineConfigPool>, outdated?: Outdated): Promise<void> {
  const name = nameOf(update.object);
  const what = `MachineConfigPool ${name}`;
  let takenUpAt: number | undefined;
  function isRenderedAnew({ spec }: MachineConfigPool): boolean {
    takenUpAt ??= Date.now();
    if (!outdated || !isDeepStrictEqual(spec.configuration, outdated.configuration)) return true;
    return Date.now() - takenUpAt >= outdated.seconds * 1000;
  }
  async function outstanding(): Promise<string[]> {
    const { pools, configs } = await readMachineConfiguration(run.api);
    const pool = pools.find((pool) => nameOf(pool) === name);
    if (!pool) return [];
    const own = configs.filter((config) => isFor(config, pool));
    for (const config of own.filter(isTakenUp)) {
      const failure = failureOf(config);
      if (failure)
        throw new UserError(
          "incomplete",
          `The machine config operator rejected KubeletConfig ${nameOf(config)}: ${failure}`,
        );
    }

    const rendered = pool.spec.configuration?.name;
    const isRendered = own.every(isTakenUp) && isRenderedAnew(pool);
    // A node that a label has only just moved here is behind before the pool's status says so.
    const left = behind(await nodesOf(run.api, name, pools), isRendered ? rendered : undefined);
    if (isRendered && isSettled(pool) && left.length === 0) return [];

    const degradation = degradationOf(pool);
    if (degradation && (isRendered || hasCondition(pool, "RenderDegraded"))) {
      throw new UserError(
        "incomplete",
        `${what} is degraded: ${degradation}\nFix that, or revert the change. ${CARRIES_ON}`,
      );
    }
    if (!isRendered || !pool.spec.paused) return [...left, "the machine config operator"];
    const paused = [finding("thresholdsStayWhilePaused", { pool: name })];
    if (!isRemoval(update))
      throw new Refusal("The thresholds are not in effect yet. Run the command again later.", paused);
    run.warn(paused);
    return [];
  }
  await waitFor({ what, stallTimeoutMs: REBOOT_MS, outstanding, advice: CARRIES_ON }, run);
}

/** The operator does not check thresholds, and a drop-in can override it. Only the kubelets can tell. */
export async function confirm(run: Run, name: string, wanted: Signals, seconds: number): Promise<void> {
  const nodes = await nodesOf(run.api, name, await run.api.list<MachineConfigPool>(MACHINE_CONFIG_POOLS));
  const outstanding = async (): Promise<string[]> =>
    [...(await thresholdsInEffect(run.api, nodes))].flatMap(([node, { value, whyNot }]) => {
      if (!value) return `${node} (${whyNot})`;
      return unmet(wanted, value.hard).length > 0 ? `${node} (has ${signalsText(value.hard)})` : [];
    });
  const what = `/configz to show ${signalsText(wanted)}`;
  const advice = `MachineConfigPool ${name} is up to date. If a kubelet has other values, look for a MachineConfig that overrides them.`;
  await waitFor({ what, stallTimeoutMs: seconds * 1000, outstanding, advice }, run);
}
