import pRetry from "p-retry";
import type { Run } from "../../../engine/lifecycle.ts";
import { consentOf, howToConsent } from "../../../engine/site.ts";
import { waitFor } from "../../../engine/wait.ts";
import { type KubeApi, unlessMissing } from "../../../kube/api.ts";
import { NODES, pathOf } from "../../../kube/collections.ts";
import { hasStatus, UserError } from "../../../kube/errors.ts";
import { mergePatch, withValueAt } from "../../../kube/json.ts";
import { nameOf, type Node } from "../../../kube/objects.ts";
import type { Intent } from "../../../overlay/merge.ts";
import { MACHINE_CONFIG_POOLS, machineConfigPoolOf } from "../../guards/machine-config-pools.ts";
import { thresholdsInEffect } from "../kubelets.ts";
import { type Signals, signalsText, unmet } from "../signals.ts";
import { type Errand, errandFor, type EvictionSpec } from "../work.ts";
import {
  CURRENT_CONFIG,
  degradationOf,
  failureOf,
  inherits,
  isFor,
  isSettled,
  KUBELET_CONFIGS,
  type MachineConfigPool,
  NODE_STATE,
  readMachineConfiguration,
} from "./objects.ts";
import { reboots, revise, type Revision } from "./revision.ts";

/** For one node. The operator itself reports a drain as failed after an hour. */
const REBOOT_MS = 75 * 60_000;

async function write(api: KubeApi, { before, after }: Revision["writes"][number]): Promise<void> {
  if (before && after) {
    const patch = withValueAt(
      mergePatch(before, after),
      ["metadata", "resourceVersion"],
      before.metadata.resourceVersion,
    );
    await api.patch(KUBELET_CONFIGS, nameOf(before), patch);
  } else if (before)
    await unlessMissing(api.request({ method: "DELETE", path: pathOf(KUBELET_CONFIGS, nameOf(before)) }));
  else await api.request({ method: "POST", path: pathOf(KUBELET_CONFIGS), body: { ...KUBELET_CONFIGS, ...after } });
}

/** Gives the rendered config that the writes have made out of date, if they have. */
async function reviseConfigs(run: Run, errand: Errand<MachineConfigPool>): Promise<string | undefined> {
  const name = nameOf(errand.object);
  let outdated: string | undefined;
  async function attempt(): Promise<void> {
    const state = await readMachineConfiguration(run.api);
    const pool = state.pools.find((pool) => nameOf(pool) === name) ?? errand.object;
    const revision = revise(pool, errand.wanted, state);
    if (revision.obstacle) throw new UserError(`MachineConfigPool ${name} was not changed: ${revision.obstacle}`);
    if (reboots(revision) && (pool.status?.machineCount ?? 0) > 0 && !consentOf(run.site).has("reboots")) {
      throw new UserError(`The nodes of MachineConfigPool ${name} would reboot. ${howToConsent("reboots")}`);
    }
    if (reboots(revision)) outdated ??= pool.spec.configuration?.name;
    await errand.claim();
    for (const change of revision.writes) await write(run.api, change);
  }
  await pRetry(attempt, {
    retries: 10,
    minTimeout: 20,
    maxTimeout: 1000,
    shouldRetry: ({ error }) => hasStatus(error, 409),
  });
  return outdated;
}

async function nodesOf(api: KubeApi, name: string, pools: readonly MachineConfigPool[]): Promise<Node[]> {
  return api.list<Node>(NODES, { keep: (node) => machineConfigPoolOf(node, pools)?.metadata.name === name });
}

