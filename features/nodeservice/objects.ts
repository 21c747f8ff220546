import {
  ACCOUNTS,
  type Address,
  CLUSTER_ROLE_BINDINGS,
  CLUSTER_ROLES,
  POLICIES,
  POLICY_BINDINGS,
  PRIORITY_CLASSES,
  ROLE_BINDINGS,
  ROLES,
} from "../../core/installs/address.ts";
import { isUpgradeOf } from "../../core/installs/changes.ts";
import { poolDifferences, settingDifferences } from "../../core/installs/differences.ts";
import { envField, type Install } from "../../core/installs/install.ts";
import type { Change } from "../../core/report/change.ts";
import { type Collection, collection, CONFIG_MAPS, DAEMON_SETS, within } from "../../kube/collections.ts";
import { EVENT_NAMESPACE } from "../../kube/node-event.ts";
import { BUNDLE, DAEMON_SET, IDENTITY, NAMESPACE, POOL_TABLE } from "./contract/names.ts";
import { nodeserviceSchema } from "./schema.ts";

/** What a cluster supports. */
export interface Platform {
  hasAdmissionPolicies: boolean;
  isOpenShift: boolean;
}

export type Account = Pick<Install, "namespace" | "account">;

export const SECURITY = "security.openshift.io";
export const REVISIONS = within(NAMESPACE, collection("apps/v1", "ControllerRevision", "controllerrevisions"));

const named = (all: Collection): Address => ({ collection: all, name: IDENTITY });

/** All but the agent's bundle, in the order of creation: limits before permissions, and permissions before pods. */
export const OBJECTS = {
  account: named(within(NAMESPACE, ACCOUNTS)),
  priority: named(PRIORITY_CLASSES),
  pools: { collection: within(NAMESPACE, CONFIG_MAPS), name: POOL_TABLE.name },
  policy: named(POLICIES),
  policyBinding: named(POLICY_BINDINGS),
  constraints: named(collection(`${SECURITY}/v1`, "SecurityContextConstraints", "securitycontextconstraints")),
  nodesRole: named(CLUSTER_ROLES),
  nodesBinding: named(CLUSTER_ROLE_BINDINGS),
  keeperRole: named(within(NAMESPACE, ROLES)),
  keeperBinding: named(within(NAMESPACE, ROLE_BINDINGS)),
  eventsRole: named(within(EVENT_NAMESPACE, ROLES)),
  eventsBinding: named(within(EVENT_NAMESPACE, ROLE_BINDINGS)),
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

export const INSTALL: Install = {
  program: "agent",
  namespace: NAMESPACE,
  account: IDENTITY,
  bundle: BUNDLE,
  workload: OBJECTS.daemonSet,
  objects: Object.values(OBJECTS),
  settings: [
    [envField("agent", "BERTH_SETTINGS"), "wanted", settingDifferences],
    [["data", POOL_TABLE.key], "later", poolDifferences],
  ],
};

/** Whether a change of the nodeservice comes with a new version of berth alone. */
export function isUpgrade(change: Change): boolean {
  return isUpgradeOf(INSTALL, Object.keys(nodeserviceSchema.parse(true) ?? {}), change);
}
