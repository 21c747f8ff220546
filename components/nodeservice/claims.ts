import type { KubeApi } from "../../kube/api.ts";
import { PERSISTENT_VOLUMES } from "../../kube/collections.ts";
import { nameOf, type Node, type NodeSelector, type PersistentVolume } from "../../kube/objects.ts";
import { matchesNode } from "../../kube/scheduling.ts";
import { getsAgent } from "./daemon-set.ts";
import { withValues } from "./footprint.ts";
import { CLAIMS } from "./keys.ts";

const HOSTNAME = "kubernetes.io/hostname";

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

/** Nearly every volume names its host, which spares trying it on every node. */
function hostnamesIn(selector: NodeSelector | undefined): readonly string[] | undefined {
  const byTerm = selector?.nodeSelectorTerms?.map(
    ({ matchExpressions }) =>
      matchExpressions?.find(({ key, operator }) => key === HOSTNAME && operator === "In")?.values,
  );
  return byTerm?.every((names) => names !== undefined) ? byTerm.flat() : undefined;
}

/** Gives the function that records on a node the paths of its volumes. */
export function claimsRecorder(volumes: readonly Volume[], nodes: readonly Node[]): (node: Node) => Node {
  const hosts = nodes.filter(getsAgent);
  const byHostname = Map.groupBy(hosts, ({ metadata }) => metadata.labels?.[HOSTNAME]);
  const paths = new Map<string, Set<string>>();
  for (const volume of volumes) {
    const selector = volume.spec.nodeAffinity?.required;
    const candidates = hostnamesIn(selector)?.flatMap((hostname) => byHostname.get(hostname) ?? []) ?? hosts;
    for (const name of candidates.filter((node) => matchesNode(selector, node)).map(nameOf)) {
      paths.set(name, (paths.get(name) ?? new Set<string>()).add(devicePath(volume) ?? ""));
    }
  }
  return (node) => {
    const own = paths.get(nameOf(node));
    return withValues(node, "annotations", { [CLAIMS]: own && JSON.stringify([...own].sort()) });
  };
}
