import { UserError } from "../base/errors.ts";
import type { KubeApi } from "./api.ts";
import { collection, type Collection, groupOf } from "./collections.ts";

const ACCESS_REVIEWS = collection("authorization.k8s.io/v1", "SelfSubjectAccessReview", "selfsubjectaccessreviews");

export interface Permission {
  verb: string;
  collection: Collection;
  subresource?: string;
  /** Narrows it to one object, as a role may. */
  name?: string;
}

async function isGranted(api: KubeApi, { collection: on, ...rest }: Permission): Promise<boolean> {
  const resourceAttributes = { ...rest, group: groupOf(on), resource: on.resource, namespace: on.namespace };
  const review = await api.create<{ status: { allowed: boolean } }>(ACCESS_REVIEWS, { spec: { resourceAttributes } });
  return review.status.allowed;
}

function permissionText({ verb, collection: { resource, namespace }, subresource }: Permission): string {
  return `${verb} ${resource}${subresource ? `/${subresource}` : ""}${namespace ? ` in ${namespace}` : ""}`;
}

/** `manifest` is the file in `templates/rbac/` that gives a missing permission. */
export function howToGrant(manifest: string): string {
  return `If the identity has berth's roles, apply this version's pulumi-berth/templates/rbac/${manifest} again.`;
}

/** Asks before the first write, so that a run does not stop halfway for want of a permission. */
export async function requirePermissions(
  api: KubeApi,
  permissions: readonly Permission[],
  manifest?: string,
): Promise<void> {
  const granted = await Promise.all(permissions.map((permission) => isGranted(api, permission)));
  const missing = [...new Set(permissions.filter((_, index) => !granted[index]).map(permissionText))];
  if (missing.length === 0) return;
  const { context } = await api.identity();
  throw new UserError(
    "permission",
    `A permission is missing: the identity of context "${context}" may not ${missing.join(", ")}. Nothing was written.` +
      (manifest ? `\n${howToGrant(manifest)}` : ""),
  );
}
