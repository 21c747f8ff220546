import pMap from "p-map";
import { type Disk, WHY } from "../machine.ts";
import { fingerprintOf } from "./fingerprint.ts";
import { type Hardware, hardwareOf } from "./hardware.ts";
import { type BlockDevice, lsblk } from "./lsblk.ts";
import { attribute, entriesOf } from "./sysfs.ts";
import { mayBeOneDisk } from "./twins.ts";

/** What stays true of a disk until one comes, goes or changes its size. */
export type Listed = Omit<Disk, "incarnation" | "writes">;

type Described = BlockDevice & Hardware & { paths: (BlockDevice & Hardware)[] };

/** These are flagged as removable when they sit in a hot-swap bay. */
const HOT_SWAPPED = /^(sd|vd|nvme)/;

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
    (disk.reach === "usb" || (disk.isRemovable && !HOT_SWAPPED.test(name))) && WHY.removable,
    all.some((other) => other !== disk && mayBeOneDisk(disk, other)) && WHY.twin,
  ];
  const byRotation = disk.isRotational ? "hdd" : "ssd";
  return {
    name,
    path,
    aliases: members.flatMap((member) => [`/dev/${member.name}`, member.number]),
    id: (isUnique("wwid") ? wwid : undefined) ?? (isUnique("serial") ? `serial.${serial ?? ""}` : `at.${disk.place}`),
    wwid,
    serial,
    fingerprint: fingerprintOf(disk),
    size,
    class: members.some((member) => member.name.startsWith("nvme")) ? "nvme" : byRotation,
    isShared: disk.reach === "shared",
    obstacle: obstacles.find((obstacle) => obstacle !== false),
  };
}

/** Those of the named block devices that are disks of this node. Throws if one is there and cannot be described. */
export async function takeInventory(root: string, names: readonly string[]): Promise<Listed[]> {
  const sys = `${root}/sys`;
  const devices = await lsblk(root);
  async function describe(name: string): Promise<(BlockDevice & Hardware)[]> {
    const device = devices.get(name);
    const hardware = device?.size ? await hardwareOf(sys, device).catch(() => undefined) : undefined;
    if (device && hardware) return [{ ...device, ...hardware }];
    const isEmptyOrGone = !Number(attribute(`${sys}/block/${name}/size`));
    if (isEmptyOrGone) return [];
    throw new Error(`lsblk and sysfs do not agree on ${name}`);
  }
  const described = foldMaps(sys, (await pMap(names, describe, { concurrency: 8 })).flat());
  return described.filter(({ reach }) => reach !== "attached").map((disk) => listed(disk, described));
}
