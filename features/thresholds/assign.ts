import type { WantGroup } from "../../core/overlay/plan.ts";
import { gather } from "../../core/report/finding.ts";
import { nodeSubject } from "../../core/report/subject.ts";
import { NODES } from "../../kube/collections.ts";
import { MACHINE_CONFIG_POOLS } from "../../kube/machine-config-pools.ts";
import { nameOf, type Node } from "../../kube/objects.ts";
import { AKS_POOL_LABEL } from "../../kube/well-known.ts";
import { entriesFor, POOL_LABEL } from "./claims.ts";
import { signalsOf } from "./contract/signals.ts";
import { about, type ThresholdFinding } from "./findings.ts";
import type { EvictionPool } from "./members.ts";
import { type Candidates, matchPool } from "./openshift/match.ts";
import { routeOf } from "./platforms.ts";

/** Each pool's thresholds, as claims on the objects that its route goes through. */
interface Assignment {
  groups: WantGroup[];
  /** The pools that are AKS's to set, with their nodes there. */
  onAks: EvictionPool[];
  findings: ThresholdFinding[];
}

export function assign(pools: readonly EvictionPool[], nodes: readonly Node[], openShift: Candidates): Assignment {
  const { groups, onAks, findings }: Assignment = { groups: [], onAks: [], findings: [] };
  const isOpenShift = openShift.pools.length > 0;
  const isAks = nodes.some(({ metadata }) => metadata.labels?.[AKS_POOL_LABEL] !== undefined);

  for (const pool of pools) {
    const signals = signalsOf(pool.eviction ?? {});
    const byRoute = Map.groupBy(pool.nodes, (node) => routeOf(node, isOpenShift).via);
    for (const node of byRoute.get("none") ?? []) {
      const route = routeOf(node, isOpenShift);
      if (route.via !== "none") continue;
      findings.push(
        ...about([nodeSubject(node)], "thresholdsUnsupportedPlatform", { pool: pool.name, platform: route.platform }),
      );
    }

    // An agent pool needs the setting before it has any nodes.
    if (byRoute.has("aks") || (isAks && pool.nodes.length === 0))
      onAks.push({ ...pool, nodes: byRoute.get("aks") ?? [] });
    const hosts = byRoute.get("hosts");
    if (hosts)
      groups.push({ key: pool.name, kind: NODES.kind, names: hosts.map(nameOf), wants: { set: entriesFor(signals) } });
    if (!isOpenShift || byRoute.has("none")) continue;

    const { matches, findings: mismatch } = matchPool(pool, openShift);
    findings.push(...mismatch);
    for (const name of matches.map(nameOf)) {
      const set = entriesFor(signals, { [POOL_LABEL]: name });
      groups.push({ key: `${pool.name} in ${name}`, kind: MACHINE_CONFIG_POOLS.kind, names: [name], wants: { set } });
    }
  }
  return { groups, onAks, findings: gather(findings) };
}
