import { MACHINE_ANNOTATION, nodeAsMachineWants } from "../../../core/guards/competing-controllers.ts";
import { fullName, type KubeObject, type Node, type Taint } from "../../../kube/objects.ts";
import { isTransient, taintText } from "../../../kube/taints.ts";
import { itemSlot } from "../../../kube/list-items.ts";
import { read } from "../../../core/overlay/access.ts";
import { ownerOf } from "../../../core/overlay/claimant.ts";
import { readLedger } from "../../../core/overlay/ledger.ts";
import type { Slot } from "../../../base/slot.ts";
import { agentPoolOf, rolesOf } from "../node-labels.ts";

/** Who keeps the entry in a slot of a node, if it is not the cluster's owners by hand. */
export type KeeperOf = (node: Node, slot: Slot) => string | undefined;

/** Nodes with the same roles and the same lasting taints. */
export interface Group {
  nodes: Node[];
  agentPool?: string;
  roles: string[];
  taints: { taint: Taint; keeper?: string }[];
}

const CONTROL_PLANE_TAINT = /^spec\.taints\(node-role\.kubernetes\.io\/(master|control-plane):/;

/** `machines` is missing where they cannot be read. Whatever a Machine may own then counts as its. */
export function keepersAmong(machines: readonly KubeObject[] = []): KeeperOf {
  const byName = new Map(machines.map((machine) => [fullName(machine), machine]));
  return (node, slot) => {
    const { labels = {}, annotations = {} } = node.metadata;
    const [claimant] = readLedger(node).entries[slot]?.by ?? [];
    if (claimant) return `stack ${ownerOf(claimant)}`;
    if (CONTROL_PLANE_TAINT.test(slot)) return "the control plane";
    if (slot.startsWith("metadata.annotations")) return undefined;
    if (agentPoolOf(labels)) return "the agent pool";
    if ("cluster.x-k8s.io/machine" in annotations && slot.startsWith("spec.")) return "Cluster API";
    if (!(MACHINE_ANNOTATION in annotations)) return undefined;
    const machine = byName.get(annotations[MACHINE_ANNOTATION] ?? "");
    return !machine || read(nodeAsMachineWants(machine), slot) !== undefined ? "the MachineSet" : undefined;
  };
}

function describe(node: Node, keeperOf: KeeperOf): Omit<Group, "nodes"> {
  const { labels = {} } = node.metadata;
  const taints = (node.spec?.taints ?? [])
    .filter((taint) => !isTransient(taint))
    .toSorted((a, b) => (taintText(a) < taintText(b) ? -1 : 1))
    .map(({ timeAdded, ...taint }) => ({ taint, keeper: keeperOf(node, itemSlot(["spec", "taints"], taint)) }));
  return { agentPool: agentPoolOf(labels), roles: rolesOf(labels), taints };
}

/** The largest first. */
export function groupNodes(nodes: readonly Node[], keeperOf: KeeperOf): Group[] {
  const alike = Map.groupBy(nodes, (node) => JSON.stringify(describe(node, keeperOf)));
  const groups = [...alike].map(([shared, members]) => ({ ...(JSON.parse(shared) as Group), nodes: members }));
  return groups.sort((a, b) => b.nodes.length - a.nodes.length);
}

function wordFor({ key, value }: Taint): string {
  const word = key.replace(/.*\//, "");
  return value && /^(dedicated|role|workload|sku)$/.test(word) ? value : word;
}

/** After what the nodes are for. The name is added to `taken`. */
export function nameFor({ agentPool, roles: [role], taints: [first] }: Group, taken: Set<string>): string {
  const hint = first && wordFor(first.taint);
  const base = (agentPool ?? (role === "worker" ? undefined : role) ?? hint ?? role ?? "nodes").slice(0, 40);
  const tidy = (name: string): string => name.slice(0, 58).replace(/^[^a-z0-9]+|[^a-z0-9]+$/gi, "") || "nodes";
  const preferred = [base, ...(hint ? [`${base}-${hint === base ? "tainted" : hint}`] : [])].map(tidy);
  let name = preferred.find((candidate) => !taken.has(candidate));
  for (let number = 2; name === undefined || taken.has(name); number++) name = `${tidy(base)}-${number}`;
  taken.add(name);
  return name;
}
