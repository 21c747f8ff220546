import { nameOf, type Workload } from "../../kube/objects.ts";
import { wildcard } from "../nodeservice/contract/wildcards.ts";
import type { PoolWithNodes } from "./members.ts";

/** Tells whether a pool of a node says that a DaemonSet is meant to stay off it. */
export function keptOffBy(members: readonly PoolWithNodes[]): (daemonSet: Workload, node: string) => boolean {
  const rules = members
    .filter(({ pool }) => pool.keepOff.length > 0)
    .map(({ pool, nodes }) => ({ patterns: pool.keepOff.map(wildcard), names: new Set(nodes.map(nameOf)) }));
  return ({ metadata: { namespace = "", name } }, node) =>
    rules.some(({ patterns, names }) => names.has(node) && patterns.some((each) => each.test(`${namespace}/${name}`)));
}
