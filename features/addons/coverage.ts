import { nodeSubject, type Subject } from "../../core/report/subject.ts";
import type { PodSpec } from "../../kube/objects.ts";
import { blockingTaints, wantsNode } from "../../kube/scheduling.ts";
import { taintText } from "../../kube/taints.ts";
import { type PoolWithNodes, withLastingTaints } from "../pools/index.ts";

/** Each lasting taint that keeps one of these DaemonSet pods off nodes of the pool, with those nodes. */
export function nodesByBlockingTaint(specs: readonly PodSpec[], { pool, nodes }: PoolWithNodes): [string, Subject[]][] {
  const blocked = nodes.flatMap((node) => {
    const lasting = withLastingTaints(node, [pool]);
    const taints = specs.flatMap((spec) => (wantsNode(spec, node) ? blockingTaints(spec, lasting) : []));
    return [...new Set(taints.map(taintText))].map((taint) => ({ taint, node }));
  });
  const byTaint = Map.groupBy(blocked, ({ taint }) => taint);
  return [...byTaint].map(([taint, same]) => [taint, same.map(({ node }) => nodeSubject(node))]);
}
