import { hasCode } from "../../../base/errors.ts";
import { withValueAt } from "../../../base/json.ts";
import { NAMESPACES } from "../../../kube/collections.ts";
import { rewriteAll } from "../../overlay/write.ts";
import { waitFor } from "../../steps/wait.ts";
import { finding } from "../findings.ts";
import type { Install, InstallRun } from "../install.ts";
import { MANAGED_BY, OWNER_ANNOTATION, ownerOf } from "../marks.ts";
import { hasFellowTenant, readNamespaceContents, reasonsToKeep } from "../namespace-contents.ts";
import type { NamespaceFate } from "../removal.ts";

const MARKS = [
  ...Object.keys(MANAGED_BY).map((key) => ["metadata", "labels", key]),
  ["metadata", "annotations", OWNER_ANNOTATION],
];

function waitWhileTerminating(name: string, run: InstallRun): Promise<void> {
  const outstanding = async (): Promise<string[]> =>
    (await run.api.get(NAMESPACES, name))?.metadata.deletionTimestamp ? [name] : [];
  const advice = `Run kubectl describe namespace ${name} to see what blocks it.`;
  return waitFor({ what: "the namespace to be deleted", stallTimeoutMs: 60_000, outstanding, advice }, run);
}

/** Makes the namespace if there is none, and marks it as this stack's. */
export async function createNamespace({ namespace: name, sharedAs }: Install, run: InstallRun): Promise<void> {
  await waitWhileTerminating(name, run);
  if (await run.api.get(NAMESPACES, name)) return;
  const metadata = { name, labels: MANAGED_BY, annotations: { [OWNER_ANNOTATION]: sharedAs ?? run.stack.owner } };
  await run.api.create(NAMESPACES, { metadata });
}

/** Takes this stack's marks off the namespace, which from then on counts as one that was there before berth. */
async function disownNamespace({ namespace: name, sharedAs }: Install, run: InstallRun): Promise<void> {
  const namespace = await run.api.get(NAMESPACES, name);
  await rewriteAll(run, NAMESPACES, namespace ? [namespace] : [], (live) =>
    ownerOf(live) === (sharedAs ?? run.stack.owner)
      ? MARKS.reduce((bare, mark) => withValueAt(bare, mark, undefined), live)
      : live,
  );
}

/** Deletes the namespace, unless something has been put there since the plan. */
async function deleteNamespace(install: Install, run: InstallRun): Promise<void> {
  const [{ api, stack }, name] = [run, install.namespace];
  const namespace = await api.get(NAMESPACES, name);
  if (!namespace || ownerOf(namespace) !== (install.sharedAs ?? stack.owner)) return;

  const contents = await readNamespaceContents(api, name);
  if (hasFellowTenant(install, contents)) return;
  const reasons = reasonsToKeep(install, contents, stack.owner);
  if (reasons.length > 0) {
    run.warn(reasons);
    return disownNamespace(install, run);
  }
  await api.delete(NAMESPACES, name, { preconditions: { uid: namespace.metadata.uid } });
}

/** Waits for a deleted namespace to go. A finalizer can hold it up, which is no reason to fail the run. */
export async function waitForNamespace({ namespace: name }: Install, run: InstallRun): Promise<void> {
  await waitWhileTerminating(name, run).catch((error: unknown) => {
    if (!hasCode(error, "stalled")) throw error;
    run.warn([finding("namespaceTerminating", { namespace: name })]);
  });
}

export async function removeNamespace(install: Install, fate: NamespaceFate, run: InstallRun): Promise<void> {
  if (fate === "delete") await deleteNamespace(install, run);
  if (fate === "disown") await disownNamespace(install, run);
}
