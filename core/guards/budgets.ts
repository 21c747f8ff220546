import type { KubeApi } from "../../kube/api.ts";
import { collection } from "../../kube/collections.ts";
import { fullName, isReady, type KubeObject, type LabelSelector, type Pod } from "../../kube/objects.ts";
import { podsOn } from "../../kube/pods.ts";
import { selects } from "../../kube/selectors.ts";
import type { Finding } from "../report/finding.ts";
import { workloadOf } from "../scheduling/index.ts";
import type { Checks } from "../steps/checks.ts";
import { about, type GuardCode } from "./findings.ts";
import { byValues, byWorkload, nodeOfPod } from "./subjects.ts";

const BUDGETS = collection("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets");
const CHECK = "the check of disruption budgets";

export interface Budget extends KubeObject {
  spec: { selector?: LabelSelector; unhealthyPodEvictionPolicy?: string };
  status?: {
    disruptionsAllowed?: number;
    currentHealthy?: number;
    desiredHealthy?: number;
    expectedPods?: number;
    observedGeneration?: number;
  };
}

/** The pods on the nodes that are about to be drained, and all budgets. */
export interface Drain {
  pods: readonly Pod[];
  budgets: readonly Budget[];
}

export async function readBudgets(api: KubeApi, checks: Checks): Promise<Budget[]> {
  return (await checks.optional(CHECK, api.list<Budget>(BUDGETS))) ?? [];
}

/** `known` are all of the cluster's pods, if they have been read. */
export async function readDrain(
  api: KubeApi,
  nodes: ReadonlySet<string>,
  known: readonly Pod[] | undefined,
  checks: Checks,
): Promise<Drain> {
  const budgets = nodes.size > 0 ? await readBudgets(api, checks) : [];
  if (budgets.length === 0) return { pods: [], budgets };
  const pods = known ?? (await checks.optional(CHECK, podsOn(api, nodes))) ?? [];
  return { pods: pods.filter(({ spec }) => nodes.has(spec.nodeName ?? "")), budgets };
}

export function budgetFinder(budgets: readonly Budget[]): (pod: Pod) => Budget[] {
  const byNamespace = Map.groupBy(budgets, ({ metadata }) => metadata.namespace);
  return ({ metadata: { namespace, labels } }) =>
    byNamespace.get(namespace)?.filter(({ spec }) => selects(spec.selector, labels)) ?? [];
}

/** Budgets that allow fewer disruptions than a NoExecute taint causes. */
export function findOverriddenBudgets(evicted: Iterable<Pod>, budgets: readonly Budget[]): Finding<GuardCode>[] {
  const budgetsOf = budgetFinder(budgets);
  const covered = [...evicted].filter(isReady).flatMap((pod) => budgetsOf(pod).map((budget) => ({ budget, pod })));
  return [...Map.groupBy(covered, ({ budget }) => budget)].flatMap(([budget, own]) => {
    const values = { budget: fullName(budget), allowed: budget.status?.disruptionsAllowed ?? 0, evicted: own.length };
    return own.length > values.allowed ? about(byWorkload(own.map(({ pod }) => pod)), "budgetOverridden", values) : [];
  });
}

/** Whether the Eviction API refuses the pod for now. One that is not Ready may go if the others meet the budget. */
function holds({ spec, status = {} }: Budget, pod: Pod): boolean {
  const { disruptionsAllowed = 0, currentHealthy = 0, desiredHealthy = 0 } = status;
  if (disruptionsAllowed > 0) return false;
  const isMet = desiredHealthy > 0 && currentHealthy >= desiredHealthy;
  return isReady(pod) || !(isMet || spec.unhealthyPodEvictionPolicy === "AlwaysAllow");
}

/** Budgets that a drain would wait for without end. It passes over DaemonSets, and static and Pending pods. */
export function findBlockedDrains({ pods, budgets }: Drain): Finding<GuardCode>[] {
  const budgetsOf = budgetFinder(budgets);
  const drained = pods
    .filter((pod) => pod.status?.phase !== "Pending" && !["daemon", "static"].includes(workloadOf(pod).successor))
    .map((pod) => ({ pod, own: budgetsOf(pod) }));

  const held = drained.flatMap(({ pod, own: [budget, another] }) => {
    if (!budget || another || !holds(budget, pod)) return [];
    const { currentHealthy: healthy = 0, desiredHealthy: needed = 0 } = budget.status ?? {};
    return [[{ budget: fullName(budget), healthy, needed }, [pod]] as const];
  });
  const overlaps = drained.flatMap(({ pod, own }) => (own.length > 1 ? [[own.map(fullName), [pod]] as const] : []));
  return [
    ...byValues(held).flatMap(([values, own]) => about(byWorkload(own, nodeOfPod), "budgetBlocksDrain", values)),
    ...byValues(overlaps).flatMap(([names, own]) =>
      about(byWorkload(own, nodeOfPod), "budgetsOverlap", { budgets: names }),
    ),
  ];
}
