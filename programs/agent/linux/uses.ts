import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { WHY } from "../machine.ts";

const MOUNT = /^\d+ \d+ (\d+:\d+) (\S+) .* - (\S+) (\S+)/gm;

/**
 * What the node has mounted or swaps to, by device path or number. These are the node's own tables, not the pod's.
 * Throws if they cannot be read: an empty answer would call every disk unused.
 */
export function usesOn(root: string): Map<string, string> {
  const uses = new Map<string, string>();
  const mounts = readFileSync(`${root}/proc/1/mountinfo`, "utf8");
  for (const [, number = "", subtree = "", type, source = ""] of mounts.matchAll(MOUNT)) {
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
  return uses;
}
