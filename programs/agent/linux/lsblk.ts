import { execFile } from "node:child_process";
import { basename } from "node:path";
import { promisify } from "node:util";

export interface BlockDevice {
  name: string;
  path: string;
  /** `major:minor`. */
  number: string;
  size: number;
  isMultipath: boolean;
  isReadOnly: boolean;
  isRemovable: boolean;
  isRotational: boolean;
  transport: string;
}

/** Before util-linux 2.33, every value was a string. */
type Field = string | number | boolean | null | undefined;
type Row = Record<"name" | "kname" | "maj:min" | "type" | "size" | "ro" | "rm" | "rota" | "tran", Field> & {
  children?: Row[];
};

// All of these come from sysfs. For others, such as FSTYPE, lsblk trusts udev or opens every disk.
const COLUMNS = "NAME,KNAME,MAJ:MIN,TYPE,SIZE,RO,RM,ROTA,TRAN";

/** A missing flag counts as set, which is the safe side for each of them. */
function isSet(flag: Field): boolean {
  return flag !== false && flag !== "0" && flag !== 0;
}

function flatten(row: Row): Row[] {
  return [row, ...(row.children ?? []).flatMap(flatten)];
}

/** By kernel name, so that a map which shows under each of its paths counts once. */
export function parseLsblk(json: string): Map<string, BlockDevice> {
  const rows = json.trim() === "" ? [] : (JSON.parse(json) as { blockdevices: Row[] }).blockdevices.flatMap(flatten);
  const devices = rows.map((row): BlockDevice => {
    const name = basename(String(row.kname));
    const isMultipath = row.type === "mpath";
    return {
      name,
      path: isMultipath ? `/dev/mapper/${basename(String(row.name))}` : `/dev/${name}`,
      number: String(row["maj:min"]).trim(),
      size: Number(row.size) || 0,
      isMultipath,
      isReadOnly: isSet(row.ro),
      isRemovable: isSet(row.rm),
      isRotational: isSet(row.rota),
      transport: String(row.tran ?? ""),
    };
  });
  return new Map(devices.map((device) => [device.name, device]));
}

export async function lsblk(root: string): Promise<Map<string, BlockDevice>> {
  const options = ["--json", "--bytes", "--output", COLUMNS, "--sysroot", root || "/"];
  return parseLsblk((await promisify(execFile)("lsblk", options, { maxBuffer: 2 ** 24 })).stdout);
}
