import { claimsOn, DOUBTS, freeLists, inDoubt, unmeasured } from "../../../features/nodeservice/contract/disk-lists.ts";
import { withValues } from "../../../features/nodeservice/contract/footprint.ts";
import { CLAIMS } from "../../../features/nodeservice/contract/keys.ts";
import { readPublished } from "../../../features/nodeservice/contract/published.ts";
import { nameOf, type Node } from "../../../kube/objects.ts";
import type { Notice, Outcome } from "../job.ts";
import { Grace } from "./grace.ts";

export const GRACE_MS = {
  /** Long enough for a rolling update to replace an agent, which then costs no write. */
  agent: 30_000,
  /** The other replica may know of a volume that this one has yet to hear of, and provisioners make theirs anew. */
  volume: 5000,
};

/** Of the 256 KiB that all annotations of a Node share. */
const LONGEST_RECORD = 100 * 1024;

const emptied = (type: Notice["type"], why: string): Notice[] => [
  { type, reason: "DiskListsEmptied", message: `The keeper emptied this node's lists of free disks, because ${why}.` },
];

/** Each is undefined while the keeper cannot tell. */
export interface Knowledge {
  /** Of the local volumes that may be on the node. */
  paths: string[] | undefined;
  hasAgent: boolean | undefined;
}

/** An agent lists no disk without the record, so one that is running after all does not put the lists back. */
function withdrawn(node: Node): Node {
  const published = readPublished(node);
  return withValues(published ? unmeasured(node, published.bootId) : node, "annotations", { [CLAIMS]: undefined });
}

/** Only the agent can tell which disk a path leads to. Until it has, none is free. */
function withNoneFree(node: Node): Node {
  const published = readPublished(node);
  if (!published) return node;
  return withValues(node, "annotations", freeLists(published.bootId, inDoubt(published.disks, DOUBTS.newVolume)));
}

/** Tells each node of its local volumes, and takes back the lists that its agent can no longer answer for. */
export class Lists {
  readonly #agents: Grace;
  readonly #volumes: Grace;

  constructor(revisit: (name: string) => void, graceMs = GRACE_MS) {
    this.#agents = new Grace(graceMs.agent, revisit);
    this.#volumes = new Grace(graceMs.volume, revisit);
  }

  keep(live: Node, { paths, hasAgent }: Knowledge): Outcome {
    const [published, recorded] = [readPublished(live), claimsOn(live)];
    const isWithdrawn = !recorded && published?.validation.status === "validating";
    const isMissed = published !== undefined && !isWithdrawn && hasAgent === false;
    if (this.#agents.isOver(nameOf(live), isMissed ? "missed" : "")) {
      return { node: withdrawn(live), notices: emptied("Warning", "the nodeservice has no Ready agent on this node") };
    }

    const node = published?.isStale ? unmeasured(live, live.status?.nodeInfo?.bootID ?? "") : live;
    const notices =
      node === live ? [] : emptied("Normal", "the node has rebooted and its agent has not scanned the disks yet");
    const surplus = paths ? [...new Set(recorded).difference(new Set(paths))] : [];
    const kept = this.#volumes.isOver(nameOf(live), surplus.join()) ? [] : surplus;
    if (!paths || (isWithdrawn && !hasAgent)) return { node, notices };

    const record = JSON.stringify([...paths, ...kept].sort());
    if (Buffer.byteLength(record) > LONGEST_RECORD) {
      const why = "the paths of this node's local PersistentVolumes do not fit in an annotation";
      return { node: withdrawn(node), notices: emptied("Warning", why) };
    }
    const hasNewPath = !new Set(paths).isSubsetOf(new Set(recorded));
    return { node: withValues(hasNewPath ? withNoneFree(node) : node, "annotations", { [CLAIMS]: record }), notices };
  }
}
