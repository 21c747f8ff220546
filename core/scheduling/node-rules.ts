import type { Node, NodeSelector, PodSpec, Requirement, Taint } from "../../kube/objects.ts";
import { blockingTaints, unmetByNode } from "../../kube/scheduling.ts";
import { requirementsOf, requirementText } from "../../kube/selectors.ts";
import { CORDON, isTransient, taintText, tolerates } from "../../kube/taints.ts";
import type { Obstacle } from "./verdicts.ts";

/** A demand of a pod that a node meets or fails by itself, whatever runs there. */
export interface NodeRule {
  obstacleOn(node: Node): Obstacle | undefined;
  /** Rules of one kind whose `basis` is equal as JSON admit the same nodes. */
  kind: Obstacle["rule"];
  basis: unknown;
  /** Those two as text, once the sieve has needed that. */
  key?: string;
  /** All that the rule asks, if it is one of labels. */
  selector?: NodeSelector;
  /** The names in its obstacles, which rules with one basis do not share. */
  subject?: object;
}

type LabelObstacle = Extract<Obstacle, { labels: string[] }>;

export function labelRule(selector: NodeSelector, obstacle: LabelObstacle): NodeRule {
  function obstacleOn(node: Node): Obstacle | undefined {
    const lacking = unmetByNode(selector, node);
    return lacking.length > 0 ? { ...obstacle, labels: lacking.map(requirementText) } : undefined;
  }
  const { rule: kind, labels, ...subject } = obstacle;
  return { obstacleOn, kind, basis: selector, selector, subject };
}

/** A selector that takes a node if it meets all requirements of one of the terms. */
export function anyOf(...terms: Requirement[][]): NodeSelector {
  return { nodeSelectorTerms: terms.map((matchExpressions) => ({ matchExpressions })) };
}

/** `defaults` is the namespace's selector. It comes first, because a live pod has it in its own as well. */
export function selectorRules({ nodeSelector, affinity }: PodSpec, defaults: Requirement[]): NodeRule[] {
  const own = nodeSelector ? requirementsOf({ matchLabels: nodeSelector }) : [];
  const required = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  const rules: NodeRule[] = [];
  if (defaults.length > 0) rules.push(labelRule(anyOf(defaults), { rule: "namespaceSelector", labels: [] }));
  if (own.length > 0) rules.push(labelRule(anyOf(own), { rule: "nodeSelector", labels: [] }));
  if (required) rules.push(labelRule(required, { rule: "nodeSelector", labels: [] }));
  return rules;
}

function passingTaints({ tolerations }: PodSpec, { spec: { taints = [], unschedulable } = {} }: Node): Taint[] {
  // A cordon counts before its taint is there.
  const all = unschedulable && !taints.some(({ key }) => key === CORDON.key) ? [...taints, CORDON] : taints;
  return all.filter(
    (taint) => isTransient(taint) && taint.effect !== "PreferNoSchedule" && !tolerates(tolerations, taint),
  );
}

export function taintRule(spec: PodSpec, rule: "taints" | "passingTaints"): NodeRule {
  function obstacleOn(node: Node): Obstacle | undefined {
    const taints = rule === "taints" ? blockingTaints(spec, node) : passingTaints(spec, node);
    return taints.length > 0 ? { rule, taints: taints.map(taintText) } : undefined;
  }
  return { obstacleOn, kind: rule, basis: spec.tolerations };
}

export function firstObstacle<T>(
  rules: readonly { obstacleOn(place: T): Obstacle | undefined }[],
  place: T,
): Obstacle | undefined {
  for (const rule of rules) {
    const obstacle = rule.obstacleOn(place);
    if (obstacle) return obstacle;
  }
  return undefined;
}
