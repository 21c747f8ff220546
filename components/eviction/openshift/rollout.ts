import pRetry from "p-retry";
import type { Run } from "../../../engine/lifecycle.ts";
import { consentOf, howToConsent } from "../../../engine/site.ts";
import { type KubeApi, unlessMissing } from "../../../kube/api.ts";
import { pathOf } from "../../../kube/collections.ts";
import { hasStatus, UserError } from "../../../kube/errors.ts";
import { mergePatch, withValueAt } from "../../../kube/json.ts";
import { nameOf } from "../../../kube/objects.ts";
import type { Intent } from "../../../overlay/merge.ts";
import { MACHINE_CONFIG_POOLS } from "../../guards/machine-config-pools.ts";
import { type Errand, errandFor, type EvictionSpec, isRemoval } from "../work.ts";
import { confirm, follow } from "./follow.ts";
import { inherits, KUBELET_CONFIGS, type MachineConfigPool, readMachineConfiguration } from "./objects.ts";
import { reboots, revise, type Revision } from "./revision.ts";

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
  // A pool that others inherit from loses its thresholds first and gets them last, so that they never reach an heir.
  const turnOf = (errand: Errand<MachineConfigPool>): number =>
    pools.some((heir) => inherits(heir, errand.object)) ? (isRemoval(errand) ? -1 : 1) : 0;

  for (const errand of errands.sort((a, b) => turnOf(a) - turnOf(b))) {
    await follow(run, errand, await reviseConfigs(run, errand));
    if (!isRemoval(errand)) await confirm(run, nameOf(errand.object), errand.wanted, spec.trialSeconds);
    await errand.release();
    run.progress(`Done with MachineConfigPool ${nameOf(errand.object)}.`);
  }
}