/** Follows the operator until the pool has rebooted into its new config. */
async function follow(run: Run, { object, wanted }: Errand<MachineConfigPool>, outdated?: string): Promise<void> {
  const what = `MachineConfigPool ${nameOf(object)}`;
  const advice = "The change stays in place and the operator carries on with it. Run the command again to follow it.";
  async function outstanding(): Promise<string[]> {
    const { pools, configs } = await readMachineConfiguration(run.api);
    const pool = pools.find((pool) => nameOf(pool) === nameOf(object));
    if (!pool) return [];
    const own = configs.filter((config) => isFor(config, pool));
    const unseen = own.filter(
      ({ metadata, status }) => metadata.deletionTimestamp ?? status?.observedGeneration !== metadata.generation,
    );
    const failed = own.find((config) => !unseen.includes(config) && failureOf(config));
    if (failed)
      throw new UserError(`The operator has turned down KubeletConfig ${nameOf(failed)}: ${failureOf(failed) ?? ""}`);

    const target = pool.spec.configuration?.name;
    const isRendered = unseen.length === 0 && (outdated === undefined || target !== outdated);
    if (isRendered && isSettled(pool)) return [];
    const degradation = degradationOf(pool);
    if (
      degradation &&
      (isRendered ||
        pool.status?.conditions?.some(({ type, status }) => type === "RenderDegraded" && status === "True"))
    ) {
      throw new UserError(`${what} is degraded: ${degradation}\nMend that, or take the change back. ${advice}`);
    }
    if (pool.spec.paused && isRendered) {
      const paused = `${what} is paused, so its nodes keep their present thresholds until it is unpaused.`;
      if (Object.keys(wanted).length > 0) throw new UserError(`${paused} Run the command again then.`);
      run.warn(paused);
      return [];
    }
    const behind = (await nodesOf(run.api, nameOf(pool), pools)).flatMap(({ metadata: { name, annotations = {} } }) => {
      if (isRendered && annotations[CURRENT_CONFIG] === target) return [];
      return `${name} (${annotations[NODE_STATE] === "Working" ? "rebooting" : "in line"})`;
    });
    return [
      ...behind.sort((a, b) => Number(b.endsWith("(rebooting)")) - Number(a.endsWith("(rebooting)"))),
      "the pool's status",
    ];
  }
  await waitFor({ what, patienceMs: REBOOT_MS, outstanding, advice }, run);
}

/** The operator does not check thresholds, and a drop-in can override it. Only the kubelets can tell. */
async function confirm(run: Run, name: string, wanted: Signals, seconds: number): Promise<void> {
  const nodes = await nodesOf(run.api, name, await run.api.list<MachineConfigPool>(MACHINE_CONFIG_POOLS));
  const outstanding = async (): Promise<string[]> =>
    [...(await thresholdsInEffect(run.api, nodes))].flatMap(([node, { value, whyNot }]) => {
      if (!value) return `${node} (${whyNot})`;
      return unmet(wanted, value.hard).length > 0 ? `${node} (has ${signalsText(value.hard)})` : [];
    });
  const advice = `MachineConfigPool ${name} is up to date. If a kubelet has other values, look for a MachineConfig that overrides them.`;
  await waitFor(
    { what: `/configz to show ${signalsText(wanted)}`, patienceMs: seconds * 1000, outstanding, advice },
    run,
  );
}

/** Sees to MachineConfigPools one at a time, and stops at the first that fails. */
export async function rollOutToPools(
  run: Run,
  spec: EvictionSpec,
  intents: ReadonlyMap<string, Intent>,
): Promise<void> {
  const pools = await run.api.list<MachineConfigPool>(MACHINE_CONFIG_POOLS);
  const errands = pools.flatMap((pool) => {
    const intent = intents.get(nameOf(pool));
    return intent ? errandFor(run, MACHINE_CONFIG_POOLS, pool, intent) : [];
  });
  const isWanted = ({ wanted }: Errand<MachineConfigPool>): boolean => Object.keys(wanted).length > 0;
  // A pool that others inherit from loses its thresholds first and gets them last, so that they never reach an heir.
  const turnOf = (errand: Errand<MachineConfigPool>): number =>
    pools.some((heir) => inherits(heir, errand.object)) ? (isWanted(errand) ? 1 : -1) : 0;

  for (const errand of errands.sort((a, b) => turnOf(a) - turnOf(b))) {
    await follow(run, errand, await reviseConfigs(run, errand));
    if (isWanted(errand)) await confirm(run, nameOf(errand.object), errand.wanted, spec.trialSeconds);
    await errand.release();
  }
}
