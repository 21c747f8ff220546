import type { Lifecycle, Run } from "../../../core/steps/lifecycle.ts";
import { waitFor } from "../../../core/steps/wait.ts";
import { type KubeApi, unlessMissing } from "../../../kube/api.ts";
import {
  type Collection,
  CONFIG_MAPS,
  DAEMON_SETS,
  DEPLOYMENTS,
  NAMESPACES,
  pathOf,
  PODS,
  STATEFUL_SETS,
  within,
} from "../../../kube/collections.ts";
import { UserError } from "../../../base/errors.ts";
import { type KubeObject, nameOf } from "../../../kube/objects.ts";
import { listNames } from "../../../base/text.ts";
import { MANAGED_BY, NAMESPACE, OWNER_ANNOTATION, ownerOf } from "../contract/names.ts";

// As a plain Kubernetes resource, the namespace would be deleted with whatever others have put in it.

const KINDS_OF_VALUE: Collection[] = [
  ...[PODS, CONFIG_MAPS, DAEMON_SETS, DEPLOYMENTS, STATEFUL_SETS],
  ...["Secret", "Service", "PersistentVolumeClaim"].map((kind) => ({ apiVersion: "v1", kind })),
  ...["Job", "CronJob"].map((kind) => ({ apiVersion: "batch/v1", kind })),
];
const NAMES_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";

/** Not berth's, not another object's, and not one of those that Kubernetes and OpenShift put in every namespace. */
function isSomeones(object: KubeObject): boolean {
  const { name, ownerReferences, annotations = {} } = object.metadata;
  const isAutomatic = /-ca\.crt$|-dockercfg-/.test(name) || "kubernetes.io/service-account.name" in annotations;
  return !isAutomatic && !ownerReferences && ownerOf(object) === undefined;
}

async function othersThings(api: KubeApi): Promise<string[]> {
  const listings = KINDS_OF_VALUE.map(async (collection) => {
    const path = pathOf(within(NAMESPACE, collection));
    const { items } = await api.request<{ items: KubeObject[] | null }>({ path, accept: NAMES_ONLY });
    return (items ?? []).filter(isSomeones).map((object) => `${collection.kind} ${nameOf(object)}`);
  });
  return (await Promise.all(listings)).flat();
}

function waitWhileTerminating(run: Run): Promise<void> {
  const outstanding = async (): Promise<string[]> =>
    (await run.api.get(NAMESPACES, NAMESPACE))?.metadata.deletionTimestamp ? [NAMESPACE] : [];
  const advice = `kubectl describe namespace ${NAMESPACE} says what holds it.`;
  return waitFor({ what: "the namespace to go", patienceMs: 60_000, outstanding, advice }, run);
}

/** Makes the namespace if there is none, and deletes it only if it made it and nothing else lives there. */
export const nodeServiceNamespace: Lifecycle<object, { isMissing: true }> = {
  async apply(_, run) {
    await waitWhileTerminating(run);
    if (await run.api.get(NAMESPACES, NAMESPACE)) return;
    const metadata = { name: NAMESPACE, labels: MANAGED_BY, annotations: { [OWNER_ANNOTATION]: run.site.owner } };
    await run.api.request({ method: "POST", path: pathOf(NAMESPACES), body: { metadata } });
  },

  async remove(_, run) {
    const { api, site, warn } = run;
    const namespace = await api.get(NAMESPACES, NAMESPACE);
    if (!namespace || ownerOf(namespace) !== site.owner) return;

    const things = await othersThings(api);
    if (things.length > 0) {
      const labels = Object.fromEntries(Object.keys(MANAGED_BY).map((key) => [key, null]));
      await api.patch(NAMESPACES, NAMESPACE, { metadata: { labels, annotations: { [OWNER_ANNOTATION]: null } } });
      warn(`The namespace ${NAMESPACE} stays, because it holds what is not berth's: ${listNames(things)}.`);
      return;
    }
    await unlessMissing(api.request({ method: "DELETE", path: pathOf(NAMESPACES, NAMESPACE) }));
    // One broken API service holds up every namespace. That is no reason to leave the nodes unrestored.
    await waitWhileTerminating(run).catch((error: unknown) => {
      if (run.signal.aborted || !(error instanceof UserError)) throw error;
      warn(error.message);
    });
  },
};
