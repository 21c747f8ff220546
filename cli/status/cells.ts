import { signalsText } from "../../components/eviction/signals.ts";
import { DEFAULTS } from "../../components/nodeservice/keys.ts";
import type { PublishedDisk } from "../../components/nodeservice/published.ts";
import { valueAt } from "../../kube/json.ts";
import { isManagedLabel } from "../node-labels.ts";
import type { NodeStatus } from "./status.ts";

// What the table and the page both say of a node.

const GIBIBYTE = 1024 ** 3;

export const LABELS_NOTE = "Labels leave out the platform's own and the nodeservice's defaults. The JSON has them all.";

export function chosenLabels({ labels }: NodeStatus): string[] {
  return Object.entries(labels)
    .filter(([key, value]) => !isManagedLabel(key) && valueAt(DEFAULTS.labels, [key]) !== value)
    .map(([key, value]) => (value === "" ? key : `${key}=${value}`));
}

export function freeDisks({ nodeservice }: NodeStatus): PublishedDisk[] {
  return nodeservice && !nodeservice.isStale ? nodeservice.disks.filter(({ reason }) => !reason) : [];
}

export function sizeText(disks: readonly PublishedDisk[]): string {
  const gibibytes = disks.reduce((sum, { size }) => sum + size, 0) / GIBIBYTE;
  return gibibytes < 10_000 ? `${Math.floor(gibibytes)}Gi` : `${Math.floor(gibibytes / 1024)}Ti`;
}

export function thresholdsText({ kubelet }: NodeStatus): string {
  return kubelet?.evictionHard ? signalsText(kubelet.evictionHard) : "unknown";
}
