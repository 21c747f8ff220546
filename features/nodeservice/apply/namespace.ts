import { hasCode } from "../../../base/errors.ts";
import { withValueAt } from "../../../base/json.ts";
import { rewriteAll } from "../../../core/overlay/write.ts";
import type { Run } from "../../../core/steps/run.ts";
import { waitFor } from "../../../core/steps/wait.ts";
import { NAMESPACES } from "../../../kube/collections.ts";
import { MANAGED_BY, NAMESPACE, OWNER_ANNOTATION, ownerOf } from "../contract/names.ts";
import { finding } from "../findings.ts";
import { readNamespaceContents, reasonsToKeep } from "../namespace-contents.ts";

const MARKS = [
  ...Object.keys(MANAGED_BY).map((key) => ["metadata", "labels", key]),
  ["metadata", "annotations", OWNER_ANNOTATION],
];

function waitWhileTerminating(run: Run): Promise<void> {
  const outstanding = async (): Promise<string[]> =>
    (await run.api.get(NAMESPACES, NAMESPACE))?.metadata.deletionTimestamp ? [NAMESPACE] : [];
  const advice = `kubectl describe namespace ${NAMESPACE} says what holds it.`;
  return waitFor({ what: "the namespace to go", stallTimeoutMs: 60_000, outstanding, advice }, run);
}

/** Makes the namespace if there is none, and marks it as this stack's. */
export async function createNamespace(run: Run): Promise<void> {
  await waitWhileTerminating(run);
  if (await run.api.get(NAMESPACES, NAMESPACE)) return;
  const metadata = { name: NAMESPACE, labels: MANAGED_BY, annotations: { [OWNER_ANNOTATION]: run.stack.owner } };
  await run.api.create(NAMESPACES, { metadata });
}

/** Takes this stack's marks off the namespace, which from then on counts as one that was there before berth. */
export async function disownNamespace(run: Run): Promise<void> {
  const namespace = await run.api.get(NAMESPACES, NAMESPACE);
  await rewriteAll(run, NAMESPACES, namespace ? [namespace] : [], (live) =>
    ownerOf(live) === run.stack.owner ? MARKS.reduce((bare, mark) => withValueAt(bare, mark, undefined), live) : live,
  );
}

/** Deletes the namespace, unless something has been put there since the plan. */
export async function deleteNamespace(run: Run): Promise<void> {
  const { api, stack } = run;
  const namespace = await api.get(NAMESPACES, NAMESPACE);
  if (!namespace || ownerOf(namespace) !== stack.owner) return;

  const reasons = reasonsToKeep(await readNamespaceContents(api), stack.owner);
  if (reasons.length > 0) {
    run.warn(reasons);
    return disownNamespace(run);
  }
  await api.delete(NAMESPACES, NAMESPACE, { preconditions: { uid: namespace.metadata.uid } });
  // A finalizer can hold it up. That is no reason to leave the nodes unrestored.
  await waitWhileTerminating(run).catch((error: unknown) => {
    if (!hasCode(error, "stalled")) throw error;
    run.warn([finding("agentNamespaceTerminating")]);
  });
}
