import type { NodeChange } from "../../../core/guards/node-changes.ts";
import type { Finding } from "../../../core/report/finding.ts";
import { nameSubject, nodeSubject } from "../../../core/report/subject.ts";
import { nameOf, type Node, type PodSpec } from "../../../kube/objects.ts";
import { wantsNode } from "../../../kube/scheduling.ts";
import { isTransient, tolerates } from "../../../kube/taints.ts";
import type { PoolWithNodes } from "../../pools/index.ts";
import { shifted } from "../shift.ts";
import { about, type KeptCode } from "./findings.ts";
import type { Planned } from "./forecast.ts";

function reaches(spec: PodSpec, node: Node, { heedsPreferences = false }: Planned): boolean {
  const taints = (node.spec?.taints ?? []).filter(
    (taint) => !isTransient(taint) && (heedsPreferences || taint.effect !== "PreferNoSchedule"),
  );
  return wantsNode(spec, node) && taints.every((taint) => tolerates(spec.tolerations, taint));
}

/** Whether the add-on gets to a node through its new tolerations, before the node is written or afterwards. */
function opens(route: Planned, { before, after }: NodeChange): boolean {
  const placements = route.diskPlacements ?? route.workloads.map(({ spec }) => spec.template.spec);
  return placements.some(
    (now) =>
      !reaches(now, before, route) &&
      [before, after].some((node) => !reaches(now, node, route) && reaches(shifted(now, route), node, route)),
  );
}

/** The nodes that a new toleration opens to an add-on which takes blank disks: a refusal, unless their pool names it. */
export function findDisksAtRisk(
  route: Planned,
  members: readonly PoolWithNodes[],
  changes: readonly NodeChange[],
): Finding<KeptCode>[] {
  if (!route.takesDisks || route.added.length === 0) return [];
  const { naming = [], others = [] } = Object.groupBy(members, ({ pool }) =>
    pool.keep.includes(route.addOn) ? "naming" : "others",
  );
  const named = new Set(naming.flatMap(({ nodes }) => nodes.map(nameOf)));
  const { agreed = [], atRisk = [] } = Object.groupBy(
    changes.filter((change) => opens(route, change)).map(({ before }) => before),
    (node) => (named.has(nameOf(node)) ? "agreed" : "atRisk"),
  );
  // The nodes that join an empty pool come with the taints under its `tolerate`.
  const joining = others
    .filter(({ pool, nodes }) => nodes.length === 0 && route.pools.includes(pool))
    .filter(({ pool }) => pool.tolerate.some((taint) => tolerates(route.added, taint)))
    .map(({ pool }) => nameSubject(`any node that joins pool ${pool.name}`));
  const values = { addOn: route.addOn };
  return [
    ...about([...atRisk.map(nodeSubject), ...joining], "disksAtRisk", values),
    ...about(agreed.map(nodeSubject), "disksOpened", values),
  ];
}
