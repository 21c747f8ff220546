import { RESULTS } from "../../../features/nodeservice/contract/keys.ts";
import { type Published, type PublishedDisk, readPublished } from "../../../features/nodeservice/contract/published.ts";
import type { Node } from "../../../kube/objects.ts";

/** Only berth's agent tells a disk's identity and size, and the class of one in use. */
export type Disk = Pick<PublishedDisk, "path"> & Partial<PublishedDisk>;

/** What a nodeservice says of its node. */
export interface NodeReport {
  /** `other`: there are only the `hpe.com/` annotations, as HPE's own nodeservice writes them. */
  source: "berth" | "other";
  disks: Disk[];
  bootId?: string;
  isStale: boolean;
  validation?: Published["validation"];
}

const FREE_LISTS = [
  [RESULTS.hdds, "hdd"],
  [RESULTS.sdds, "ssd"],
  [RESULTS.ssds, "ssd"],
  [RESULTS.nvmes, "nvme"],
] as const;

type Annotations = Partial<Record<string, string>>;

/** HPE does not say how the full list gives sizes, so only the paths are read. */
function pathsIn(list = ""): string[] {
  return list.match(/\/dev\/[\w/.-]+/g) ?? [];
}

function listedDisks(annotations: Annotations): Disk[] {
  const all = pathsIn(annotations[RESULTS.allDisks]).map((path) => ({ path, reason: "not listed as free" }));
  const free = FREE_LISTS.flatMap(([key, kind]) => pathsIn(annotations[key]).map((path) => ({ path, class: kind })));
  const byPath = new Map([...all, ...free].map((disk): [string, Disk] => [disk.path, disk]));
  return [...byPath.values()].sort((a, b) => a.path.localeCompare(b.path, "en", { numeric: true }));
}

function listedValidation(annotations: Annotations): NodeReport["validation"] {
  const [progress, errors] = [annotations[RESULTS.progress], annotations[RESULTS.errors]];
  if (progress === "validating") return { status: "validating", reasons: [] };
  if (errors && errors !== "none") return { status: "failed", reasons: [`${RESULTS.errors} is ${errors}`] };
  return progress === "validated" || errors ? { status: "passed", reasons: [] } : undefined;
}

/** Undefined if no nodeservice has reported on this node. */
export function reportOn(node: Node): NodeReport | undefined {
  const published = readPublished(node);
  if (published) return { source: "berth", ...published };
  const { annotations = {} } = node.metadata;
  const [disks, validation] = [listedDisks(annotations), listedValidation(annotations)];
  return disks.length > 0 || validation ? { source: "other", disks, isStale: false, validation } : undefined;
}
