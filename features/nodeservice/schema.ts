import * as z from "zod";
import { isMap } from "../../base/json.ts";
import { parseQuantity } from "../../kube/quantity.ts";
import { describe, either, flag, listOf, mapOf, oneOf, onOrOff, section, text } from "../../core/settings/values.ts";
import type { DiskClass, NodeServiceConfig } from "./contract/config.ts";
import { wildcard } from "../../base/wildcards.ts";

/** What `berth:nodeservice` takes besides `true` and `false`. */
export interface NodeServiceSettings {
  /** The cores that a node needs to pass validation. Default: 2. */
  minCpu?: number | string;
  /** The memory that a node needs to pass validation. The kernel keeps some, so ask for a little less. Default: 2Gi. */
  minMemory?: string;
  /** The data disks that a `dataplatform` node needs to pass validation. Default: 0. */
  minDisks?: number;
  disks?: {
    /**
     * Disks that are never free: paths, links under `/dev/disk`, kernel names or stable IDs, with `*`, `?` and `[a-c]`.
     * Names such as `/dev/sdb` can change at a reboot; links and IDs do not.
     */
    exclude?: string | string[];
    /** Smaller disks are never free. Default: 1Gi. */
    minSize?: string;
    /** Overrides the class that a disk controller reports: one class for all but NVMe disks, or a class by pattern. */
    class?: DiskClass | Record<string, DiskClass>;
    /** Lists a disk as free although it holds data with no known signature. Caution: that data will be wiped. */
    allowUnknownData?: boolean;
    /** Lists a disk as free although other nodes may use it too, such as a SAN, multipath or cloud disk. */
    allowShared?: boolean;
  };
}

const GI = 1024 ** 3;

function amount(expected: string, isSensible: (value: number) => boolean): z.ZodType<number> {
  const error = ({ input }: { input?: unknown }): string => `must be ${expected}, not ${describe(input)}`;
  const valueOf = (input: string | number): number => parseQuantity(String(input).trim()) ?? NaN;
  return z
    .union([z.string(), z.number()], { error })
    .refine((input) => valueOf(input) === 0 || isSensible(valueOf(input)), { error })
    .transform(valueOf);
}

// Less than a megabyte is a size whose unit was forgotten, or `m` for `M`.
const size = amount("a size with its unit, such as 500Mi or 16Gi", (bytes) => bytes >= 1e6 && bytes < 2 ** 63);
const cores = amount("a number of cores, such as 4 or 500m", (value) => value > 0 && value < 1e5);
const wholeNumber = amount("a whole number", (value) => Number.isInteger(value) && value > 0 && value < 1e5);

/** A regular expression or a list in one string would match no disk, and so leave free what was meant to be spared. */
function isPattern(pattern: string): boolean {
  if (!/^([\w*?/.:=@#+-]|\[!?[\w-]+\])+$/.test(pattern) || /(^|\/)[a-z]*d\.\*|nvme\.\*|\]\+|\/$/.test(pattern)) {
    return false;
  }
  try {
    return wildcard(pattern) instanceof RegExp;
  } catch {
    return false;
  }
}

const diskPattern = text.refine(isPattern, {
  error: ({ input }) =>
    `must be one path, name or ID, with no wildcards but *, ? and [a-c], such as /dev/sd[ab]; not ${describe(input)}`,
});
const diskClass = oneOf(["hdd", "ssd", "nvme"]);

const settings = section({
  minCpu: cores.optional().describe("The cores that a node needs to pass validation. Default: 2."),
  minMemory: size.optional().describe("The memory that a node needs to pass validation. Default: 2Gi."),
  minDisks: wholeNumber
    .optional()
    .describe("The data disks that a dataplatform node needs to pass validation. Default: 0."),
  disks: section({
    exclude: listOf(diskPattern)
      .optional()
      .describe("Disks that are never free: paths, links under /dev/disk, names or stable IDs, with *, ? and [a-c]."),
    minSize: size.optional().describe("Smaller disks are never free. Default: 1Gi."),
    class: either(isMap, mapOf(diskPattern, diskClass), diskClass)
      .optional()
      .describe("Overrides the detected class: hdd, ssd or nvme for all but NVMe disks, or a map of pattern to class."),
    allowUnknownData: flag
      .optional()
      .describe("Lists a disk as free although it holds data with no known signature. That data will be wiped."),
    allowShared: flag
      .optional()
      .describe("Lists a disk as free although other nodes may use it too, such as a SAN, multipath or cloud disk."),
  })
    .optional()
    .describe("Which disks are listed as free."),
});

/** Undefined means off. */
export const nodeserviceSchema: z.ZodType<NodeServiceConfig | undefined> = either(isMap, settings, onOrOff)
  .optional()
  .transform((given) => {
    if (!given) return undefined;
    const { minCpu = 2, minMemory = 2 * GI, minDisks = 0, disks = {} } = given === true ? {} : given;
    const { exclude = [], minSize = GI, allowUnknownData = false, allowShared = false, ...rest } = disks;
    return { minCpu, minMemory, minDisks, disks: { exclude, minSize, allowUnknownData, allowShared, ...rest } };
  })
  .describe("Runs the nodeservice, which labels every node and lists its free disks: true, false or a map.");
