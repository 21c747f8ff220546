import { isDeepStrictEqual } from "node:util";
import type { KubeApi } from "../../kube/api.ts";
import type { Collection } from "../../kube/collections.ts";
import { type Json, mergePatch, valueAt, withValueAt } from "../../base/json.ts";
import type { KubeObject } from "../../kube/objects.ts";
import type { ChangeGroup } from "../../core/report/report.ts";
import { addressOf, type Manifest } from "./manifests.ts";

// The Kubernetes provider compares only what it sent, so it neither shows nor takes out what somebody has added.

/** By kind: the fields where an addition stops agents, widens permissions or switches off the policy. */
const EXACT: Readonly<Record<string, readonly string[]>> = {
  DaemonSet: ["spec.template.spec.nodeSelector", "spec.template.spec.affinity"],
  ClusterRole: ["rules"],
  Role: ["rules"],
  ClusterRoleBinding: ["subjects"],
  RoleBinding: ["subjects"],
  ValidatingAdmissionPolicy: ["spec.matchConditions"],
  ValidatingAdmissionPolicyBinding: ["spec.matchResources"],
};

export interface Repair {
  collection: Collection;
  name: string;
  /** As JSON, which keeps the nulls that state would drop. */
  patch: string;
}

async function findRepair(api: KubeApi, manifest: Manifest): Promise<{ repair: Repair; shown: ChangeGroup }[]> {
  const { name, ...collection } = addressOf(manifest);
  const { kind, namespace } = collection;
  const live = EXACT[kind] && (await api.get(collection, name));
  if (!live) return [];

  const at = (object: Manifest | KubeObject, field: string): Json | undefined => valueAt(object, field.split("."));
  const fields = (EXACT[kind] ?? []).filter((field) => !isDeepStrictEqual(at(live, field), at(manifest, field)));
  if (fields.length === 0) return [];
  const fixed = fields.reduce((object, field) => withValueAt(object, field.split("."), at(manifest, field)), live);
  const changes = fields.map((subject) => {
    const [from, to] = [live, manifest].map((object) => JSON.stringify(at(object, subject)));
    return { subject, from, to, note: "drift" };
  });
  return [
    {
      repair: { collection, name, patch: JSON.stringify(mergePatch(live, fixed)) },
      shown: { kind, names: [namespace ? `${namespace}/${name}` : name], changes },
    },
  ];
}

export async function findRepairs(
  api: KubeApi,
  manifests: readonly Manifest[],
): Promise<{ repairs: Repair[]; changes: ChangeGroup[] }> {
  const found = (await Promise.all(manifests.map((manifest) => findRepair(api, manifest)))).flat();
  return { repairs: found.map(({ repair }) => repair), changes: found.map(({ shown }) => shown) };
}
