import { type Collection, collection, CONFIG_MAPS, DAEMON_SETS, within } from "../../kube/collections.ts";
import type { KubeObject } from "../../kube/objects.ts";
import { isBundleName } from "./bundle.ts";
import { DAEMON_SET, EVENT_NAMESPACE, IDENTITY, NAMESPACE, POOL_TABLE } from "./contract/names.ts";

// Where the nodeservice's objects are. Pulumi's state lists none of them, so berth finds them by these names.

export interface Address {
  collection: Collection;
  name: string;
}

export interface LiveObject extends Address {
  object: KubeObject;
}

/** What a cluster supports. */
export interface Platform {
  hasAdmissionPolicies: boolean;
  isOpenShift: boolean;
}

export const RBAC = "rbac.authorization.k8s.io";
export const ADMISSION = "admissionregistration.k8s.io/v1";
export const SECURITY = "security.openshift.io";
export const OWN_CONFIG_MAPS = within(NAMESPACE, CONFIG_MAPS);
export const REVISIONS = within(NAMESPACE, collection("apps/v1", "ControllerRevision", "controllerrevisions"));

function named(apiVersion: string, kind: string, resource: string, namespace?: string): Address {
  const all = collection(apiVersion, kind, resource);
  return { collection: namespace === undefined ? all : within(namespace, all), name: IDENTITY };
}

/** All but the agent's bundle, in the order of creation: limits before permissions, and permissions before pods. */
export const OBJECTS = {
  account: named("v1", "ServiceAccount", "serviceaccounts", NAMESPACE),
  priority: named("scheduling.k8s.io/v1", "PriorityClass", "priorityclasses"),
  pools: { collection: OWN_CONFIG_MAPS, name: POOL_TABLE.name },
  policy: named(ADMISSION, "ValidatingAdmissionPolicy", "validatingadmissionpolicies"),
  policyBinding: named(ADMISSION, "ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings"),
  constraints: named(`${SECURITY}/v1`, "SecurityContextConstraints", "securitycontextconstraints"),
  nodesRole: named(`${RBAC}/v1`, "ClusterRole", "clusterroles"),
  nodesBinding: named(`${RBAC}/v1`, "ClusterRoleBinding", "clusterrolebindings"),
  tableRole: named(`${RBAC}/v1`, "Role", "roles", NAMESPACE),
  tableBinding: named(`${RBAC}/v1`, "RoleBinding", "rolebindings", NAMESPACE),
  eventsRole: named(`${RBAC}/v1`, "Role", "roles", EVENT_NAMESPACE),
  eventsBinding: named(`${RBAC}/v1`, "RoleBinding", "rolebindings", EVENT_NAMESPACE),
  daemonSet: { collection: within(NAMESPACE, DAEMON_SETS), name: DAEMON_SET },
} satisfies Record<string, Address>;

export type ObjectKey = keyof typeof OBJECTS;

/** The objects that this cluster has the kinds for. */
export function keysOn({ hasAdmissionPolicies, isOpenShift }: Platform): ObjectKey[] {
  const isServed: Partial<Record<ObjectKey, boolean>> = {
    policy: hasAdmissionPolicies,
    policyBinding: hasAdmissionPolicies,
    constraints: isOpenShift,
  };
  return (Object.keys(OBJECTS) as ObjectKey[]).filter((key) => isServed[key] ?? true);
}

/** As a change names an object. */
interface Identity {
  kind: string;
  namespace?: string;
  name: string;
}

function identityOf({ collection: { kind, namespace }, name }: Address): Identity {
  return { kind, namespace, name };
}

function isSame(a: Identity, b: Identity): boolean {
  return a.kind === b.kind && a.namespace === b.namespace && a.name === b.name;
}

export function isAt(a: Address, b: Address): boolean {
  return isSame(identityOf(a), identityOf(b));
}

export function objectAt(objects: readonly LiveObject[], address: Address): KubeObject | undefined {
  return objects.find((live) => isAt(live, address))?.object;
}

export function isBundle({ collection: { kind }, name }: Address): boolean {
  return kind === CONFIG_MAPS.kind && isBundleName(name);
}

/** Whether one of the nodeservice's objects has, or had, this kind and name. */
export function hasOwnName(object: Identity): boolean {
  const { kind, namespace, name } = object;
  if (kind === CONFIG_MAPS.kind && namespace === NAMESPACE && isBundleName(name)) return true;
  return Object.values(OBJECTS).some((address) => isSame(identityOf(address), object));
}
