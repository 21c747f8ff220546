import { nameOf, type Node } from "../../kube/objects.ts";
import { type Finding, gather } from "../../core/report/report.ts";
import { type Signals, signalsOf, type Thresholds } from "./contract/signals.ts";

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

export function membersOf(pools: readonly EvictionPool[]): { members: Member[]; findings: Finding[] } {
  const members = new Map<string, Member>();
  const findings: Finding[] = [];
  const signalsBy = new Map(pools.map(({ name, eviction = {} }) => [name, signalsOf(eviction)]));
  for (const pool of pools) {
    const signals = signalsBy.get(pool.name) ?? {};
    for (const node of pool.nodes) {
      const { pools: earlier = [], wanted = {} } = members.get(nameOf(node)) ?? {};
      for (const [signal, value] of Object.entries(signals)) {
        if ((wanted[signal] ?? value) === value) continue;
        const other = earlier.find((name) => signalsBy.get(name)?.[signal] !== undefined) ?? "";
        findings.push({
          level: "refusal",
          topic: "overlap",
          message: `Pool ${other} wants ${signal}<${wanted[signal] ?? ""}, but pool ${pool.name} wants ${value} on`,
          names: [nameOf(node)],
          cure: "Give both the same value, or keep the pools apart.",
        });
      }
      members.set(nameOf(node), { node, pools: [...earlier, pool.name], wanted: { ...signals, ...wanted } });
    }
  }
  return { members: [...members.values()], findings: gather(findings) };
}
