import type { Node, PodSpec, Requirement } from "../../kube/objects.ts";
import { blockingTaints, unmetByNode } from "../../kube/scheduling.ts";
import { requirementsOf, requirementText, unmet } from "../../kube/selectors.ts";
import { taintText } from "../../kube/taints.ts";
import type { Obstacle } from "./verdicts.ts";

/** What keeps a pod off a node by the node's own labels and lasting taints. `defaults` is its namespace's selector. */
export function nodeObstacle(spec: PodSpec, defaults: readonly Requirement[], node: Node): Obstacle | undefined {
  const imposed = unmet(node.metadata.labels, defaults);
  if (imposed.length > 0) return { rule: "namespaceSelector", labels: imposed.map(requirementText) };

  const own = [
    ...unmet(node.metadata.labels, requirementsOf({ matchLabels: spec.nodeSelector })),
    ...unmetByNode(spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution, node),
  ];
  if (own.length > 0) return { rule: "nodeSelector", labels: own.map(requirementText) };

  const taints = blockingTaints(spec, node);
  return taints.length > 0 ? { rule: "taints", taints: taints.map(taintText) } : undefined;
}
