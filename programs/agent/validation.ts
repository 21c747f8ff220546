import type { Labels, Node } from "../../kube/objects.ts";
import { parseQuantity } from "../../kube/quantity.ts";
import { count } from "../../base/text.ts";
import { COMPUTE, DATA_PLATFORM, EXCLUSIVE_CLUSTER, USE_NODE } from "../../features/nodeservice/contract/keys.ts";
import type { NodeServiceConfig } from "../../features/nodeservice/contract/config.ts";
import { WHY } from "./machine.ts";
import type { Scan } from "./scanner.ts";

const ARCHITECTURE = "amd64";
/** Free, or used the way a storage system uses a disk. Otherwise a node would fail by being put to work. */
const DATA_DISK: readonly unknown[] = [undefined, WHY.claimed, WHY.blueStore, WHY.busy, WHY.unknownData, WHY.changing];

/** Rounded down, in Gi, or in Mi below that. */
export function sizeText(bytes: number): string {
  const mebibytes = Math.floor(bytes / 1024 ** 2);
  return mebibytes < 1024 ? `${mebibytes}Mi` : `${Math.floor(mebibytes / 1024)}Gi`;
}

function labelProblems(labels: Labels): string[] {
  const problems = [COMPUTE, DATA_PLATFORM, USE_NODE]
    .filter((key) => ![undefined, "true", "false"].includes(labels[key]))
    .map((key) => `label ${key} is "${labels[key] ?? ""}", not true or false`);
  const cluster = labels[EXCLUSIVE_CLUSTER] ?? "none";
  if (cluster !== "none" && ["", "none"].includes(cluster.toLowerCase())) {
    problems.push(`label ${EXCLUSIVE_CLUSTER} is "${cluster}", not none or the name of a storage cluster`);
  }
  return problems;
}

function hardwareProblems({ metadata, status }: Node, scan: Scan, settings: NodeServiceConfig): string[] {
  const cores = parseQuantity(status?.capacity?.["cpu"] ?? "") ?? 0;
  const memory = parseQuantity(status?.capacity?.["memory"] ?? "") ?? 0;
  const architecture = status?.nodeInfo?.architecture;
  const disks = scan.disks.filter(({ reason }) => DATA_DISK.includes(reason)).length;
  const needsDisks = metadata.labels?.[DATA_PLATFORM] === "true" && scan.failure === undefined;
  const exactly = (bytes: number): string =>
    bytes % 1024 ** 3 === 0 ? sizeText(bytes) : `${Math.floor(bytes / 1024 ** 2)}Mi`;
  return [
    cores < settings.minCpu && `has ${count(cores, "core")}; minCpu is ${settings.minCpu}`,
    memory < settings.minMemory && `has ${exactly(memory)} of memory; minMemory is ${exactly(settings.minMemory)}`,
    architecture !== ARCHITECTURE && `its architecture is ${architecture || "unknown"}, not ${ARCHITECTURE}`,
    needsDisks && disks < settings.minDisks && `has ${count(disks, "data disk")}; minDisks is ${settings.minDisks}`,
  ].filter((problem) => problem !== false);
}

/** Why the node is not fit for use. The hardware of a node that is ruled out anyway does not matter. */
export function validate(node: Node, scan: Scan, settings: NodeServiceConfig): string[] {
  const labels = node.metadata.labels ?? {};
  const isRuledOut = [undefined, "false"].includes(labels[USE_NODE]);
  return [
    ...(scan.failure === undefined ? [] : [`the disk scan failed: ${scan.failure.trim().slice(0, 300)}`]),
    ...(isRuledOut ? [] : hardwareProblems(node, scan, settings)),
    ...labelProblems(labels),
  ];
}
