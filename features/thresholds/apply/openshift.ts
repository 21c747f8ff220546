import pRetry from "p-retry";
import type { Run } from "../../../core/steps/lifecycle.ts";
import { consentOf, howToConsent } from "../../../core/steps/stack-context.ts";
import { type KubeApi, unlessMissing } from "../../../kube/api.ts";
import { pathOf } from "../../../kube/collections.ts";
import { hasStatus, UserError } from "../../../base/errors.ts";
import { mergePatch, withValueAt } from "../../../base/json.ts";
import { nameOf } from "../../../kube/objects.ts";
import type { Intent } from "../../../core/overlay/merge.ts";
import { MACHINE_CONFIG_POOLS } from "../../../core/guards/machine-config-pools.ts";
import { type ThresholdUpdate, updateFor, type EvictionSpec, isRemoval } from "../work.ts";
import { confirm, follow } from "./follow.ts";
import { inherits, KUBELET_CONFIGS, type MachineConfigPool, readMachineConfiguration } from "../openshift/objects.ts";
import { reboots, revise, type Revision } from "../openshift/revision.ts";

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
async function reviseConfigs(run: Run, update: ThresholdUpdate<MachineConfigPool>): Promise<string | undefined> {
  const name = nameOf(update.object);
  let outdated: string | undefined;
  async function attempt(): Promise<void> {
    const state = await readMachineConfiguration(run.api);
    const pool = state.pools.find((pool) => nameOf(pool) === name) ?? update.object;
    const revision = revise(pool, update.wanted, state);
    if (revision.obstacle) throw new UserError(`MachineConfigPool ${name} was not changed: ${revision.obstacle}`);
    if (reboots(revision) && (pool.status?.machineCount ?? 0) > 0 && !consentOf(run.site).has("reboots")) {
      throw new UserError(`The nodes of MachineConfigPool ${name} would reboot. ${howToConsent("reboots")}`);
    }
    if (reboots(revision)) outdated ??= pool.spec.configuration?.name;
    await update.claim();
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

/** Sees to MachineConfigPools one at a time, and stops at the first that fails. */
export async function rollOutToPools(
  run: Run,
  spec: EvictionSpec,
  intents: ReadonlyMap<string, Intent>,
): Promise<void> {
  const pools = await run.api.list<MachineConfigPool>(MACHINE_CONFIG_POOLS);
  const updates = pools.flatMap((pool) => {
    const intent = intents.get(nameOf(pool));
    return intent ? updateFor(run, MACHINE_CONFIG_POOLS, pool, intent) : [];
  });
  // A pool that others inherit from loses its thresholds first and gets them last, so that they never reach an heir.
  const turnOf = (update: ThresholdUpdate<MachineConfigPool>): number =>
    pools.some((heir) => inherits(heir, update.object)) ? (isRemoval(update) ? -1 : 1) : 0;

  for (const update of updates.sort((a, b) => turnOf(a) - turnOf(b))) {
    await follow(run, update, await reviseConfigs(run, update));
    if (!isRemoval(update)) await confirm(run, nameOf(update.object), update.wanted, spec.trialSeconds);
    await update.release();
    run.progress(`Done with MachineConfigPool ${nameOf(update.object)}.`);
  }
}
