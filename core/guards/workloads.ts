import { fullName, type Pod } from "../../kube/objects.ts";
import { controllerKind } from "../../kube/pods.ts";
import type { Finding } from "../report/finding.ts";
import { type Outcome, predict, workloadKey } from "../scheduling/index.ts";
import { causeOf, type Rule } from "./causes.ts";
import { about, type GuardCode } from "./findings.ts";
import { forecastFor, specAfter } from "./forecast.ts";
import type { ImpactInput } from "./impact-input.ts";
import { byValues, byWorkload } from "./subjects.ts";

type Nowhere = Extract<Outcome, { verdict: "nowhere" }>;

function isNowhere(outcome: Outcome): outcome is Nowhere {
  return outcome.verdict === "nowhere";
}

/** An add-on's operator places its next Job anew. */
function predictWith(
  { state, changes, forecasts, nextPods }: ImpactInput,
  restingPods: readonly Pod[],
  pods = state.pods,
): Outcome[] {
  if (pods.length + restingPods.length === 0) return [];
  return predict(
    { ...state, pods },
    {
      nodes: changes,
      specAfter: (pod) => nextPods.specsAfter.get(pod) ?? specAfter(pod, forecasts),
      restingPods,
      isExempt(pod) {
        const forecast = forecastFor(pod, forecasts);
        return forecast !== undefined && (forecast.isFollower(pod) || controllerKind(pod) === "Job");
      },
    },
  );
}

/**
 * What the change means for each workload at its next restart. The users of idle volumes and the pods of a newer
 * template do not exist yet, so they are judged apart, and take no place from a pod that does.
 */
export function outcomesOf(input: ImpactInput): Outcome[] {
  const { forecasts, idle, nextPods } = input;
  const resting = forecasts.flatMap(({ restingPods }) => restingPods);
  const ofNext = predictWith(input, [], [...nextPods.specsAfter.keys()]);
  const staying = nextPods.superseded.difference(new Set(ofNext.map(({ workload }) => workloadKey(workload))));
  const isFixedByTemplate = ({ workload, cause }: Outcome): boolean =>
    (cause?.rule === "taints" || cause?.rule === "nodeSelector") && staying.has(workloadKey(workload));
  const ofRunning = predictWith(input, resting).filter((outcome) => !isFixedByTemplate(outcome));
  const refused = new Set(podsThat("nowhere", ofRunning).map(fullName));
  return [
    ...ofRunning,
    ...ofNext.filter((outcome) => isNowhere(outcome) && outcome.pods.some((pod) => !refused.has(fullName(pod)))),
    ...predictWith(input, idle.users, []).filter(isNowhere),
  ];
}

/** The pods with this verdict that something re-creates. */
export function podsThat(verdict: Outcome["verdict"], outcomes: readonly Outcome[]): Pod[] {
  return outcomes.flatMap((each) => (each.verdict === verdict && each.workload.successor !== "none" ? each.pods : []));
}

/** The rules that keep a pod off nodes other than the one that it loses. */
function rulesElsewhere({ obstacles, cause }: Nowhere): Rule[] {
  const byRule = Map.groupBy(obstacles, ({ rule }) => rule);
  return [...byRule].flatMap(([rule, same]) =>
    same.reduce((sum, { nodes }) => sum + nodes, 0) > (rule === cause?.rule ? 1 : 0) ? rule : [],
  );
}

function findUnschedulable(outcomes: readonly Nowhere[], input: ImpactInput): Finding<GuardCode>[] {
  const isNext = (pod: Pod): boolean => input.nextPods.specsAfter.has(pod);
  const belongsOn = new Map(
    outcomes.flatMap(({ pods, node }) => {
      // A new template may send its pods to other nodes than those that they are on.
      const areSentAway = pods.every((pod) => isNext(pod) && pod.spec.nodeName !== node);
      return pods.map((pod) => [pod, areSentAway ? node : (pod.spec.nodeName ?? node)]);
    }),
  );
  const causes = outcomes.flatMap((outcome) => {
    const { pods, obstacles, cause = obstacles[0] } = outcome;
    if (!cause || !pods[0]) return [];
    const values = { ...causeOf(cause, pods[0], input), elsewhere: rulesElsewhere(outcome).sort() };
    return [[{ ...values, ...(isNext(pods[0]) && { hasNewTemplate: true }) }, pods] as const];
  });
  return byValues(causes).flatMap(([values, pods]) =>
    about(
      byWorkload(pods, (pod) => belongsOn.get(pod)),
      "workloadsUnschedulable",
      values,
    ),
  );
}

/** Workloads that could start nowhere, or find no room. */
export function findStuckWorkloads(outcomes: readonly Outcome[], input: ImpactInput): Finding<GuardCode>[] {
  const recreated = outcomes.filter(({ workload }) => workload.successor !== "none");
  const crowded = recreated.flatMap((each) =>
    each.verdict === "noRoom" ? [[each.shortages, each.pods] as const] : [],
  );
  return [
    ...findUnschedulable(recreated.filter(isNowhere), input),
    ...byValues(crowded).flatMap(([shortages, pods]) => about(byWorkload(pods), "tooLittleRoom", { shortages })),
  ];
}

/** Pods that go on running where they no longer belong. Evicted ones do not. */
export function findDisplaced(outcomes: readonly Outcome[], evicted: ReadonlyMap<Pod, unknown>): Finding<GuardCode>[] {
  const isRunning = (pod: Pod): boolean => !!pod.spec.nodeName && !evicted.has(pod);
  const bare = outcomes.flatMap(({ workload, pods }) => (workload.successor === "none" ? pods : []));
  return [
    ...about(byWorkload(podsThat("moves", outcomes).filter(isRunning)), "podsWillMove"),
    ...about(byWorkload(bare.filter(isRunning)), "podsWillNotReturn"),
  ];
}
