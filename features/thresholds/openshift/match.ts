import { nameOf, type Node } from "../../../kube/objects.ts";
import { MACHINE_CONFIG_POOLS, machineConfigPoolOf } from "../../../core/guards/machine-config-pools.ts";
import type { Finding } from "../../../core/report/report.ts";
import { signalsOn } from "../claims.ts";
import type { EvictionPool } from "../members.ts";
import { signalsOf, unmet } from "../contract/signals.ts";
import { type MachineConfigPool, ROLE_LABEL } from "./objects.ts";

/** By the name of each MachineConfigPool. */
export type NodesByPool = ReadonlyMap<string | undefined, Node[]>;

export interface Candidates {
  pools: readonly MachineConfigPool[];
  members: NodesByPool;
  /** Whether the stack has thresholds on it, and no pool of its name to account for them. */
  isHeld: (pool: MachineConfigPool) => boolean;
}

interface Match {
  matches: MachineConfigPool[];
  findings: Finding[];
}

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

/** With no nodes to go by, a pool takes its namesake, or else stays where the stack has put its thresholds. */
function matchEmptyPool({ name, eviction = {} }: EvictionPool, { pools, members, isHeld }: Candidates): Match {
  const empty = pools.filter((pool) => !members.has(nameOf(pool)));
  const namesake = empty.find((pool) => nameOf(pool) === name);
  const matches = namesake
    ? [namesake]
    : empty.filter((pool) => isHeld(pool) && unmet(signalsOf(eviction), signalsOn(pool)).length === 0);
  if (matches.length > 0) return { matches, findings: [] };
  const message = `The thresholds of pool ${name} are not set: it has no nodes, and no empty MachineConfigPool has its name.`;
  const cure = "Give both one name, so that new nodes start with the thresholds. Otherwise run up when it has nodes.";
  return { matches, findings: [{ level: "warning", topic: "machine-config-pool", message, cure }] };
}

/** The MachineConfigPool that has exactly a pool's nodes. */
export function matchPool(pool: EvictionPool, candidates: Candidates): Match {
  const [{ name, nodes }, { pools, members }] = [pool, candidates];
  const [first] = nodes;
  if (!first) return matchEmptyPool(pool, candidates);

  const candidate = machineConfigPoolOf(first, pools);
  const theirs = (candidate && members.get(nameOf(candidate))) ?? [];
  const differing = [...new Set(nodes.map(nameOf)).symmetricDifference(new Set(theirs.map(nameOf)))];
  if (candidate && differing.length === 0) return { matches: [candidate], findings: [] };

  const difference = candidate ? `It and MachineConfigPool ${nameOf(candidate)} differ by` : "None manages";
  const message = `The thresholds of pool ${name} need a MachineConfigPool with exactly its nodes. ${difference}`;
  const names = candidate ? differing : [nameOf(first)];
  return {
    matches: [],
    findings: [{ level: "refusal", topic: "machine-config-pool", message, names, cure: howToMake(name) }],
  };
}
