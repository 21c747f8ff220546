import { hash } from "node:crypto";
import type { Hardware } from "./hardware.ts";

/** The kernel derives any other kind of WWID from the serial number. */
const WORLD_WIDE = /^(naa|eui|uuid)\./;
/** QEMU's EUI and drive names, which it numbers from the start in each machine, and the filler of cheap firmware. */
const DEFAULTS = /^eui\.52540{8}|^drive-|0123456789/;

/** Names such as `QM00001`, `local-ssd-0` and `VMware_NVME_0000` recur on every machine, and have few digits but 0. */
function ifUnique(id: string | undefined): string | undefined {
  return id !== undefined && id.replace(/[^1-9]/g, "").length >= 4 && !DEFAULTS.test(id) ? id : undefined;
}

/** What a disk has in common on every machine that it is attached to. Undefined if its IDs do not tell it from others. */
export function fingerprintOf({ wwid, serial, isDrive }: Hardware): string | undefined {
  const name = WORLD_WIDE.test(wwid ?? "") ? ifUnique(wwid) : undefined;
  // Whole batches of drives have one WWID. But an array may give each host the serial number of another controller.
  const identity = [name, name === undefined || isDrive ? ifUnique(serial) : undefined];
  return identity.some(Boolean) ? hash("sha256", identity.join("/"), "base64url").slice(0, 10) : undefined;
}
