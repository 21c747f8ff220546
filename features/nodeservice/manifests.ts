import type { Collection } from "../../kube/collections.ts";
import { type AgentPod, bundleName, daemonSetSpec } from "./daemon-set.ts";
import {
  BUNDLE,
  DAEMON_SET,
  EVENT_NAMESPACE,
  IDENTITY,
  MANAGED_BY,
  NAMESPACE,
  OWNER_ANNOTATION,
  POOL_TABLE,
  SCOPE_ANNOTATION,
} from "./contract/names.ts";
import type { PoolTable } from "./contract/pool-table.ts";
import { ADMISSION_POLICY, RULES, SECURITY_CONSTRAINTS } from "./privileges.ts";

export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; labels?: Record<string, string>; annotations?: Record<string, string> };
  [field: string]: unknown;
}

export type Address = Collection & { name: string };

export function addressOf({ apiVersion, kind, metadata: { name, namespace } }: Manifest): Address {
  return { apiVersion, kind, name, ...(namespace && { namespace }) };
}

interface Install {
  pod: AgentPod;
  table: PoolTable;
  scope: string;
  hasAdmissionPolicies: boolean;
  isOpenShift: boolean;
}

const RBAC = "rbac.authorization.k8s.io";
const ADMISSION = "admissionregistration.k8s.io/v1";
const OWN = { name: IDENTITY, namespace: NAMESPACE };

/** The highest that a user may give, so that the agent is evicted last. It evicts nothing to make room for itself. */
const PRIORITY = { value: 1_000_000_000, preemptionPolicy: "Never" };

function policy(): Record<string, Manifest> {
  const metadata = { name: IDENTITY };
  const binding = { policyName: IDENTITY, validationActions: ["Deny"] };
  return {
    policy: { apiVersion: ADMISSION, kind: "ValidatingAdmissionPolicy", metadata, spec: ADMISSION_POLICY },
    "policy-binding": { apiVersion: ADMISSION, kind: "ValidatingAdmissionPolicyBinding", metadata, spec: binding },
  };
}

function grant(purpose: keyof typeof RULES, namespace?: string): Record<string, Manifest> {
  const kind = namespace ? "Role" : "ClusterRole";
  const common = { apiVersion: `${RBAC}/v1`, metadata: { name: IDENTITY, ...(namespace && { namespace }) } };
  const binding = { roleRef: { apiGroup: RBAC, kind, name: IDENTITY }, subjects: [{ kind: "ServiceAccount", ...OWN }] };
  return {
    [`${purpose}-role`]: { ...common, kind, rules: RULES[purpose] },
    [`${purpose}-binding`]: { ...common, kind: `${kind}Binding`, ...binding },
  };
}

function configMap(name: string, data: Record<string, string>): Manifest {
  return { apiVersion: "v1", kind: "ConfigMap", metadata: { name, namespace: NAMESPACE }, data };
}

/** All objects that the nodeservice consists of, by role, in stages: limits come before permissions, and permissions before pods. */
export function manifestsOf({
  pod,
  table,
  scope,
  hasAdmissionPolicies,
  isOpenShift,
}: Install): Record<string, Manifest>[] {
  const metadata = { name: IDENTITY };
  const constraints = { apiVersion: "security.openshift.io/v1", kind: "SecurityContextConstraints", metadata };
  const daemonSet = { apiVersion: "apps/v1", kind: "DaemonSet", metadata: { name: DAEMON_SET, namespace: NAMESPACE } };
  const stages: Record<string, Manifest>[] = [
    {
      account: { apiVersion: "v1", kind: "ServiceAccount", metadata: OWN },
      priority: { apiVersion: "scheduling.k8s.io/v1", kind: "PriorityClass", metadata, ...PRIORITY },
      agent: { ...configMap(bundleName(pod.bundle), { [BUNDLE.key]: pod.bundle.code }), immutable: true },
      pools: configMap(POOL_TABLE.name, { [POOL_TABLE.key]: JSON.stringify(table) }),
      ...(hasAdmissionPolicies && policy()),
      ...(isOpenShift && { constraints: { ...constraints, ...SECURITY_CONSTRAINTS } }),
    },
    { ...grant("nodes"), ...grant("table", NAMESPACE), ...grant("events", EVENT_NAMESPACE) },
    { pods: { ...daemonSet, spec: daemonSetSpec(pod) } },
  ];
  const marks = { labels: MANAGED_BY, annotations: { [OWNER_ANNOTATION]: table.owner, [SCOPE_ANNOTATION]: scope } };
  for (const manifest of stages.flatMap((stage) => Object.values(stage))) {
    manifest.metadata = { ...manifest.metadata, ...marks };
  }
  return stages;
}
