import { valueAt } from "../../../base/json.ts";
import type { Node } from "../../../kube/objects.ts";
import { SHARED_DISKS } from "./keys.ts";
import { jsonAnnotation, type PublishedDisk, textsOf } from "./published.ts";

// A disk that a hypervisor attaches to several machines looks like a local one on each. So agents publish fingerprints,
// the keeper records on each Node those that other nodes have too, and the agent removes these disks from its lists.

/** The reasons against a disk that the keeper acts on. */
export const USES = {
  system: "holds the operating system",
  claimed: "claimed by a local PersistentVolume",
  mounted: "mounted",
  held: "held by another block device",
} as const;

export const ELSEWHERE = {
  shared: "another node has a disk with the same WWID or serial number (disks.allowShared)",
  inUse: "a disk with the same WWID or serial number is in use on another node",
} as const;

/** Fingerprints. */
export interface SharedDisks {
  /** Of the disks that other nodes have too. */
  shared: string[];
  /** Of those among them that some node uses, which it can do while they are still blank. */
  inUse: string[];
}

export function sharedDisksOn(node: Node): SharedDisks {
  const record = jsonAnnotation(node, SHARED_DISKS);
  return { shared: textsOf(valueAt(record, ["shared"])), inUse: textsOf(valueAt(record, ["inUse"])) };
}

/** Rules out the free disks that the Node's record names. One that is in use elsewhere is never allowed. */
export function withoutShared(disks: readonly PublishedDisk[], node: Node, allowShared: boolean): PublishedDisk[] {
  const { shared, inUse } = sharedDisksOn(node);
  return disks.map((disk) => {
    if (disk.reason !== undefined || disk.fingerprint === undefined) return disk;
    if (inUse.includes(disk.fingerprint)) return { ...disk, reason: ELSEWHERE.inUse };
    return shared.includes(disk.fingerprint) && !allowShared ? { ...disk, reason: ELSEWHERE.shared } : disk;
  });
}
