import type { Labels, Node } from "../../../kube/objects.ts";
import { taintText } from "../../../kube/taints.ts";

/**
 * The nodes without the labels, annotations and taints that have one of these values, so that none gets into a pool.
 * Such a label goes from every node: a selector on its key would choose other nodes on the cluster than it does here.
 */
export function withoutSecrets(nodes: readonly Node[], values: readonly string[]): Node[] {
  const secrets = new Set(values);
  const keysIn = (map: Labels = {}): string[] => Object.keys(map).filter((key) => secrets.has(map[key] ?? ""));
  const without = (map: Labels = {}, keys: readonly string[]): Labels =>
    Object.fromEntries(Object.entries(map).filter(([key]) => !keys.includes(key)));

  const labelKeys = [...new Set(nodes.flatMap(({ metadata }) => keysIn(metadata.labels)))];
  return nodes.map(({ metadata, spec, ...rest }) => ({
    ...rest,
    metadata: {
      ...metadata,
      labels: without(metadata.labels, labelKeys),
      annotations: without(metadata.annotations, keysIn(metadata.annotations)),
    },
    spec: { ...spec, taints: spec?.taints?.filter((taint) => !secrets.has(taintText(taint))) },
  }));
}
