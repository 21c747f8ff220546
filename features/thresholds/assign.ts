import { packNames } from "../../core/steps/names.ts";
import { NODES } from "../../kube/collections.ts";
import { nameOf, type Node } from "../../kube/objects.ts";
import type { Wants } from "../../core/overlay/merge.ts";
import type { Group } from "../../core/overlay/work.ts";
import { MACHINE_CONFIG_POOLS } from "../../core/guards/machine-config-pools.ts";
import { type Finding, gather } from "../../core/report/report.ts";
import { entriesFor, POOL_LABEL } from "./claims.ts";
import type { EvictionPool } from "./members.ts";
import { type Candidates, matchPool } from "./openshift/match.ts";
import { AGENT_POOL_LABEL, routeOf } from "./platforms.ts";
import { signalsOf } from "./contract/signals.ts";

/** Each pool's thresholds, as claims on the objects that its route goes through. */
export interface Assignment {
  groups: Record<string, Group<Wants>>;
  /** The pools that are AKS's to set, with their nodes there. */
  onAks: EvictionPool[];
  findings: Finding[];
}

export function assign(pools: readonly EvictionPool[], nodes: readonly Node[], openShift: Candidates): Assignment {
  const { groups, onAks, findings }: Assignment = { groups: {}, onAks: [], findings: [] };
  const isOpenShift = openShift.pools.length > 0;
  const isAks = nodes.some(({ metadata }) => metadata.labels?.[AGENT_POOL_LABEL] !== undefined);

  for (const pool of pools) {
    const signals = signalsOf(pool.eviction ?? {});
    const byRoute = Map.groupBy(pool.nodes, (node) => routeOf(node, isOpenShift).via);
    for (const node of byRoute.get("none") ?? []) {
      const route = routeOf(node, isOpenShift);
      if (route.via !== "none") continue;
      const message = `berth cannot set the thresholds of pool ${pool.name} on ${route.platform} nodes`;
      findings.push({ level: "refusal", topic: "platform", message, names: [nameOf(node)], cure: route.instead });
    }

    // An agent pool needs the setting before it has any nodes.
    if (byRoute.has("aks") || (isAks && pool.nodes.length === 0))
      onAks.push({ ...pool, nodes: byRoute.get("aks") ?? [] });
    const hosts = byRoute.get("hosts");
    if (hosts) groups[pool.name] = { kind: NODES.kind, names: packNames(hosts.map(nameOf)), set: entriesFor(signals) };
    if (!isOpenShift || byRoute.has("none")) continue;

    const { matches, findings: mismatch } = matchPool(pool, openShift);
    findings.push(...mismatch);
    for (const name of matches.map(nameOf)) {
      const set = entriesFor(signals, { [POOL_LABEL]: name });
      groups[`${pool.name} in ${name}`] = { kind: MACHINE_CONFIG_POOLS.kind, names: name, set };
    }
  }
  return { groups, onAks, findings: gather(findings) };
}
