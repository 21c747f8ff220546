import type { DiskClass } from "../../features/nodeservice/contract/config.ts";
import { USES } from "../../features/nodeservice/contract/shared-disks.ts";

/** One local disk as it is now, known without opening it. */
export interface Disk {
  /** The kernel's name, such as `sdb` or `dm-3`. */
  name: string;
  path: string;
  /** Every other name that it was found under, those of a multipath map's paths too. */
  aliases: string[];
  id: string;
  wwid?: string;
  serial?: string;
  fingerprint?: string;
  size: number;
  class: DiskClass;
  /** Other machines may reach it too. */
  isShared: boolean;
  /** What rules it out at first sight. */
  obstacle?: string;
  /** Changes when another disk takes its name. */
  incarnation: string;
  /** Changes with each write. Missing where the kernel does not count. */
  writes?: string;
}

/** What the agent asks of its node. */
export interface Machine {
  bootId: string;
  /** Cheap while no disk comes or goes. The links at these paths and patterns become aliases of their disks. */
  survey(links: { paths: readonly string[]; patterns: readonly string[] }): Promise<Disk[]>;
  /** Reads the disk, and says what it holds: nothing if it is blank. */
  inspect(disk: Disk): Promise<string | undefined>;
  /** Opens the disk exclusively for a moment, which would fail a `mkfs` that starts just then. */
  isBusy(disk: Disk): Promise<boolean>;
}

/** Why a disk is not free. No reason holds a detail that changes while the disk stays in the same use. */
export const WHY = {
  ...USES,
  offline: "offline",
  partitioned: "partitioned",
  swap: "used as swap",
  readOnly: "read-only",
  removable: "removable or USB",
  twin: "has the WWID of another disk",
  excluded: "excluded by disks.exclude",
  small: "smaller than disks.minSize",
  shared: "other nodes may share it (disks.allowShared)",
  changing: "just added or written to",
  silent: "does not respond",
  unreadable: "unreadable",
  blueStore: "holds Ceph BlueStore",
  unknownData: "holds unknown data (disks.allowUnknownData)",
  busy: "opened exclusively by another program",
} as const;
