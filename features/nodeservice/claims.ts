import type { KubeApi } from "../../kube/api.ts";
import { PERSISTENT_VOLUMES } from "../../kube/collections.ts";
import { nameOf, type Node, type NodeSelector, type PersistentVolume, type Requirement } from "../../kube/objects.ts";
import { matchesNode } from "../../kube/scheduling.ts";
import { getsAgent } from "./daemon-set.ts";
import { withValues } from "./contract/footprint.ts";
import { CLAIMS } from "./contract/keys.ts";

type Volume = PersistentVolume & { spec: { volumeMode?: string; hostPath?: { path: string } } };

/** The path of a volume, if it could be a disk. Directories made on demand come and go too often to be recorded. */
function devicePath({ metadata, spec }: Volume): string | undefined {
  const path = (spec.local ?? spec.hostPath)?.path;
  const isDirectory = spec.volumeMode !== "Block" && (!spec.local || metadata.name.startsWith("pvc-"));
  return isDirectory && !path?.startsWith("/dev/") ? undefined : path;
}

export function listLocalVolumes(api: KubeApi): Promise<Volume[]> {
  return api.list<Volume>(PERSISTENT_VOLUMES, { keep: (volume) => devicePath(volume) !== undefined });
}

/** Gives the nodes worth trying for a selector. Nearly every volume names its host, by one label or another. */
function candidateFinder(hosts: readonly Node[]): (selector: NodeSelector | undefined) => readonly Node[] {
  const byLabel = new Map<string, Map<string | undefined, Node[]>>();
  const byName = Map.groupBy<string | undefined, Node>(hosts, nameOf);
  function indexOf(key: string): Map<string | undefined, Node[]> {
    const index = byLabel.get(key) ?? Map.groupBy(hosts, ({ metadata }) => metadata.labels?.[key]);
    byLabel.set(key, index);
    return index;
  }
  const named = (requirements: readonly Requirement[], index: typeof indexOf): Node[][][] =>
    requirements
      .filter(({ operator }) => operator === "In")
      .map(({ key, values = [] }) => values.map((value) => index(key).get(value) ?? []));
  const size = (groups: Node[][]): number => groups.reduce((sum, { length }) => sum + length, 0);
  return (selector) =>
    selector?.nodeSelectorTerms?.flatMap(({ matchExpressions = [], matchFields = [] }) => {
      const choices = [...named(matchExpressions, indexOf), ...named(matchFields, () => byName)];
      return choices.sort((a, b) => size(a) - size(b))[0]?.flat() ?? hosts;
    }) ?? hosts;
}

/** Gives the function that records on a node the paths of its volumes. */
export function claimsRecorder(volumes: readonly Volume[], nodes: readonly Node[]): (node: Node) => Node {
  const candidatesFor = candidateFinder(nodes.filter(getsAgent));
  const paths = new Map<string, Set<string>>();
  for (const volume of volumes) {
    const selector = volume.spec.nodeAffinity?.required;
    for (const name of candidatesFor(selector)
      .filter((node) => matchesNode(selector, node))
      .map(nameOf)) {
      paths.set(name, (paths.get(name) ?? new Set<string>()).add(devicePath(volume) ?? ""));
    }
  }
  return (node) => {
    const own = paths.get(nameOf(node));
    return withValues(node, "annotations", { [CLAIMS]: own && JSON.stringify([...own].sort()) });
  };
}
