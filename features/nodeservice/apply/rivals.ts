import type { Address } from "../../../core/installs/address.ts";
import { enforce } from "../../../core/steps/enforce.ts";
import type { Run } from "../../../core/steps/run.ts";
import type { KubeObject } from "../../../kube/objects.ts";
import { finding, rivalFindings } from "../findings.ts";
import { OBJECTS } from "../objects.ts";
import { RUNS_AGENTS } from "../removal.ts";

function getAll({ api }: Run, addresses: readonly Address[]): Promise<(KubeObject | undefined)[]> {
  return Promise.all(addresses.map(({ collection, name }) => api.get(collection, name)));
}

/** Checks again, because the steps before this one can take long. */
export async function refuseRival(run: Run): Promise<void> {
  const rivals = rivalFindings(await getAll(run, [OBJECTS.daemonSet, OBJECTS.nodesRole]), run.stack.owner);
  enforce(rivals, "Another nodeservice was deployed during this run, so berth did not deploy its own.", run.stack);
}

/** False, with a warning, if another nodeservice has taken this one's place since the plan. */
export async function isStillOwn(run: Run): Promise<boolean> {
  const isReplaced = rivalFindings(await getAll(run, RUNS_AGENTS), run.stack.owner).length > 0;
  if (isReplaced) run.warn([finding("nodeserviceReplaced")]);
  return !isReplaced;
}
