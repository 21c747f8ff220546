import pMap from "p-map";
import { type Disk, WHY } from "../machine.ts";
import { type Hardware, hardwareOf } from "./hardware.ts";
import { type BlockDevice, lsblk } from "./lsblk.ts";
import { entriesOf } from "./sysfs.ts";

/** What stays true of a disk until one comes, goes or changes its size. */
export type Listed = Omit<Disk, "incarnation" | "writes">;

type Described = BlockDevice & Hardware & { paths: (BlockDevice & Hardware)[] };

/** A map stands for its paths. They have the hardware; it has the data. */
function foldMaps(sys: string, devices: readonly (BlockDevice & Hardware)[]): Described[] {
  const described = devices.flatMap((device): Described[] => {
    if (!device.isMultipath) return [{ ...device, paths: [] }];
    const names = entriesOf(`${sys}/block/${device.name}/slaves`) ?? [];
    const paths = devices.filter(({ name }) => names.includes(name));
    const [first] = paths;
    if (!first) return [];
    const reach = paths.find((path) => path.reach === "attached" || path.reach === "usb")?.reach ?? "shared";
    return [{ ...device, wwid: first.wwid, serial: first.serial, reach, paths }];
  });
  const folded = new Set(described.flatMap(({ paths }) => paths.map(({ name }) => name)));
  return described.filter(({ name }) => !folded.has(name));
}

function listed(disk: Described, all: readonly Described[]): Listed {
  const { name, path, size, serial, wwid } = disk;
  // Some controllers give every disk their own serial number.
  const isUnique = (field: "wwid" | "serial"): boolean =>
    disk[field] !== undefined && all.every((other) => other === disk || other[field] !== disk[field]);
  const members = [disk, ...disk.paths];
  const obstacles = [
    members.some(({ isSilent }) => isSilent) && WHY.silent,
    disk.isReadOnly && WHY.readOnly,
    (disk.isRemovable || disk.reach === "usb") && WHY.removable,
    // Most likely two paths to one disk, with no multipath map over them.
    wwid !== undefined && !isUnique("wwid") && WHY.twin,
  ];
  const byRotation = disk.isRotational ? "hdd" : "ssd";
  return {
    name,
    path,
    aliases: members.flatMap((member) => [`/dev/${member.name}`, member.number]),
    id: (isUnique("wwid") ? wwid : undefined) ?? (isUnique("serial") ? `serial.${serial ?? ""}` : `at.${disk.place}`),
    serial,
    size,
    class: members.some((member) => member.name.startsWith("nvme")) ? "nvme" : byRotation,
    isShared: disk.reach === "shared",
    obstacle: obstacles.find((obstacle) => obstacle !== false),
  };
}

/** Those of the named block devices that are disks of this node. */
export async function takeInventory(root: string, names: readonly string[]): Promise<Listed[]> {
  const sys = `${root}/sys`;
  const devices = await lsblk(root);
  const present = names.flatMap((name) => devices.get(name) ?? []).filter(({ size }) => size > 0);
  // One that has gone since is left out.
  const describe = (device: BlockDevice): Promise<(BlockDevice & Hardware)[]> =>
    hardwareOf(sys, device).then(
      (hardware) => [{ ...device, ...hardware }],
      () => [],
    );
  const described = foldMaps(sys, (await pMap(present, describe, { concurrency: 8 })).flat());
  return described.filter(({ reach }) => reach !== "attached").map((disk) => listed(disk, described));
}
