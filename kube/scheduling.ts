import type { Labels, LabelSelector, Node, NodeSelector, PodSpec, Taint } from "./objects.ts";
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

/** Another pod of the same namespace, and where it runs. */
export interface Peer {
  labels?: Labels;
  node: Node;
}

/** Tells the nodes that the pod's required anti-affinity and hard topology spread leave it, given its peers. */
export function keepsApart(spec: PodSpec, peers: readonly Peer[], nodes: readonly Node[]): (node: Node) => boolean {
  const domainOf = ({ metadata }: Node, key: string): string | undefined => metadata.labels?.[key];
  const countByDomain = (selector: LabelSelector | undefined, key: string): ((domain?: string) => number) => {
    const matching = peers.filter(({ labels }) => selects(selector, labels));
    const byDomain = Map.groupBy(matching, ({ node }) => domainOf(node, key));
    return (domain) => (domain === undefined ? 0 : (byDomain.get(domain)?.length ?? 0));
  };

  const terms = spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  const apart = terms.map(({ labelSelector, topologyKey }) => {
    const peersIn = countByDomain(labelSelector, topologyKey);
    return (node: Node): boolean => peersIn(domainOf(node, topologyKey)) === 0;
  });

  const hard = (spec.topologySpreadConstraints ?? []).filter(
    ({ whenUnsatisfiable }) => whenUnsatisfiable === "DoNotSchedule",
  );
  const spread = hard.map(({ labelSelector, topologyKey, maxSkew }) => {
    const peersIn = countByDomain(labelSelector, topologyKey);
    // A domain counts even if taints keep the pod out of it.
    const domains = nodes.filter((node) => wantsNode(spec, node)).flatMap((node) => domainOf(node, topologyKey) ?? []);
    const fewest = Math.min(...[...new Set(domains)].map(peersIn));
    return (node: Node): boolean => {
      const domain = domainOf(node, topologyKey);
      return domain !== undefined && peersIn(domain) + 1 - fewest <= maxSkew;
    };
  });
  return (node) => [...apart, ...spread].every((admits) => admits(node));
}
