import type { Finding } from "../../../core/report/finding.ts";
import { nodeSubject } from "../../../core/report/subject.ts";
import { MOST_POOLS, type PoolSettings } from "../../../features/pools/index.ts";
import { type ManagedNode, nameOf } from "../../../kube/objects.ts";
import { taintText } from "../../../kube/taints.ts";
import type { Evidence } from "./evidence.ts";
import { about } from "./findings.ts";
import { type Group, groupNodes, nameFor } from "./groups.ts";
import type { KeepOf } from "./keep.ts";
import { poolNotes, tolerateNotes } from "./notes.ts";
import type { OdfUseOf } from "./odf-use.ts";
import { type Selection, selectorsFor } from "./selector.ts";
import type { Verdict } from "./taints.ts";
import { isTemplate } from "./templates.ts";
import { valuesOf } from "./values.ts";

export interface DescribedPool {
  name: string;
  settings: PoolSettings;
  /** Comments for above the pool, and by key for above that. */
  notes: Partial<Record<"pool" | keyof PoolSettings, string[]>>;
}

interface Cluster {
  /** With the templates that are scaled to zero. */
  nodes: readonly ManagedNode[];
  evidence: Evidence;
  odfUseOf: OdfUseOf;
  keepOf: KeepOf;
}

function describePool(name: string, group: Group, selection: Partial<Selection>, cluster: Cluster): DescribedPool {
  const { evidence } = cluster;
  const nodes = group.nodes.filter((node) => !isTemplate(node));
  const listedIn = (key: Verdict["key"]): Verdict[] => group.verdicts.filter((verdict) => verdict.key === key);
  const textsIn = (key: Verdict["key"]): string[] => listedIn(key).map(({ taint }) => taintText(taint));
  const [taints, tolerate] = [textsIn("taints"), textsIn("tolerate")];

  const { selector, except = [], keys = [] } = selection;
  const { values, doubtful } = valuesOf(nodes, keys, evidence);
  const odf = cluster.odfUseOf([...taints, ...tolerate], nodes.map(nameOf));
  const { keep, notes: unkept } = cluster.keepOf([...taints, ...tolerate], nodes);
  const settings: PoolSettings = {
    ...(selector === undefined ? { nodes: nodes.map(nameOf) } : { selector }),
    ...(except.length > 0 && { except }),
    ...(group.nodes.every((node) => evidence.scales(node)) && { mayBeEmpty: true }),
    ...values,
    ...(taints.length > 0 && { taints }),
    ...(tolerate.length > 0 && { tolerate }),
    ...((odf.use !== "mount" || odf.notes.length > 0) && { odf: odf.use }),
    ...(keep.length + unkept.length > 0 && { keep }),
  };
  const notes = {
    pool: poolNotes(group, doubtful),
    tolerate: tolerateNotes(listedIn("tolerate")),
    odf: odf.notes,
    keep: unkept,
  };
  return { name, settings, notes };
}

/** Pools that say what the nodes have today, and ask for nothing more. */
export function describePools(cluster: Cluster): { pools: DescribedPool[]; findings: Finding[] } {
  const groups = groupNodes(cluster.nodes, cluster.evidence);
  const taken = new Set<string>();
  const named = groups.slice(0, MOST_POOLS).map((group) => ({ group, pool: nameFor(group, taken) }));
  const selectionOf = selectorsFor(groups);
  const pools = named.map(({ group, pool }) =>
    describePool(pool, group, group.byName ? {} : selectionOf(group), cluster),
  );
  const byName = named.flatMap(({ group: { nodes, byName: why }, pool }) =>
    why ? about(nodes.map(nodeSubject), why, { pool }) : [],
  );
  const leftOut = groups.slice(MOST_POOLS).flatMap(({ nodes }) => nodes.map(nodeSubject));
  return {
    pools: pools.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true })),
    findings: [...byName, ...about(leftOut, "tooManyPools")],
  };
}
