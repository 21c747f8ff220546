import type { KubeApi } from "./api.ts";
import { type Collection, NODES, pluralOf } from "./collections.ts";
import { UserError } from "../base/errors.ts";
import type { Node } from "./objects.ts";

const OLDEST_MINOR = 27;
const MOST_NODES = 5000;

/** The nodes of a cluster that is within berth's limits. */
export async function readNodes(api: KubeApi): Promise<Node[]> {
  const [{ major, minor }, nodes] = await Promise.all([
    api.request<{ major: string; minor: string }>({ path: "/version" }),
    api.list<Node>(NODES),
  ]);
  if (major === "1" && parseInt(minor) < OLDEST_MINOR)
    throw new UserError(`This is Kubernetes 1.${minor}, and berth needs 1.${OLDEST_MINOR} or later.`);
  if (nodes.length > MOST_NODES)
    throw new UserError(
      `The cluster has ${nodes.length} nodes. berth's limit, like Kubernetes' own, is ${MOST_NODES}.`,
    );
  return nodes;
}

export interface Permission {
  verb: string;
  collection: Collection;
  subresource?: string;
}

async function isGranted(api: KubeApi, { verb, collection, subresource }: Permission): Promise<boolean> {
  const group = collection.apiVersion.replace(/\/?[^/]*$/, "");
  const resourceAttributes = {
    verb,
    group,
    resource: pluralOf(collection),
    subresource,
    namespace: collection.namespace,
  };
  const path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";
  const review = await api.request<{ status: { allowed: boolean } }>({
    method: "POST",
    path,
    body: { spec: { resourceAttributes } },
  });
  return review.status.allowed;
}

/** Asks before the first write, so that a run does not stop halfway for want of a permission. */
export async function requirePermissions(api: KubeApi, permissions: readonly Permission[]): Promise<void> {
  const granted = await Promise.all(permissions.map((right) => isGranted(api, right)));
  const missing = permissions
    .filter((_, index) => !granted[index])
    .map(
      ({ verb, collection, subresource }) =>
        `${verb} ${pluralOf(collection)}${subresource ? `/${subresource}` : ""}${collection.namespace ? ` in ${collection.namespace}` : ""}`,
    );
  if (missing.length === 0) return;
  const { context } = await api.identity();
  throw new UserError(
    `A permission is missing: the identity of context "${context}" may not ${missing.join(", ")}. Nothing was written.`,
  );
}
