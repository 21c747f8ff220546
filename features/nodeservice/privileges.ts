import type { V1PolicyRule, V1ValidatingAdmissionPolicySpec } from "@kubernetes/client-node";
import { differOnlyIn, onCoreResources } from "../../core/installs/manifest.ts";
import type { Plain } from "../../core/installs/plain.ts";
import { AGENT_KEYS } from "./contract/footprint.ts";
import { IDENTITY, NAMESPACE, POOL_TABLE } from "./contract/names.ts";
import type { Section } from "./contract/pool-table.ts";

const USER = `system:serviceaccount:${NAMESPACE}:${IDENTITY}`;

/** RBAC cannot say "its own node" or "these keys". The admission policy does. */
export const RULES: Record<"nodes" | "events" | "keeper", Plain<V1PolicyRule>[]> = {
  nodes: [{ apiGroups: [""], resources: ["nodes"], verbs: ["get", "watch", "patch"] }],
  events: [{ apiGroups: [""], resources: ["events"], verbs: ["create"] }],
  // Not the agent's. The keeper has these in the nodeservice's namespace alone.
  keeper: [
    { apiGroups: [""], resources: ["configmaps"], resourceNames: [POOL_TABLE.name], verbs: ["list", "watch"] },
    { apiGroups: [""], resources: ["pods"], verbs: ["list", "watch"] },
  ],
};

/** For the namespace. OpenShift would otherwise reset the first, and keep the pods to its default nodes. */
export function namespaceMetadata(isOpenShift: boolean): Record<Section, Record<string, string>> {
  const levels = ["enforce", "audit", "warn"].map(
    (mode) => [`pod-security.kubernetes.io/${mode}`, "privileged"] as const,
  );
  const labels = Object.fromEntries(levels);
  if (!isOpenShift) return { labels, annotations: {} };
  return {
    labels: { ...labels, "security.openshift.io/scc.podSecurityLabelSync": "false" },
    annotations: { "openshift.io/node-selector": "" },
  };
}

/** Narrower than OpenShift's `privileged`: no host network, ports, PID or IPC. */
export const SECURITY_CONSTRAINTS = {
  users: [USER],
  priority: 0,
  allowedCapabilities: [],
  defaultAddCapabilities: [],
  requiredDropCapabilities: [],
  allowPrivilegedContainer: true,
  allowPrivilegeEscalation: true,
  allowHostDirVolumePlugin: true,
  allowHostIPC: false,
  allowHostNetwork: false,
  allowHostPID: false,
  allowHostPorts: false,
  readOnlyRootFilesystem: true,
  runAsUser: { type: "RunAsAny" },
  seLinuxContext: { type: "RunAsAny" },
  fsGroup: { type: "RunAsAny" },
  supplementalGroups: { type: "RunAsAny" },
  volumes: ["configMap", "hostPath", "projected"],
};

function onlyOwnKeysChange(section: Section): string {
  return differOnlyIn(JSON.stringify(AGENT_KEYS[section]), `variables.${section}`, `variables.old_${section}`);
}

function unchanged(field: string): string {
  return `object.${field} == oldObject.${field}`;
}

const ofNodes = (expression: string): string => `request.resource.resource != "nodes" || (${expression})`;

/** Holds each agent to its own keys on its own Node, and to Events about that Node. */
export const ADMISSION_POLICY: Plain<V1ValidatingAdmissionPolicySpec> = {
  failurePolicy: "Fail",
  matchConstraints: onCoreResources(["CREATE", "UPDATE"], ["nodes", "events"]),
  matchConditions: [{ name: "agent", expression: `request.userInfo.username == "${USER}"` }],
  variables: [
    // The API server puts this in the token of a pod.
    { name: "own", expression: 'request.userInfo.extra[?"authentication.kubernetes.io/node-name"].orValue([])' },
    ...(["labels", "annotations"] as const).flatMap((section) => [
      { name: section, expression: `object.metadata.?${section}.orValue({})` },
      { name: `old_${section}`, expression: `oldObject.metadata.?${section}.orValue({})` },
    ]),
  ],
  validations: [
    {
      expression:
        'request.resource.resource == "nodes" ? object.metadata.name in variables.own : ' +
        'dyn(object).involvedObject.kind == "Node" && dyn(object).involvedObject.name in variables.own',
      message: "the nodeservice may write only about the node that it runs on",
    },
    {
      expression: ofNodes(
        [
          "dyn(object).?spec == dyn(oldObject).?spec",
          ...["metadata.?finalizers", "metadata.?ownerReferences"].map(unchanged),
        ].join(" && "),
      ),
      message: "the nodeservice may not change a node's spec, such as its taints, nor its owners or finalizers",
    },
    { expression: ofNodes(onlyOwnKeysChange("labels")), message: "the nodeservice may not change labels" },
    {
      expression: ofNodes(onlyOwnKeysChange("annotations")),
      message: "the nodeservice may change only its own annotations",
    },
  ].map((validation) => ({ ...validation, reason: "Forbidden" })),
};
