import type { Node, NodeSelector, PodSpec, Requirement, Taint } from "./objects.ts";
import { selects, unmet } from "./selectors.ts";
import { isTransient, tolerates } from "./taints.ts";

/** Stands for a selector with no terms, or only empty ones, which matches no node. */
const NO_NODE: Requirement = { key: "metadata.name", operator: "In", values: [] };

/** What the node lacks for the term of a selector that it comes nearest to. Empty if it matches. */
export function unmetByNode(selector: NodeSelector | undefined, { metadata }: Node): Requirement[] {
  if (selector === undefined) return [];
  let nearest: Requirement[] | undefined;
  for (const { matchExpressions = [], matchFields = [] } of selector.nodeSelectorTerms ?? []) {
    if (matchExpressions.length + matchFields.length === 0) continue;
    const lacking = unmet(metadata.labels, matchExpressions).concat(
      unmet({ "metadata.name": metadata.name }, matchFields),
    );
    if (!nearest || lacking.length < nearest.length) nearest = lacking;
  }
  return nearest ?? [NO_NODE];
}

export function matchesNode(selector: NodeSelector | undefined, node: Node): boolean {
  return unmetByNode(selector, node).length === 0;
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
