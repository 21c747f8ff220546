import { readdirSync, readFileSync } from "node:fs";
import { type Disk, type Machine, WHY } from "../machine.ts";
import { contentsOf, isOpenExclusively } from "./contents.ts";
import { type Listed, takeInventory } from "./inventory.ts";
import { Links } from "./links.ts";
import { attribute, type Glance, glanceAt } from "./sysfs.ts";
import { usesOn } from "./uses.ts";

/** The drivers of real disks. Naming these, not the virtual ones, keeps out a kind of volume that is yet to come. */
const DISK_NAMES = /^((sd|vd|xvd|hd|dasd)[a-z]+|nvme\d+n\d+|mmcblk\d+)$/;

export interface LinuxOptions {
  /** Where the node's file system is mounted; empty on the node itself. */
  root: string;
  /** The kernel names that count as disks. No other device is opened. */
  diskNames?: RegExp;
}

function obstacleIn({ isOffline, isPartitioned, holders }: Glance): string | undefined {
  if (isPartitioned) return WHY.partitioned;
  if (holders.length > 0) return WHY.held;
  return isOffline ? WHY.offline : undefined;
}

export function linuxMachine({ root, diskNames = DISK_NAMES }: LinuxOptions): Machine {
  const block = `${root}/sys/block`;
  const isMap = (name: string): boolean =>
    name.startsWith("dm-") && (attribute(`${block}/${name}/dm/uuid`)?.startsWith("mpath-") ?? false);
  let inventory: { shape: string; disks: Listed[] } | undefined;

  async function survey({ paths, patterns }: Parameters<Machine["survey"]>[0]): Promise<Disk[]> {
    const names = readdirSync(block).sort();
    const glances = names
      .filter((name) => diskNames.test(name) || isMap(name))
      .flatMap((name) => glanceAt(block, name) ?? []);
    const glanced = new Map(glances.map((glance) => [glance.name, glance]));
    const shape = glances.map((glance) => glance.shape).join(" ");
    if (inventory?.shape !== shape || inventory.disks.some(({ obstacle }) => obstacle === WHY.silent)) {
      inventory = { shape, disks: await takeInventory(root, [...glanced.keys()]) };
    }

    const links = new Links(root);
    const uses = usesOn(root);
    // A loop device does not show as a holder. The kubelet keeps one on each raw block volume in use.
    for (const loop of names.filter((name) => name.startsWith("loop"))) {
      const file = attribute(`${block}/${loop}/loop/backing_file`);
      const target = file && (await links.follow(file));
      if (target) uses.set(target, uses.get(target) ?? WHY.held);
    }
    const found = [...paths, ...(await Promise.all(patterns.map((pattern) => links.expand(pattern)))).flat()];
    const targets = await Promise.all(found.map((path) => links.follow(path)));
    const linksTo = Map.groupBy(found, (_, index) => targets[index]);

    return inventory.disks.flatMap((disk) => {
      const glance = glanced.get(disk.name);
      if (!glance) return [];
      const known = [disk.path, ...disk.aliases];
      const use = known.map((name) => uses.get(name)).find(Boolean);
      return {
        ...disk,
        aliases: [...disk.aliases, ...known.flatMap((name) => linksTo.get(name) ?? [])],
        obstacle: use === WHY.system ? use : (obstacleIn(glance) ?? use ?? disk.obstacle),
        incarnation: `${glance.shape},${disk.id}`,
        writes: glance.writes,
      };
    });
  }

  return {
    // As the kubelet reads it. A node that is itself a container may have one of its own.
    bootId: readFileSync(`${root}/proc/sys/kernel/random/boot_id`, "utf8").trim(),
    survey,
    inspect: ({ name, size }) => contentsOf(`${root}/dev/${name}`, size),
    isBusy: ({ name }) => isOpenExclusively(`${root}/dev/${name}`),
  };
}
