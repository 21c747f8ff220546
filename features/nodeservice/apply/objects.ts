import { UserError } from "../../../base/errors.ts";
import { listNames } from "../../../base/text.ts";
import { rewriteAll } from "../../../core/overlay/write.ts";
import { enforce } from "../../../core/steps/enforce.ts";
import type { Run } from "../../../core/steps/run.ts";
import type { KubeObject } from "../../../kube/objects.ts";
import { ownerOf } from "../contract/names.ts";
import { withExactFields } from "../exact-fields.ts";
import { differingFields, fieldSlot } from "../fields.ts";
import { finding, rivalFindings } from "../findings.ts";
import type { Manifest } from "../manifests.ts";
import { type Address, OBJECTS } from "../objects.ts";
import { RUNS_AGENTS } from "../removal.ts";
import type { Deployment } from "../work.ts";

function getAll({ api }: Run, addresses: readonly Address[]): Promise<(KubeObject | undefined)[]> {
  return Promise.all(addresses.map(({ collection, name }) => api.get(collection, name)));
}

/** Checks again, because the steps before this one can take long. */
export async function refuseRival(run: Run): Promise<void> {
  const rivals = rivalFindings(await getAll(run, [OBJECTS.daemonSet, OBJECTS.nodesRole]), run.stack.owner);
  enforce(rivals, "Another nodeservice has come since this run began, so berth has not deployed its own.", run.stack);
}

/** False, with a warning, if another nodeservice has taken this one's place since the plan. */
export async function isStillOwn(run: Run): Promise<boolean> {
  const isReplaced = rivalFindings(await getAll(run, RUNS_AGENTS), run.stack.owner).length > 0;
  if (isReplaced) run.warn([finding("nodeserviceReplaced")]);
  return !isReplaced;
}

async function applyObject(manifest: Manifest, run: Run): Promise<void> {
  const { collection, name, object } = manifest;
  const found = await run.api.get(collection, name);
  await rewriteAll(run, collection, found ? [found] : [], (live) => withExactFields(manifest, live));
  const unkept = differingFields(object, await run.api.apply(collection, object)).map(fieldSlot);
  if (unkept.length === 0) return;
  throw new UserError(
    "notKept",
    `The API server accepted ${collection.kind} ${name}, but did not keep ${listNames(unkept)}. ` +
      "Look for a mutating admission webhook.",
  );
}

/** One after the other: limits come before permissions, a role before its binding, and permissions before pods. */
export async function applyObjects({ replaced, manifests }: Deployment, run: Run): Promise<void> {
  for (const { collection, name } of replaced) await run.api.delete(collection, name);
  for (const manifest of manifests) await applyObject(manifest, run);
}

/** Deletes, in order, those that still are this stack's. */
export async function deleteOwn(addresses: readonly Address[], { api, stack }: Run): Promise<void> {
  for (const { collection, name } of addresses) {
    const object = await api.get(collection, name);
    if (!object || ownerOf(object) !== stack.owner) continue;
    await api.delete(collection, name, { preconditions: { uid: object.metadata.uid } });
  }
}
