import { existsSync, readFileSync, readlinkSync } from "node:fs";
import { basename, dirname } from "node:path";
import { WHY } from "../machine.ts";

const MOUNT = /^\d+ \d+ (\d+:\d+) (\S+) (\S+) .* - (\S+) (\S+)/gm;
/** Where the root is on LVM or is an overlay, one of the others is still on a partition. */
const SYSTEM_MOUNTS = ["/", "/sysroot", "/boot", "/boot/efi"];

/** The path of the disk that has this device number, or whose partition has. */
function diskAt(root: string, number: string): string | undefined {
  const link = `${root}/sys/dev/block/${number}`;
  if (!existsSync(link)) return undefined;
  const place = readlinkSync(link);
  return `/dev/${basename(existsSync(`${link}/partition`) ? dirname(place) : place)}`;
}

/**
 * What the node has mounted or swaps to, by device path or number. These are the node's own tables, not the pod's.
 * Throws if they cannot be read: an empty answer would call every disk unused.
 */
export function usesOn(root: string): Map<string, string> {
  const uses = new Map<string, string>();
  const mounts = readFileSync(`${root}/proc/1/mountinfo`, "utf8");
  const systemDisks: (string | undefined)[] = [];
  for (const [, number = "", subtree = "", point = "", type, source = ""] of mounts.matchAll(MOUNT)) {
    if (SYSTEM_MOUNTS.includes(point)) systemDisks.push(diskAt(root, number));
    // A raw block volume shows only as a bind mount of its device file. Btrfs has a number of its own.
    if (type === "devtmpfs") uses.set(`/dev${subtree}`, WHY.mounted);
    else if (source.startsWith("/dev/") || !number.startsWith("0:")) {
      uses.set(number, WHY.mounted).set(source, WHY.mounted);
    }
  }
  // The paths there depend on who reads them.
  for (const [, path = ""] of readFileSync(`${root}/proc/swaps`, "utf8").matchAll(/^(\S+)\s+partition/gm)) {
    uses.set(`/dev/${basename(path)}`, WHY.swap);
  }
  for (const path of systemDisks) if (path) uses.set(path, WHY.system);
  return uses;
}
