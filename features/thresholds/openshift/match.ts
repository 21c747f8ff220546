import { nameOf, type Node } from "../../../kube/objects.ts";
import { machineConfigPoolOf } from "../../../kube/machine-config-pools.ts";
import { nodeSubject } from "../../../core/report/subject.ts";
import { signalsOn } from "../claims.ts";
import { about, finding, type ThresholdFinding } from "../findings.ts";
import type { EvictionPool } from "../members.ts";
import { signalsOf, unmet } from "../contract/signals.ts";
import type { MachineConfigPool } from "./objects.ts";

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
  findings: ThresholdFinding[];
}

export function nodesByPool(nodes: readonly Node[], pools: readonly MachineConfigPool[]): NodesByPool {
  // The operator passes over Windows nodes, whatever their role.
  const managed = nodes.filter(({ status }) => status?.nodeInfo?.operatingSystem !== "windows");
  return Map.groupBy(managed, (node) => machineConfigPoolOf(node, pools)?.metadata.name);
}

/** With no nodes to go by, a pool takes its namesake, or else stays where the stack has put its thresholds. */
function matchEmptyPool({ name, eviction = {} }: EvictionPool, { pools, members, isHeld }: Candidates): Match {
  const empty = pools.filter((pool) => !members.has(nameOf(pool)));
  const namesake = empty.find((pool) => nameOf(pool) === name);
  const matches = namesake
    ? [namesake]
    : empty.filter((pool) => isHeld(pool) && unmet(signalsOf(eviction), signalsOn(pool)).length === 0);
  return { matches, findings: matches.length > 0 ? [] : [finding("thresholdsPoolEmpty", { pool: name })] };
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

  const subjects = (candidate ? differing : [first]).map(nodeSubject);
  const closest = candidate && { closest: nameOf(candidate) };
  return { matches: [], findings: about(subjects, "thresholdsPoolMismatch", { pool: name, ...closest }) };
}
