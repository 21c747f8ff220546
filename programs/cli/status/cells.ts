import { signalsText } from "../../../features/thresholds/index.ts";
import { DEFAULTS } from "../../../features/nodeservice/contract/keys.ts";
import { valueAt } from "../../../base/json.ts";
import { isManagedLabel } from "../node-labels.ts";
import type { Serving } from "./coverage.ts";
import type { Disk } from "./node-report.ts";
import type { NodeStatus, Unadmitted } from "./status.ts";

// What the table and the page both say of a node.

const GIBIBYTE = 1024 ** 3;

export const LABELS_NOTE =
  "Labels that the platform sets, and the nodeservice's defaults, are not shown. --format json lists all labels.";

export function chosenLabels({ labels }: NodeStatus): string[] {
  return Object.entries(labels)
    .filter(([key, value]) => !isManagedLabel(key) && valueAt(DEFAULTS.labels, [key]) !== value)
    .map(([key, value]) => (value === "" ? key : `${key}=${value}`));
}

export function nodeState({ ready, isCordoned }: NodeStatus): string | undefined {
  return [!ready && "not Ready", isCordoned && "cordoned"].filter(Boolean).join(", ") || undefined;
}

export function coverageText({ state, isKeptOff }: Serving): string {
  return isKeptOff ? "kept off" : state;
}

export function lackedAddOns({ addOns }: NodeStatus): string[] {
  return addOns.flatMap(({ name, isNeeded }) => (isNeeded ? name : []));
}

export function podCount(workloads: readonly Unadmitted[] = []): number {
  return workloads.reduce((sum, { pods }) => sum + pods, 0);
}

export function freeDisks({ nodeservice }: NodeStatus): Disk[] {
  return nodeservice && !nodeservice.isStale ? nodeservice.disks.filter(({ reason }) => !reason) : [];
}

/** The size of them all after `lead`, or nothing if that of one is unknown. */
export function sizeText(lead: string, disks: readonly Disk[]): string {
  if (disks.some(({ size }) => size === undefined)) return "";
  const gibibytes = disks.reduce((sum, { size = 0 }) => sum + size, 0) / GIBIBYTE;
  return lead + (gibibytes < 10_000 ? `${Math.floor(gibibytes)}Gi` : `${Math.floor(gibibytes / 1024)}Ti`);
}

export function thresholdsText({ kubelet }: NodeStatus): string {
  return kubelet?.evictionHard ? signalsText(kubelet.evictionHard) : "unknown";
}
