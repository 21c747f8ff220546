import { cached } from "../../../base/cache.ts";
import { readPublished } from "../../../features/nodeservice/contract/published.ts";
import { type SharedDisks, sharedDisksOn, USES } from "../../../features/nodeservice/contract/shared-disks.ts";
import type { Node } from "../../../kube/objects.ts";

/** How a raw block volume shows: by its path, then by the kubelet's bind mount and loop device too. */
const IN_USE: readonly unknown[] = [USES.claimed, USES.mounted, USES.held];

/** The fingerprints of one node's disks. */
interface Report {
  /** Of the disk that it runs from. Only clones of one machine have that in common. */
  system?: string;
  others: string[];
  inUse: string[];
}

interface Tally {
  nodes: number;
  isInUse: boolean;
  /** The system disk of all these nodes, if they have one in common. */
  system?: string;
}

/** A node that lists nothing, as during a reboot, still has the disks that it was known to share. */
export function reportOf(node: Node): Report {
  const disks = readPublished(node)?.disks ?? [];
  if (disks.length === 0) {
    const { shared, inUse } = sharedDisksOn(node);
    return { others: shared, inUse };
  }
  const fingerprints = (matches: (reason: unknown) => boolean): string[] => [
    ...new Set(disks.flatMap(({ fingerprint, reason }) => (fingerprint && matches(reason) ? fingerprint : []))),
  ];
  return {
    system: fingerprints((reason) => reason === USES.system).sort()[0],
    others: fingerprints((reason) => reason !== USES.system),
    inUse: fingerprints((reason) => IN_USE.includes(reason)),
  };
}

/** Nearly all fingerprints occur once, so they are sifted before anything more is kept about them. */
function findRepeated(nodes: Iterable<Node>): Set<string> {
  const [seen, repeated] = [new Set<string>(), new Set<string>()];
  for (const node of nodes) for (const disk of reportOf(node).others) (seen.has(disk) ? repeated : seen).add(disk);
  return repeated;
}

/**
 * Compares the disks of all nodes, and gives the function that tells which of a node's disks are shared. Cloning a
 * machine can copy the IDs of all its disks. So a disk that all clones of one machine have, and no other node, is taken
 * for a copy on each.
 */
export function takeCensus(nodes: ReadonlyMap<string, Node>): (node: Node) => SharedDisks {
  const repeated = findRepeated(nodes.values());
  const [tallies, clones] = [new Map<string, Tally>(), new Map<string | undefined, number>()];
  for (const node of repeated.size > 0 ? nodes.values() : []) {
    const { system, others, inUse } = reportOf(node);
    if (system !== undefined) clones.set(system, (clones.get(system) ?? 0) + 1);
    for (const disk of others.filter((each) => repeated.has(each))) {
      const tally = cached(tallies, disk, () => ({ nodes: 0, isInUse: false, system }));
      tally.nodes++;
      tally.isInUse ||= inUse.includes(disk);
      if (tally.system !== system) tally.system = undefined;
    }
  }
  for (const [disk, tally] of tallies) if (tally.nodes === clones.get(tally.system)) tallies.delete(disk);

  return (node) => {
    const shared = tallies.size > 0 ? reportOf(node).others.filter((disk) => tallies.has(disk)) : [];
    return { shared: shared.sort(), inUse: shared.filter((disk) => tallies.get(disk)?.isInUse) };
  };
}
