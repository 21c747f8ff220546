import type { Node } from "../../kube/objects.ts";
import { withValues } from "../../features/nodeservice/contract/footprint.ts";
import { RESULTS } from "../../features/nodeservice/contract/keys.ts";
import { type PublishedDisk, readPublished } from "../../features/nodeservice/contract/published.ts";
import type { DiskClass } from "../../features/nodeservice/contract/config.ts";
import { sizeText } from "./validation.ts";

/** All annotations of a Node share 256 KiB. A write that is too large would leave the old lists standing. */
const MOST_DETAILED = 400;

function diskAnnotations(bootId: string, disks: readonly PublishedDisk[]): Record<string, string> {
  const free = (wanted: DiskClass): string =>
    disks.flatMap((disk) => (disk.class === wanted && disk.reason === undefined ? disk.path : [])).join();
  return {
    [RESULTS.hdds]: free("hdd"),
    [RESULTS.sdds]: free("ssd"),
    [RESULTS.ssds]: free("ssd"),
    [RESULTS.nvmes]: free("nvme"),
    [RESULTS.allDisks]: disks.map(({ path, size }) => `${path}=${sizeText(size)}`).join(),
    [RESULTS.scan]: JSON.stringify({ bootId, disks: disks.slice(0, MOST_DETAILED) }),
  };
}

/** Before the first scan. Lists from another boot name other disks, so they go at once; those of this boot stay. */
export function awaitingScan(node: Node, bootId: string): Node {
  if (readPublished(node)?.bootId === bootId) return node;
  return withValues(node, "annotations", {
    ...diskAnnotations(bootId, []),
    [RESULTS.progress]: "validating",
    [RESULTS.status]: "unavailable",
  });
}

export interface Results {
  bootId: string;
  disks: readonly PublishedDisk[];
  reasons: readonly string[];
  version: string;
}

export function withResults(node: Node, { bootId, disks, reasons, version }: Results, now: Date): Node {
  const live = node.metadata.annotations ?? {};
  const reasonsText = JSON.stringify(reasons);
  const since = live[RESULTS.reasons] === reasonsText ? live[RESULTS.timestamp] : undefined;
  return withValues(node, "annotations", {
    ...diskAnnotations(bootId, disks),
    [RESULTS.progress]: "validated",
    [RESULTS.status]: reasons.length === 0 ? "available" : "unavailable",
    [RESULTS.errors]: reasons.length === 0 ? "none" : "errors",
    [RESULTS.reasons]: reasonsText,
    [RESULTS.version]: version,
    [RESULTS.timestamp]: since ?? now.toISOString().replace(/\.\d+/, ""),
  });
}
