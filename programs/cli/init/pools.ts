import { count, listNames } from "../../../base/text.ts";
import type { Finding } from "../../../core/report/finding.ts";
import { nodeSubject } from "../../../core/report/subject.ts";
import { type Discovery, STORAGE_LABEL } from "../../../features/addons/odf/index.ts";
import { MOST_POOLS, type PoolSettings } from "../../../features/pools/index.ts";
import { nameOf, type Node } from "../../../kube/objects.ts";
import { taintText } from "../../../kube/taints.ts";
import { about } from "./findings.ts";
import { type Group, groupNodes, type KeeperOf, nameFor } from "./groups.ts";
import { odfUseOf } from "./odf-use.ts";
import { matching, selectorFor, takesPlainNodes } from "./selector.ts";
import { valuesOf } from "./values.ts";

export interface DescribedPool {
  name: string;
  settings: PoolSettings;
  /** Comments for above the pool, and by key for above that. */
  note: string;
  notes: Partial<Record<keyof PoolSettings, string[]>>;
}

interface Cluster {
  nodes: readonly Node[];
  discovery: Discovery;
  keeperOf: KeeperOf;
}

function describePool(group: Group, name: string, { nodes, discovery, keeperOf }: Cluster): [DescribedPool, Finding[]] {
  const own = group.taints.filter(({ keeper }) => !keeper).map(({ taint }) => taintText(taint));
  const selector = selectorFor(group.nodes, nodes, own.length > 0);
  const selected = matching(selector, nodes);
  // Pools may overlap. So only one with taints has to have exactly its own nodes.
  const isAmbiguous =
    matching(selector, group.nodes).length < group.nodes.length ||
    (selected.length > group.nodes.length && group.taints.length > 0);
  const isByName = isAmbiguous || (own.length > 0 && takesPlainNodes(selector));
  const members = isByName ? group.nodes : selected;
  const names = members.map(nameOf);

  const foreign = group.taints.filter(({ keeper }) => keeper).map(({ taint }) => taintText(taint));
  const keepers = [...new Set(group.taints.flatMap(({ keeper }) => keeper ?? []))];
  const hostsOdf =
    discovery.namespace !== undefined && members.every(({ metadata }) => STORAGE_LABEL in (metadata.labels ?? {}));
  const odf = odfUseOf([...own, ...foreign], hostsOdf, discovery);
  const scales = !isByName && (group.agentPool !== undefined || keepers.includes("the MachineSet"));

  const settings: PoolSettings = {
    ...(isByName ? { nodes: names } : { selector: selector.join(",") }),
    ...(scales && { mayBeEmpty: true }),
    ...valuesOf(members, isByName ? [] : selector, keeperOf),
    ...(own.length > 0 && { taints: own }),
    ...(foreign.length > 0 && { tolerate: foreign }),
    ...((odf.use !== "mount" || odf.notes.length > 0) && { odf: odf.use }),
  };
  const notes = { tolerate: [`Set by ${listNames(keepers)}. berth never writes these.`], odf: odf.notes };
  const why = isAmbiguous ? "taintsDifferInRole" : "taintedNodesUnlabelled";
  const findings = about(isByName ? members.map(nodeSubject) : [], why, { pool: name });
  return [{ name, settings, note: `${count(names.length, "node")}: ${listNames(names, 5)}`, notes }, findings];
}

/** Pools that say what the nodes have today, and ask for nothing more. */
export function describePools(cluster: Cluster): { pools: DescribedPool[]; findings: Finding[] } {
  const groups = groupNodes(cluster.nodes, cluster.keeperOf);
  const taken = new Set<string>();
  const described = groups.slice(0, MOST_POOLS).map((group) => describePool(group, nameFor(group, taken), cluster));
  const leftOut = groups.slice(MOST_POOLS).flatMap(({ nodes }) => nodes.map(nodeSubject));
  return {
    pools: described.map(([pool]) => pool).sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true })),
    findings: [...described.flatMap(([, findings]) => findings), ...about(leftOut, "tooManyPools")],
  };
}
