import { nameOf, type Node } from "../../kube/objects.ts";
import { gather } from "../../core/report/finding.ts";
import { nodeSubject } from "../../core/report/subject.ts";
import { type Signals, signalsOf, type Thresholds } from "./contract/signals.ts";
import { about, type ThresholdFinding } from "./findings.ts";

export interface EvictionPool {
  name: string;
  eviction?: Thresholds;
  nodes: readonly Node[];
}

/** A node, with what the pools that it is in want of it together. */
export interface Member {
  node: Node;
  pools: string[];
  wanted: Signals;
}

export function hasThresholds({ eviction = {} }: EvictionPool): boolean {
  return Object.keys(eviction).length > 0;
}

export function membersOf(pools: readonly EvictionPool[]): { members: Member[]; findings: ThresholdFinding[] } {
  const members = new Map<string, Member>();
  const findings: ThresholdFinding[] = [];
  const signalsBy = new Map(pools.map(({ name, eviction = {} }) => [name, signalsOf(eviction)]));
  for (const pool of pools) {
    const signals = signalsBy.get(pool.name) ?? {};
    for (const node of pool.nodes) {
      const { pools: earlier = [], wanted = {} } = members.get(nameOf(node)) ?? {};
      for (const [signal, value] of Object.entries(signals)) {
        if ((wanted[signal] ?? value) === value) continue;
        const other = earlier.find((name) => signalsBy.get(name)?.[signal] !== undefined) ?? "";
        const [first, second] = [
          { pool: other, value: wanted[signal] ?? "" },
          { pool: pool.name, value },
        ];
        findings.push(...about([nodeSubject(node)], "thresholdsOverlap", { signal, first, second }));
      }
      members.set(nameOf(node), { node, pools: [...earlier, pool.name], wanted: { ...signals, ...wanted } });
    }
  }
  return { members: [...members.values()], findings: gather(findings) };
}
