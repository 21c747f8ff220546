import { nameOf, type Node } from "../../kube/objects.ts";
import { parseQuantity } from "../../kube/quantity.ts";
import type { Change, Finding } from "../../core/report/report.ts";
import type { InEffect, Usage } from "./kubelets.ts";
import {
  amountOf,
  KUBELET_DEFAULTS,
  MEBIBYTE,
  SIGNAL_OF,
  type Signals,
  sizeAtLeast,
  unmet,
} from "./contract/signals.ts";
import { LEAST_PERCENT } from "./spelling.ts";

const { memoryAvailable: MEMORY, nodeFsAvailable: DISK, nodeFsInodesFree: INODES } = SIGNAL_OF;

/** The signals that come out of what a node offers to pods. */
const RESOURCE_OF: Readonly<Record<string, string>> = { [MEMORY]: "memory", [DISK]: "ephemeral-storage" };

/** A node, the thresholds wanted of it, and as much as its kubelet has told. */
export interface Case {
  node: Node;
  wanted: Signals;
  inEffect?: InEffect;
  usage?: Usage;
}

function sizeText(bytes: number): string {
  const mebibytes = bytes / MEBIBYTE;
  return mebibytes < 10_240 ? `${Math.round(mebibytes)}Mi` : `${Number((mebibytes / 1024).toFixed(1))}Gi`;
}

function statusAmount({ status }: Node, section: "capacity" | "allocatable", signal: string): number | undefined {
  return parseQuantity(status?.[section]?.[RESOURCE_OF[signal] ?? ""] ?? "");
}

function measure({ node, usage }: Case, signal: string): { capacity?: number; available?: number } {
  if (signal === INODES) return { capacity: usage?.fs?.inodes, available: usage?.fs?.inodesFree };
  const capacity = statusAmount(node, "capacity", signal);
  if (signal === MEMORY) return { capacity, available: usage?.memory?.availableBytes };
  return { capacity: capacity ?? usage?.fs?.capacityBytes, available: usage?.fs?.availableBytes };
}

/** Allocatable now, and with the wanted threshold in place of the present one. */
function allocatable(item: Case, signal: string): { from: number; to: number } | undefined {
  const [from, { capacity }] = [statusAmount(item.node, "allocatable", signal), measure(item, signal)];
  if (from === undefined || !capacity || item.wanted[signal] === undefined) return undefined;
  // Where the present threshold is unknown, it could be all that is held back. That errs towards not refusing.
  const freed = item.inEffect ? amountOf(item.inEffect.hard[signal], capacity) : capacity - from;
  return { from, to: Math.min(from + freed, capacity) - amountOf(item.wanted[signal], capacity) };
}

/** The resources that a node will have less of for its pods, and how much is left. */
export function shrunkResources(item: Case): { resource: string; left: number }[] {
  return Object.entries(RESOURCE_OF).flatMap(([signal, resource]) => {
    const { from = 0, to = 0 } = (item.inEffect && allocatable(item, signal)) ?? {};
    return to < from && item.wanted[signal] !== item.inEffect?.hard[signal] ? { resource, left: to } : [];
  });
}

/** What changes on a node, as far as is known. */
export function changesOn(item: Case, note?: string): Change[] {
  const { wanted, inEffect } = item;
  return unmet(wanted, inEffect?.hard ?? {}).flatMap((signal) => {
    const from = inEffect ? inEffect.hard[signal] : "(not read)";
    const change = { subject: `evictionHard ${signal}`, from, to: wanted[signal], note };
    const room = inEffect && allocatable(item, signal);
    if (!room) return [change];
    const subject = `allocatable ${RESOURCE_OF[signal] ?? ""}`;
    const difference = `${sizeText(Math.abs(room.to - room.from))} ${room.to < room.from ? "less" : "more"}`;
    return [change, { subject, from: sizeText(room.from), to: sizeText(Math.max(room.to, 0)), note: difference }];
  });
}

/** The kubelet also holds `memory.available` against the pods' share of memory, which leaves out what is reserved. */
function arePodsPast({ usage }: Case, value: string): boolean {
  const { availableBytes, workingSetBytes = 0 } =
    usage?.systemContainers?.find(({ name }) => name === "pods")?.memory ?? {};
  return availableBytes !== undefined && availableBytes < amountOf(value, availableBytes + workingSetBytes);
}

function findingsFor(item: Case, signal: string, value: string): Omit<Finding, "topic">[] {
  const { capacity = 0, available = Infinity } = measure(item, signal);
  if (capacity === 0) return [];
  const [amount, threshold] = [amountOf(value, capacity), `${signal}<${value}`];
  const isNew = value !== item.inEffect?.hard[signal];

  if (amount >= capacity || (isNew && (allocatable(item, signal)?.to ?? 1) <= 0)) {
    const cure = "With what is reserved for the system, it takes the whole capacity. Choose a smaller value.";
    return [{ level: "refusal", message: `${threshold} would leave nothing allocatable on`, cure }];
  }
  if (isNew && (available < amount || (signal === MEMORY && arePodsPast(item, value)))) {
    const message = `${threshold} would evict pods at once, because less than that is available now on`;
    return [{ level: "refusal", message, cure: "Free some first, or choose a smaller value." }];
  }
  const findings: Omit<Finding, "topic">[] = [];
  const soft = item.inEffect?.soft[signal];
  if (isNew && soft !== undefined && amountOf(soft, capacity) <= amount) {
    const message = `${threshold} is reached before the soft threshold of ${soft}, so pods get no grace period on`;
    findings.push({ level: "warning", message });
  }
  if (isNew && signal === INODES && amount < amountOf(KUBELET_DEFAULTS[INODES], capacity)) {
    const message = `${threshold} is under the default of 5% of the inodes, and so protects less on`;
    findings.push({ level: "warning", message });
  }
  return findings;
}

/** Whether the thresholds suit a node: its capacity, what it has left now, and its soft thresholds. */
export function checkNode(item: Case): Finding[] {
  return Object.entries(item.wanted)
    .flatMap(([signal, value]) => findingsFor(item, signal, value))
    .map((finding) => ({ ...finding, topic: "thresholds", names: [nameOf(item.node)] }));
}

/** A size must be 10% of the disk too. The cure is a size that passes on all of these nodes. */
export function checkDiskFloor(cases: readonly Case[]): Finding[] {
  const floorOf = (item: Case): number => ((measure(item, DISK).capacity ?? 0) * LEAST_PERCENT.nodeFsAvailable) / 100;
  const isUnder = (item: Case): boolean => (parseQuantity(item.wanted[DISK] ?? "") ?? Infinity) < floorOf(item);
  return [...Map.groupBy(cases.filter(isUnder), ({ wanted }) => wanted[DISK] ?? "")].map(([value, under]) => ({
    level: "refusal",
    topic: "thresholds",
    message: `${DISK}<${value} is under the least allowed, 10% of the disk, on`,
    names: under.map(({ node }) => nameOf(node)),
    cure: `The smallest size that passes is ${sizeAtLeast(Math.max(...under.map(floorOf)))}. Or write 10%.`,
  }));
}
