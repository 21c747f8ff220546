import { ignoring, type Api } from "../../cluster/api.ts";
import type { V1CustomResourceDefinition } from "../../cluster/kinds.ts";
import { until } from "../../cluster/until.ts";
import type { Release } from "./release.ts";

/** Gives the OpenAPI schema of a kind, in place of one that takes anything. */
export type SchemaSource = (kind: string, release: Release) => object | undefined;

const ANYTHING = { type: "object", "x-kubernetes-preserve-unknown-fields": true };

/** `served` maps each version to whether it is served. The last one is stored. */
function definitionsFor({ number }: Release): { group: string; kind: string; served: Record<string, boolean> }[] {
  const csi = { group: "csi.ceph.io", served: { v1alpha1: number < 500, ...(number >= 420 && { v1: true }) } };
  return [
    { group: "operators.coreos.com", kind: "Subscription", served: { v1alpha1: true } },
    ...["StorageCluster", "OCSInitialization"].map((kind) => ({
      group: "ocs.openshift.io",
      kind,
      served: { v1: true },
    })),
    ...(number >= 417 ? ["Driver", "OperatorConfig"].map((kind) => ({ ...csi, kind })) : []),
  ];
}

/** Creates or upgrades a release's CRDs, and waits until they are served. */
export async function applyCrds(api: Api, release: Release, schemaOf?: SchemaSource): Promise<void> {
  const applied = definitionsFor(release).map(async ({ group, kind, served }) => {
    const plural = `${kind.toLowerCase()}s`;
    const stored = Object.keys(served).at(-1) ?? "";
    const versions = Object.entries(served).map(([name, isServed]) => ({
      name,
      served: isServed,
      storage: name === stored,
      subresources: { status: {} },
      schema: { openAPIV3Schema: schemaOf?.(kind, release) ?? ANYTHING },
    }));
    const crd: V1CustomResourceDefinition = {
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: `${plural}.${group}` },
      spec: { group, scope: "Namespaced", names: { kind, plural }, versions },
    };
    const collection = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
    const path = `${collection}/${plural}.${group}`;
    // Not a server-side apply, which takes seconds to track each field of a large schema.
    const exists = await api.get(path).catch(ignoring(404));
    await (exists ? api.patch(path, { spec: { versions } }) : api.create(collection, crd));
    await until(`${kind} to be served`, () => api.get(`/apis/${group}/${stored}/${plural}`).catch(ignoring(404, 429)));
  });
  await Promise.all(applied);
}
