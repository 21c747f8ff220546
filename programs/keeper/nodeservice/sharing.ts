import { crc32 } from "node:zlib";
import { listNames } from "../../../base/text.ts";
import { withValues } from "../../../features/nodeservice/contract/footprint.ts";
import { SHARED_DISKS } from "../../../features/nodeservice/contract/keys.ts";
import { readPublished } from "../../../features/nodeservice/contract/published.ts";
import { type SharedDisks, sharedDisksOn } from "../../../features/nodeservice/contract/shared-disks.ts";
import { nameOf, type Node } from "../../../kube/objects.ts";
import type { JobContext, Notice, Outcome } from "../job.ts";
import { reportOf, takeCensus } from "./census.ts";

export const CENSUS_MS = {
  /** Reports that come within this time cost one pass over the nodes. */
  batch: 500,
  /** No job is told of a Node that is deleted. */
  recount: 10_000,
};

const recordOn = ({ metadata }: Node): string | undefined => metadata.annotations?.[SHARED_DISKS];
const recordOf = (disks: SharedDisks): string | undefined =>
  disks.shared.length > 0 ? JSON.stringify(disks) : undefined;

/** Changes with all that a census reads of a node. As a signed integer, it takes no memory of its own. */
function checksumOf(node: Node): number {
  return crc32(JSON.stringify([reportOf(node), recordOn(node)])) | 0;
}

function noticesOf(node: Node, { shared }: SharedDisks): Notice[] {
  const known = sharedDisksOn(node).shared;
  const paths = (readPublished(node)?.disks ?? []).flatMap(({ path, reason, fingerprint = "" }) =>
    reason === undefined && shared.includes(fingerprint) && !known.includes(fingerprint) ? path : [],
  );
  const message =
    `Another node has a disk with the same WWID or serial number as ${listNames(paths)}. ` +
    "Such a disk may be attached to both, so it is not listed as free unless disks.allowShared is set.";
  return paths.length > 0 ? [{ type: "Warning", reason: "DiskShared", message }] : [];
}

/** Gives the function that records on a Node which of its disks other nodes have too. */
export function watchSharing({
  nodes,
  revisit,
  revisitAll,
  signal,
}: Pick<JobContext, "nodes" | "revisit" | "revisitAll" | "signal">): (node: Node) => Outcome {
  /** By node name, as of the last census. */
  const checksums = new Map<string, number>();
  let sharedOn: ReturnType<typeof takeCensus> | undefined;
  let batch: NodeJS.Timeout | undefined;

  function count(): void {
    batch = undefined;
    if (signal.aborted) return;
    sharedOn = takeCensus(nodes);
    for (const name of checksums.keys()) if (!nodes.has(name)) checksums.delete(name);
    for (const [name, node] of nodes) {
      checksums.set(name, checksumOf(node));
      if (recordOf(sharedOn(node)) !== recordOn(node)) revisit(name);
    }
  }

  function countSoon(): void {
    // A census of only the first Nodes that were listed would remove true records.
    if (sharedOn) batch ??= setTimeout(count, CENSUS_MS.batch).unref();
  }

  void revisitAll().then(count);
  const recount = setInterval(() => nodes.size === checksums.size || countSoon(), CENSUS_MS.recount).unref();
  signal.addEventListener("abort", () => clearInterval(recount));

  return (node) => {
    // The other replica may have written the record for a report that came after this one's census.
    if (!sharedOn || checksums.get(nameOf(node)) !== checksumOf(node)) {
      countSoon();
      return { node };
    }
    const disks = sharedOn(node);
    const after = withValues(node, "annotations", { [SHARED_DISKS]: recordOf(disks) });
    return { node: after, notices: after === node ? [] : noticesOf(node, disks) };
  };
}
