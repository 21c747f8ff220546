import { cached } from "../../../base/cache.ts";
import { claimsOn } from "../../../features/nodeservice/contract/disk-lists.ts";
import type { Node, NodeSelector, PersistentVolume, Requirement } from "../../../kube/objects.ts";
import { matchesNode } from "../../../kube/scheduling.ts";
import { HOSTNAME_LABEL } from "../../../kube/well-known.ts";

export type Volume = PersistentVolume & { spec: { volumeMode?: string; hostPath?: { path: string; type?: string } } };

/** A volume that could be a disk. There may be tens of thousands, so its node affinity is kept as text. */
export interface LocalVolume {
  path: string;
  affinity: string;
}

const NO_DEVICE = /^(Directory|File|Socket)/;

/** Any path may be a link to a disk. Only a directory that a provisioner has made for the volume is taken for none. */
export function asLocalVolume({ metadata: { name }, spec }: Volume): LocalVolume | undefined {
  const { local, hostPath, volumeMode, nodeAffinity } = spec;
  const path = (local ?? hostPath)?.path;
  if (path === undefined) return undefined;
  const isDevice = volumeMode === "Block" || hostPath?.type === "BlockDevice" || path.startsWith("/dev/");
  const isDirectory = NO_DEVICE.test(hostPath?.type ?? "") || (name.startsWith("pvc-") && path.includes(name));
  return isDevice || !isDirectory ? { path, affinity: JSON.stringify(nodeAffinity ?? {}) } : undefined;
}

function selectorOf(affinity: string): NodeSelector | undefined {
  return (JSON.parse(affinity) as { required?: NodeSelector }).required;
}

/** For each term, its requirements that list values. With no selector, there is one term that asks for nothing. */
function listingsOf(affinity: string): Requirement[][] {
  return (selectorOf(affinity)?.nodeSelectorTerms ?? [{}]).map(({ matchExpressions = [], matchFields = [] }) =>
    [...matchExpressions, ...matchFields].filter(({ operator }) => operator === "In"),
  );
}

/** Lists by key. Most have one item, and an array that starts empty would take room for seventeen. */
class Index<T> extends Map<string, T[]> {
  add(key: string, item: T): void {
    const items = this.get(key);
    if (items) items.push(item);
    else this.set(key, [item]);
  }

  under(keys: readonly string[]): T[] {
    return keys.flatMap((key) => this.get(key) ?? []);
  }
}

/**
 * Tells whether a path that a node had may still be that of its volume, whatever has become of the node's labels.
 * Many nodes have a `/dev/sdb`, so it leaves out the volumes that choose their node by a key that holds its name.
 */
function survivalIn(pathsByAffinity: Index<string>): (node: Node, path: string) => boolean {
  const [keysByPath, distinct] = [new Index<string[]>(), new Map<string, string[]>()];
  for (const [affinity, paths] of pathsByAffinity) {
    for (const listed of listingsOf(affinity).map((listings) => listings.map(({ key }) => key))) {
      const keys = cached(distinct, listed.join(), () => listed);
      for (const path of paths) if (!keysByPath.get(path)?.includes(keys)) keysByPath.add(path, keys);
    }
  }
  return ({ metadata: { name, labels = {} } }, path) => {
    const holdsName = (key: string): boolean =>
      key === "metadata.name" || [name, labels[HOSTNAME_LABEL] ?? name].includes(labels[key] ?? "");
    return keysByPath.get(path)?.some((keys) => !keys.some(holdsName)) ?? false;
  };
}

/**
 * Gives the sorted paths of the volumes that may be on a node: those whose affinity it meets, and those that list its
 * name or host name under any key. A Node that was made anew lacks the labels that drivers and the cloud add later.
 * A path in the node's record stays for as long as its volume may exist.
 */
export function volumeFinder(volumes: Iterable<LocalVolume>): (node: Node) => string[] {
  const pathsByAffinity = new Index<string>();
  for (const { affinity, path } of volumes) pathsByAffinity.add(affinity, path);

  const [byValue, byRarestValue] = [new Index<string>(), new Index<string>()];
  const file = (index: Index<string>, affinity: string, { values = [] }: Requirement): void => {
    for (const value of values) index.add(value, affinity);
  };
  for (const affinity of pathsByAffinity.keys()) {
    for (const listing of listingsOf(affinity).flat()) file(byValue, affinity, listing);
  }

  // A node can meet a term only if it has one of the values of each listing, so the rarest leaves few terms to try.
  const commonness = ({ values = [] }: Requirement): number =>
    values.reduce((sum, value) => sum + (byValue.get(value)?.length ?? 0), 0);
  const unlisted: string[] = [];
  for (const affinity of pathsByAffinity.keys()) {
    for (const listings of listingsOf(affinity)) {
      const [rarest] = listings.toSorted((a, b) => commonness(a) - commonness(b));
      if (rarest) file(byRarestValue, affinity, rarest);
      else unlisted.push(affinity);
    }
  }

  const survives = survivalIn(pathsByAffinity);
  // Only a selector that has to be tried is parsed for good. Most volumes name their node, and need no trying.
  const selectors = new Map<string, NodeSelector | undefined>();
  return (node) => {
    const { name, labels = {} } = node.metadata;
    const named = new Set(byValue.under([name, labels[HOSTNAME_LABEL] ?? name]));
    const met = [...byRarestValue.under(Object.values(labels)), ...unlisted].filter(
      (affinity) =>
        !named.has(affinity) &&
        matchesNode(
          cached(selectors, affinity, () => selectorOf(affinity)),
          node,
        ),
    );
    const kept = claimsOn(node)?.filter((path) => survives(node, path)) ?? [];
    return [...new Set([...pathsByAffinity.under([...named, ...met]), ...kept])].sort();
  };
}
