import pRetry from "p-retry";
import { hasStatus } from "../../../base/errors.ts";
import type { Intent } from "../../../core/overlay/merge.ts";
import { nodeSubject } from "../../../core/report/subject.ts";
import { enforce, Refusal } from "../../../core/steps/enforce.ts";
import type { Run } from "../../../core/steps/run.ts";
import type { KubeApi } from "../../../kube/api.ts";
import { MACHINE_CONFIG_POOLS } from "../../../kube/machine-config-pools.ts";
import { nameOf } from "../../../kube/objects.ts";
import { about } from "../findings.ts";
import { inherits, KUBELET_CONFIGS, type MachineConfigPool, readMachineConfiguration } from "../openshift/objects.ts";
import { reboots, revise, type Revision } from "../openshift/revision.ts";
import { confirm, follow, nodesOf } from "./follow.ts";
import { isRemoval, type ThresholdUpdate, updateFor } from "./update.ts";

async function write(api: KubeApi, { before, after }: Revision["writes"][number]): Promise<void> {
  if (before && after) await api.update(KUBELET_CONFIGS, before, after);
  else if (before) await api.delete(KUBELET_CONFIGS, nameOf(before));
  else if (after) await api.create(KUBELET_CONFIGS, after);
}

/** Gives the rendered config that the writes have made out of date, if they have. */
async function reviseConfigs(run: Run, update: ThresholdUpdate<MachineConfigPool>): Promise<string | undefined> {
  const name = nameOf(update.object);
  let outdated: string | undefined;
  async function attempt(): Promise<void> {
    const state = await readMachineConfiguration(run.api);
    const pool = state.pools.find((pool) => nameOf(pool) === name) ?? update.object;
    const revision = revise(pool, update.wanted, state);
    const unchanged = `MachineConfigPool ${name} was not changed.`;
    if (revision.obstacle) throw new Refusal(unchanged, [revision.obstacle]);
    if (reboots(revision)) {
      const nodes = await nodesOf(run.api, name, state.pools);
      enforce(about(nodes.map(nodeSubject), "kubeletConfigReboots", { pool: name }), unchanged, run.stack);
      outdated ??= pool.spec.configuration?.name;
    }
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

/** Updates MachineConfigPools one at a time, and stops at the first that fails. */
export async function rollOutToPools(
  run: Run,
  intents: ReadonlyMap<string, Intent>,
  trialSeconds: number,
): Promise<void> {
  const pools = await run.api.list<MachineConfigPool>(MACHINE_CONFIG_POOLS);
  const updates = pools.flatMap((pool) => {
    const intent = intents.get(nameOf(pool));
    return intent ? updateFor(run, MACHINE_CONFIG_POOLS, pool, intent) : [];
  });
  // A pool that others inherit from loses its thresholds first and gets them last, so that those never get them.
  const turnOf = (update: ThresholdUpdate<MachineConfigPool>): number =>
    pools.some((other) => inherits(other, update.object)) ? (isRemoval(update) ? -1 : 1) : 0;

  for (const update of updates.sort((a, b) => turnOf(a) - turnOf(b))) {
    await follow(run, update, await reviseConfigs(run, update));
    if (!isRemoval(update)) await confirm(run, nameOf(update.object), update.wanted, trialSeconds);
    await update.release();
    run.progress(`Done with MachineConfigPool ${nameOf(update.object)}.`);
  }
}
