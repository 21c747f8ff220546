import type { Finding } from "../../../core/report/finding.ts";
import { type Obstacle, type Scheduler, workloadOf, workloadsOf } from "../../../core/scheduling/index.ts";
import type { Pod } from "../../../kube/objects.ts";
import { obstacleText } from "../obstacles.ts";
import { aboutPods } from "../workloads.ts";
import type { Host } from "./drivers.ts";
import { finding } from "./findings.ts";
import type { Unadmitted } from "./status.ts";

/** The rules that go by a node's taints or labels. */
export const NODE_RULES: readonly Obstacle["rule"][] = ["taints", "nodeSelector", "namespaceSelector", "volume"];

export interface Misplaced {
  pod: Pod;
  reason: string;
  /** The pool to vacate, where that could move the pod. */
  pool?: string;
}

/** The pods that the node would not admit today. A static pod is the kubelet's own, which asks no scheduler. */
export function misplacedOn({ node, pools, pods }: Host, scheduler: Scheduler): Misplaced[] {
  const tainting = pools.find(({ taints, tolerate }) => taints.length + tolerate.length > 0) ?? pools[0];
  return pods.flatMap((pod) => {
    const obstacle = scheduler.ownObstacleOn(pod, node);
    if (!obstacle || !NODE_RULES.includes(obstacle.rule)) return [];
    const { successor } = workloadOf(pod);
    const mayMove = obstacle.rule === "taints" && successor === "scheduled";
    return successor === "static"
      ? []
      : { pod, reason: obstacleText(obstacle), pool: mayMove ? tainting?.name : undefined };
  });
}

export function unadmitted(found: readonly Pick<Misplaced, "pod" | "reason">[]): Unadmitted[] {
  return [...Map.groupBy(found, ({ reason }) => reason)].flatMap(([reason, same]) =>
    workloadsOf(same.map(({ pod }) => pod)).map(({ workload: { kind, namespace, name }, pods }) => {
      return { kind, namespace, name, pods: pods.length, reason };
    }),
  );
}

export function misplacedFindings(found: readonly Misplaced[]): Finding[] {
  return aboutPods(found.map(({ pod, ...values }) => ({ pod, finding: finding("podsMisplaced", values) })));
}
