import type { Disk, Machine } from "../../programs/agent/machine.ts";

const GI = 1024 ** 3;

/** A disk that exists only here. `holds` is what reading it would find. */
export type FixtureDisk = Pick<Disk, "name" | "size" | "class"> & Partial<Disk> & { holds?: string };

const SYSTEM: FixtureDisk = { name: "sda", size: 120 * GI, class: "ssd", obstacle: "partitioned" };

const DATA_DISKS: Readonly<Record<string, FixtureDisk[]>> = {
  storage: [
    { name: "sdb", size: 2_000_398_934_016, class: "hdd" },
    { name: "sdc", size: 2_000_398_934_016, class: "hdd" },
    { name: "sdd", size: 960_197_124_096, class: "ssd" },
    { name: "nvme0n1", size: 1_920_383_410_176, class: "nvme", holds: "holds Ceph BlueStore" },
    { name: "nvme1n1", size: 1_920_383_410_176, class: "nvme" },
  ],
  worker: [{ name: "sdb", size: 480_103_981_056, class: "ssd" }],
  gpu: [{ name: "nvme0n1", size: 3_840_755_982_336, class: "nvme", obstacle: "mounted" }],
};

/** By the first word of the node's name. */
export function fixtureDisks(nodeName: string): FixtureDisk[] {
  return [SYSTEM, ...(DATA_DISKS[nodeName.replace(/-.*/, "")] ?? [])];
}

/** A stand-in for a node's hardware. It asks for its disks at each scan, so they can change. */
export function fixtureMachine(nodeName: string, bootId: string, disks: () => FixtureDisk[]): Machine {
  const complete = ({ holds, ...disk }: FixtureDisk): Disk => ({
    path: `/dev/${disk.name}`,
    aliases: [],
    id: `serial.${nodeName}-${disk.name}`,
    isShared: false,
    incarnation: disk.name,
    writes: holds ?? "",
    ...disk,
  });
  return {
    bootId,
    survey: () => Promise.resolve(disks().map(complete)),
    inspect: ({ name }) => Promise.resolve(disks().find((disk) => disk.name === name)?.holds),
    isBusy: () => Promise.resolve(false),
  };
}
