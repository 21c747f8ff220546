import { NAMESPACES, NODES, within } from "../../kube/collections.ts";
import type { Permission } from "../../kube/permissions.ts";
import { NAMESPACE } from "./contract/names.ts";
import type { Address } from "./objects.ts";

export const PATCH_NODES: Permission = { verb: "patch", collection: NODES };

export function permissionTo(verb: string): (address: Address) => Permission {
  return ({ collection, name }) => ({ verb, collection, name });
}

/** A request about a namespace counts as made in it, so a Role there can grant it. */
export function onNamespace(verb: string): Permission {
  return { verb, collection: within(NAMESPACE, NAMESPACES), name: NAMESPACE };
}
