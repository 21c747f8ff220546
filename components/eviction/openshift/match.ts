import { nameOf, type Node } from "../../../kube/objects.ts";
import { MACHINE_CONFIG_POOLS, machineConfigPoolOf } from "../../guards/machine-config-pools.ts";
import type { Finding } from "../../report.ts";
import type { EvictionPool } from "../members.ts";
import { type MachineConfigPool, ROLE_LABEL } from "./objects.ts";

/** By the name of each MachineConfigPool. */
export type NodesByPool = ReadonlyMap<string | undefined, Node[]>;

export function nodesByPool(nodes: readonly Node[], pools: readonly MachineConfigPool[]): NodesByPool {
  // The operator passes over Windows nodes, whatever their role.
  const managed = nodes.filter(({ status }) => status?.nodeInfo?.operatingSystem !== "windows");
  return Map.groupBy(managed, (node) => machineConfigPoolOf(node, pools)?.metadata.name);
}

function howToMake(name: string): string {
  const role = name.toLowerCase().replace(/[^a-z0-9]+/g, "-");
  const label = `node-role.kubernetes.io/${role}`;
  const spec = {
    machineConfigSelector: { matchExpressions: [{ key: ROLE_LABEL, operator: "In", values: ["worker", role] }] },
    nodeSelector: { matchLabels: { [label]: "" } },
  };
  const manifest = {
    ...MACHINE_CONFIG_POOLS,
    metadata: { name: role },
    spec,
  };
  return (
    `Give the pool the label ${label}: "", and make one: echo '${JSON.stringify(manifest)}' | oc create -f - ` +
    "(a node can be in one custom pool only, and control-plane nodes always stay in master)."
  );
}

/** The MachineConfigPool that has exactly a pool's nodes. A pool with no nodes goes by its name. */
export function matchPool(
  { name, nodes }: EvictionPool,
  pools: readonly MachineConfigPool[],
  members: NodesByPool,
): { match?: MachineConfigPool; findings: Finding[] } {
  const [first] = nodes;
  if (!first) return { match: pools.find((pool) => nameOf(pool) === name && !members.has(name)), findings: [] };

  const candidate = machineConfigPoolOf(first, pools);
  const theirs = (candidate && members.get(nameOf(candidate))) ?? [];
  const differing = [...new Set(nodes.map(nameOf)).symmetricDifference(new Set(theirs.map(nameOf)))];
  if (differing.length === 0) return { match: candidate, findings: [] };

  const difference = candidate ? `It and MachineConfigPool ${nameOf(candidate)} differ by` : "None manages";
  const message = `The thresholds of pool ${name} need a MachineConfigPool with exactly its nodes. ${difference}`;
  const names = candidate ? differing : [nameOf(first)];
  return { findings: [{ level: "refusal", topic: "machine-config-pool", message, names, cure: howToMake(name) }] };
}
