import { predict, Scheduler } from "../../core/scheduling/index.ts";
import { byName } from "../../kube/objects.ts";

// Small builders for tests of the scheduling model.

export const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
export const TAINT = { key: "infra", effect: "NoSchedule" };
export const CORDON = { key: "node.kubernetes.io/unschedulable", effect: "NoSchedule" };

export function node(name, labels = {}, { taints, allocatable } = {}) {
  const status = { allocatable: { cpu: "4", pods: "10", ...allocatable } };
  return { metadata: { name, labels: { host: name, ...labels } }, spec: { taints }, status };
}

/** `cart-1` is a pod of the StatefulSet `cart`, and has the label `app=cart`. */
export function pod(name, nodeName, spec = {}, { kind = "StatefulSet", namespace = "shop", labels } = {}) {
  const app = name.replace(/-\d+$/, "");
  const ownerReferences = kind ? [{ kind, name: app, controller: true }] : undefined;
  return { metadata: { name, namespace, labels: { app, ...labels }, ownerReferences }, spec: { nodeName, ...spec } };
}

export function stateOf(pods, { claims = {}, csiNodes = [], namespaces = [], defaultNodeSelector } = {}) {
  return {
    pods,
    claims: new Map(Object.entries(claims)),
    csiNodes: byName(csiNodes),
    namespaces: byName(namespaces),
    defaultNodeSelector,
  };
}

/** By node: the rule that keeps the first pod off it, or null. */
export function rulesAgainst(pods, nodes, more) {
  const scheduler = new Scheduler(stateOf(pods, more), nodes);
  return nodes.map((each) => scheduler.obstacleOn(pods[0], each)?.rule ?? null);
}

/** `edits` has the new `taints` and the changed `labels` of some nodes. */
export function outcomesOf(pods, nodes, edits, { specAfter, restingPods, isExempt, ...more } = {}) {
  const changes = nodes.map((before) => {
    const { taints = before.spec.taints, labels } = edits[before.metadata.name] ?? {};
    const metadata = { ...before.metadata, labels: { ...before.metadata.labels, ...labels } };
    return { before, after: { ...before, metadata, spec: { taints } } };
  });
  return predict(stateOf(pods, more), { nodes: changes, specAfter, restingPods, isExempt });
}

export function verdictsOf(...args) {
  return Object.fromEntries(
    outcomesOf(...args).flatMap(({ pods, verdict }) => pods.map(({ metadata }) => [metadata.name, verdict])),
  );
}

export const term = (app, topologyKey, more) => ({ labelSelector: { matchLabels: { app } }, topologyKey, ...more });
export const near = (...terms) => ({ affinity: { podAffinity: { [REQUIRED]: terms } } });
export const apart = (...terms) => ({ affinity: { podAntiAffinity: { [REQUIRED]: terms } } });
export const spread = (app, topologyKey, more) => ({
  topologySpreadConstraints: [{ ...term(app, topologyKey), maxSkew: 1, whenUnsatisfiable: "DoNotSchedule", ...more }],
});
export const asks = (requests, more) => ({ resources: { requests }, ...more });
export const cores = (cpu) => ({ containers: [asks({ cpu })] });
export const mounts = (claimName) => ({ volumes: [{ name: "data", persistentVolumeClaim: { claimName } }] });
export const volumeOn = (key, value) => ({
  metadata: { name: `pv-${value}` },
  spec: {
    nodeAffinity: {
      required: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: "In", values: [value] }] }] },
    },
  },
});
