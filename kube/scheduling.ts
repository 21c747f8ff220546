import type { Node, NodeSelector, PodSpec, Taint } from "./objects.ts";
import { matchesAll, selects } from "./selectors.ts";
import { isTransient, tolerates } from "./taints.ts";

export function matchesNode(selector: NodeSelector | undefined, { metadata }: Node): boolean {
  if (selector === undefined) return true;
  return (selector.nodeSelectorTerms ?? []).some(
    ({ matchExpressions = [], matchFields = [] }) =>
      matchExpressions.length + matchFields.length > 0 &&
      matchesAll(metadata.labels, matchExpressions) &&
      matchesAll({ "metadata.name": metadata.name }, matchFields),
  );
}

/** Whether the pod's node selector and required node affinity admit the node. */
export function wantsNode({ nodeSelector, affinity }: PodSpec, node: Node): boolean {
  return (
    (nodeSelector === undefined || selects({ matchLabels: nodeSelector }, node.metadata.labels)) &&
    matchesNode(affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution, node)
  );
}

/** The lasting taints that keep the pod off the node. A cordon or an outage passes, and must not hide a problem. */
export function blockingTaints({ tolerations }: PodSpec, node: Node): Taint[] {
  return (node.spec?.taints ?? []).filter(
    (taint) => taint.effect !== "PreferNoSchedule" && !tolerates(tolerations, taint) && !isTransient(taint),
  );
}

/** Whether labels and taints let the pod be scheduled on the node. Room is not looked at. */
export function fits(spec: PodSpec, node: Node): boolean {
  return blockingTaints(spec, node).length === 0 && wantsNode(spec, node);
}
