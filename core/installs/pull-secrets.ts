import { unlessMissing } from "../../base/errors.ts";
import type { KubeApi } from "../../kube/api.ts";
import { collection, pathOf, within } from "../../kube/collections.ts";
import type { KubeObject } from "../../kube/objects.ts";
import type { PodImage } from "../settings/image.ts";
import type { Checks } from "../steps/checks.ts";
import { objectAt } from "./address.ts";
import { type Field, fieldValue } from "./fields.ts";
import { type Install, POD } from "./install.ts";
import type { Found } from "./read.ts";

export const PULL_SECRETS: Field = [...POD, "imagePullSecrets"];

const SECRETS = collection("v1", "Secret", "secrets");
const WITHOUT_DATA = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";

export function pullSecretsOf(workload: KubeObject | undefined): string[] {
  return ((fieldValue(workload, PULL_SECRETS) ?? []) as { name: string }[]).map(({ name }) => name).sort();
}

interface Search {
  install: Install;
  image: PodImage;
  found: Found;
  /** The file in `templates/rbac/` that lets the deployer look. */
  manifest: string;
}

/** Of the pull secrets that the workload is about to get, those that its namespace lacks. */
export async function readMissingPullSecrets(
  api: KubeApi,
  { install: { namespace, workload }, image, found, manifest }: Search,
  checks: Checks,
): Promise<string[]> {
  const inUse = pullSecretsOf(objectAt(found.objects, workload));
  const added = image.imagePullSecrets.filter((name) => !inUse.includes(name));
  if (!found.namespace) return added;
  async function ifMissing(name: string): Promise<string[]> {
    const path = pathOf(within(namespace, SECRETS), name);
    return (await unlessMissing(api.request<object>({ path, accept: WITHOUT_DATA }))) ? [] : [name];
  }
  const check = `the check that the image pull secrets exist in ${namespace}`;
  return (await checks.optional(check, Promise.all(added.map(ifMissing)), manifest))?.flat() ?? [];
}
