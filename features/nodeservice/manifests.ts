import type { KubeObject } from "../../kube/objects.ts";
import { bundleName, digestOf } from "./bundle.ts";
import {
  BUNDLE,
  COMPONENT_ANNOTATION,
  IDENTITY,
  MANAGED_BY,
  NAMESPACE,
  OWNER_ANNOTATION,
  POOL_TABLE,
} from "./contract/names.ts";
import type { PoolTable } from "./contract/pool-table.ts";
import { type AgentPod, daemonSetSpec } from "./daemon-set.ts";
import { type Field, fieldsOf, fieldValue, isWithin } from "./fields.ts";
import { type Address, keysOn, type ObjectKey, OBJECTS, OWN_CONFIG_MAPS, type Platform, RBAC } from "./objects.ts";
import { ADMISSION_POLICY, RULES, SECURITY_CONSTRAINTS } from "./privileges.ts";

/** One object as berth applies it. */
export interface Manifest extends Address {
  object: KubeObject;
}

/** The digest of a manifest's fixed fields, as last applied. It tells a new version's manifest from an edit. */
export const DIGEST_ANNOTATION = "berth/manifest";

export const POD: Field = ["spec", "template", "spec"];
const CONTAINER: Field = [...POD, "containers", { item: "agent" }];

/** The fields that follow the stack's settings or the agent's code. */
export const VARIABLE = {
  image: [...CONTAINER, "image"],
  agent: [...POD, "volumes", { item: "agent" }, "configMap", "name"],
  version: [...CONTAINER, "env", { item: "BERTH_VERSION" }, "value"],
  settings: [...CONTAINER, "env", { item: "BERTH_SETTINGS" }, "value"],
  pools: ["data", POOL_TABLE.key],
  code: ["data", BUNDLE.key],
} satisfies Record<string, Field>;

export function isFixed(field: Field): boolean {
  return !Object.values(VARIABLE).some((variable) => isWithin(field, variable));
}

interface Install {
  pod: AgentPod;
  table: PoolTable;
  component: string;
  platform: Platform;
}

function binding(kind: "Role" | "ClusterRole"): object {
  const account = { kind: "ServiceAccount", name: IDENTITY, namespace: NAMESPACE };
  return { roleRef: { apiGroup: RBAC, kind, name: IDENTITY }, subjects: [account] };
}

function bodiesOf({ pod, table }: Install): Record<ObjectKey, object> {
  return {
    account: {},
    // The highest that a user may give, so that the agent is evicted last. It evicts nothing to make room for itself.
    priority: { value: 1_000_000_000, preemptionPolicy: "Never" },
    pools: { data: { [POOL_TABLE.key]: JSON.stringify(table) } },
    policy: { spec: ADMISSION_POLICY },
    policyBinding: { spec: { policyName: IDENTITY, validationActions: ["Deny"] } },
    constraints: SECURITY_CONSTRAINTS,
    nodesRole: { rules: RULES.nodes },
    nodesBinding: binding("ClusterRole"),
    tableRole: { rules: RULES.table },
    tableBinding: binding("Role"),
    eventsRole: { rules: RULES.events },
    eventsBinding: binding("Role"),
    daemonSet: { spec: daemonSetSpec(pod) },
  };
}

function manifestOf({ collection, name }: Address, body: object, { table, component }: Install): Manifest {
  const fixed = fieldsOf(body)
    .filter(isFixed)
    .map((field) => [field, fieldValue(body, field)]);
  const annotations = {
    [OWNER_ANNOTATION]: table.owner,
    [COMPONENT_ANNOTATION]: component,
    [DIGEST_ANNOTATION]: digestOf(JSON.stringify(fixed)),
  };
  return { collection, name, object: { metadata: { name, labels: MANAGED_BY, annotations }, ...body } };
}

/** All objects that the nodeservice consists of, in the order in which they are applied. */
export function manifestsOf(install: Install): Manifest[] {
  const { bundle } = install.pod;
  const code = { data: { [BUNDLE.key]: bundle.code }, immutable: true };
  const bodies = bodiesOf(install);
  return [
    manifestOf({ collection: OWN_CONFIG_MAPS, name: bundleName(bundle) }, code, install),
    ...keysOn(install.platform).map((key) => manifestOf(OBJECTS[key], bodies[key], install)),
  ];
}
