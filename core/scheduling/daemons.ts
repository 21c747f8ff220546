import type { Node, PodSpec } from "../../kube/objects.ts";
import { type Defaults, defaultSelectorOf } from "./namespaces.ts";
import { firstObstacle, selectorRules, taintRule } from "./node-rules.ts";
import type { Obstacle } from "./verdicts.ts";

/**
 * What keeps the pod of a DaemonSet with this template off a node, if anything does. The tolerations that its
 * controller adds are all for passing taints, which do not count here.
 */
export function daemonObstacle(
  state: Defaults,
  namespace: string | undefined,
  template: PodSpec,
  node: Node,
): Obstacle | undefined {
  const selectors = selectorRules(template, defaultSelectorOf(state, namespace));
  return firstObstacle([...selectors, taintRule(template, "taints")], node);
}
