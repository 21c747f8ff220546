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
import { hasOwnName, type Install } from "../../core/installs/install.ts";
import type { Change } from "../../core/report/change.ts";
import { type Collection, CONFIG_MAPS, DEPLOYMENTS, NAMESPACES, within } from "../../kube/collections.ts";
import { EVENT_NAMESPACE } from "../../kube/node-event.ts";
import { KEEPER, keeperName, NAMESPACE, receiptsName } from "./contract/names.ts";
import { BUNDLE } from "./contract/pod.ts";
import { SETTINGS } from "./differences.ts";

/** The component of a stack that a keeper works for. */
export interface Master {
  owner: string;
  component: string;
}

/** The label by which a keeper's Deployment finds its pods. */
export const INSTANCE_LABEL = "app.kubernetes.io/instance";

/** On the service account, where the cluster has turned the admission policies down. It holds the server's answer. */
export const DENIED_ANNOTATION = "berth/policies-denied";

type Bound<Key extends string> = Key | `${Key}Binding`;
type Granted<Key extends string> = `${Key}${"Role" | "Binding"}`;

export type ObjectKey =
  | "account"
  | "priority"
  | "receipts"
  | "table"
  | "deployment"
  | Bound<"limits" | "hold">
  | Granted<"nodes" | "table" | "events" | "agents">;

/** All but the bundle, in the order of creation: limits before permissions, those before pods, and the hold last. */
export function objectsOf(master: Master): Record<ObjectKey, Address> {
  const keeper = keeperName(master);
  const at = (collection: Collection, name = keeper): Address => ({ collection, name });
  return {
    account: at(within(NAMESPACE, ACCOUNTS)),
    priority: at(PRIORITY_CLASSES),
    limits: at(POLICIES),
    limitsBinding: at(POLICY_BINDINGS),
    nodesRole: at(CLUSTER_ROLES),
    nodesBinding: at(CLUSTER_ROLE_BINDINGS),
    tableRole: at(within(NAMESPACE, ROLES)),
    tableBinding: at(within(NAMESPACE, ROLE_BINDINGS)),
    eventsRole: at(within(EVENT_NAMESPACE, ROLES)),
    eventsBinding: at(within(EVENT_NAMESPACE, ROLE_BINDINGS)),
    agentsRole: at(within(NAMESPACE, ROLES), `${keeper}-agents`),
    agentsBinding: at(within(NAMESPACE, ROLE_BINDINGS), `${keeper}-agents`),
    receipts: at(within(NAMESPACE, CONFIG_MAPS), receiptsName(keeper)),
    table: at(within(NAMESPACE, CONFIG_MAPS)),
    deployment: at(within(NAMESPACE, DEPLOYMENTS)),
    hold: at(POLICIES, `${keeper}-hold`),
    holdBinding: at(POLICY_BINDINGS, `${keeper}-hold`),
  };
}

export function isPolicy({ collection }: Address): boolean {
  return collection.apiVersion === POLICIES.apiVersion;
}

export function isOfHold(address: Address): boolean {
  return isPolicy(address) && address.name.endsWith("-hold");
}

export function isForAgents({ name }: Address): boolean {
  return name.endsWith("-agents");
}

export function installOf(master: Master): Install {
  const [keeper, objects] = [keeperName(master), objectsOf(master)];
  return {
    program: "keeper",
    namespace: NAMESPACE,
    sharedAs: KEEPER,
    account: keeper,
    bundle: { name: `${keeper}-code`, key: BUNDLE.key },
    workload: objects.deployment,
    objects: Object.values(objects),
    settings: SETTINGS,
  };
}

/** Whether a change of a keeper comes with a new version of berth alone. So does a keeper that state does not know yet. */
export function isKeeperUpgrade(state: Master & { inventory: { keeper?: object } }, change: Change): boolean {
  const [install, { object }] = [installOf(state), change];
  if (state.inventory.keeper) return isUpgradeOf(install, [], change);
  return hasOwnName(install, object) || (object.kind === NAMESPACES.kind && object.name === NAMESPACE);
}
