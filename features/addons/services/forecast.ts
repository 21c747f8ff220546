import { isDeepStrictEqual } from "node:util";
import type { Forecast, KindedWorkload } from "../../../core/guards/forecast.ts";
import { workloadOf } from "../../../core/scheduling/index.ts";
import {
  type KubeObject,
  type Labels,
  nameOf,
  namespaceOf,
  type Pod,
  type PodSpec,
  type Workload,
} from "../../../kube/objects.ts";
import { isRolling } from "../../../kube/workloads.ts";
import { missingFrom, shifted } from "../shift.ts";
import { lackedBy, rollsByItself } from "../workloads.ts";
import type { Assigned } from "./destination.ts";
import { statedIn } from "./entries.ts";
import type { Placement, Route } from "./service.ts";

/** A workload that gets new pods in this run, or is still getting them from the run before. */
export interface Move {
  workload: KindedWorkload;
  route: Route;
  /** Its pod template afterwards. It is the very same one if only the rollout is left. */
  next: PodSpec;
  /** What this run takes out of its fields. */
  dropped: Placement;
  /** Whether this run writes the change, and does not just wait for it. */
  isWritten: boolean;
  /** Whether it has yet to get to its pool. Otherwise it only loses something. */
  isArriving: boolean;
}

export interface Planned extends Assigned {
  after: KubeObject;
  moves: Move[];
}

/** Those of `these` that a selector does not have. */
export function labelsMissingFrom(selector: Labels = {}, these: Labels = {}): Labels {
  return Object.fromEntries(Object.entries(these).filter(([key, value]) => selector[key] !== value));
}

export function lacks(workload: Workload, { nodeSelector, tolerations }: Placement): boolean {
  const labels = labelsMissingFrom(workload.spec.template.spec.nodeSelector, nodeSelector);
  return Object.keys(labels).length + lackedBy(workload, tolerations).length > 0;
}

function placementAfter(now: PodSpec, { defaults }: Route, stated: Placement, dropped: Placement): PodSpec {
  const { nodeSelector, tolerations } = stated;
  if (defaults) {
    return {
      nodeSelector: Object.keys(nodeSelector).length > 0 ? nodeSelector : defaults.nodeSelector,
      tolerations: tolerations.length > 0 ? tolerations : defaults.tolerations,
    };
  }
  return {
    nodeSelector: { ...labelsMissingFrom(dropped.nodeSelector, now.nodeSelector), ...nodeSelector },
    tolerations: shifted(now, { wanted: tolerations, lifted: dropped.tolerations, isChange: false }).tolerations,
  };
}

/** A rollout that is under way counts only if a node of the pool gets a new taint, which its old pods may not tolerate. */
export function movesOf(
  { object, routes, destination }: Assigned,
  after: KubeObject,
  tainted: ReadonlySet<string>,
): Move[] {
  const getsTaints = destination?.nodes.some((node) => tainted.has(nameOf(node)));
  return routes.flatMap((route) => {
    const [had, has] = [statedIn(object, route), statedIn(after, route)];
    const isWritten = !isDeepStrictEqual(had, has);
    const dropped = {
      nodeSelector: labelsMissingFrom(has.nodeSelector, had.nodeSelector),
      tolerations: missingFrom(has.tolerations, had.tolerations),
    };
    return route.workloads.flatMap((workload) => {
      const now = workload.spec.template.spec;
      const isArriving = destination !== undefined && lacks(workload, destination);
      const isChanged = isWritten || isArriving;
      if (!isChanged && !(getsTaints && isRolling(workload) && rollsByItself(workload))) return [];
      const next = isChanged
        ? { ...now, ...placementAfter(now, route, has, dropped), ...route.alsoAfter?.(after) }
        : now;
      return { workload, route, next, dropped, isWritten, isArriving };
    });
  });
}

export function forecastOf({ word, routes, moves, destination }: Planned): Forecast[] {
  const workloads = routes.flatMap((route) => route.workloads);
  const rolling = moves.filter(({ workload }) => rollsByItself(workload));
  function isOf(object: Pod | Workload): (workload: KindedWorkload) => boolean {
    if ("template" in object.spec) return (workload) => workload === object;
    const { kind, name } = workloadOf(object as Pod);
    return (workload) => workload.kind === kind && nameOf(workload) === name;
  }
  const nextOf = (object: Pod | Workload): PodSpec | undefined =>
    rolling.find(({ workload }) => isOf(object)(workload))?.next;
  function specAfter(pod: Pod): PodSpec {
    const next = nextOf(pod);
    if (!next) return pod.spec;
    const { nodeSelector, tolerations, topologySpreadConstraints } = next;
    return { ...pod.spec, nodeSelector, tolerations, topologySpreadConstraints };
  }
  const pool = moves.some(({ isArriving }) => isArriving) ? destination : undefined;
  return workloads.slice(0, 1).map((first) => ({
    title: word,
    namespace: namespaceOf(first),
    has: (object) => workloads.some(isOf(object)),
    poolSettingFor: () => `runs: [${word}]`,
    workloads,
    restingPods: [],
    templateAfter: (workload) => nextOf(workload) ?? workload.spec.template.spec,
    specAfter,
    driverOf: () => undefined,
    isFollower: () => false,
    holdsData: () => false,
    isFailureDomain: () => false,
    move: { workloads: rolling.map(({ workload }) => workload), to: pool },
  }));
}
