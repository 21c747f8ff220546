import { type Budget, budgetFinder } from "../../../core/guards/budgets.ts";
import type { Finding } from "../../../core/report/finding.ts";
import { claimsOf, type Placement, Scheduler, workloadOf } from "../../../core/scheduling/index.ts";
import { registersPlugin } from "../../../core/storage/index.ts";
import { isReady, nameOf, type Pod, type Workload } from "../../../kube/objects.ts";
import { controllerKind } from "../../../kube/pods.ts";
import { obstaclesText } from "../obstacles.ts";
import type { Cluster } from "./cluster.ts";
import { finding } from "./findings.ts";
import { mountCheckFor } from "./mounts.ts";

/** A node where the pod can start, or why it has to stay. */
export type Verdict = { node: string } | { stays: Finding };

/** The controllers whose pods do one piece of work and end. */
const BATCH = new Set(["Job", "Workflow", "TaskRun"]);

function whyNotReplaced(pod: Pod, workload: Workload | undefined): Finding | undefined {
  const { successor } = workloadOf(pod);
  if (successor === "daemon" || successor === "static") return finding(successor);
  if (registersPlugin(pod.spec)) return finding("plugin");
  if (successor === "none") return finding(successor);
  if (BATCH.has(controllerKind(pod) ?? "")) return finding("batch");
  return workload?.spec.template.spec.nodeName ? finding("pinned") : undefined;
}

function whyDataIsLost(pod: Pod, { state }: Cluster): Finding | undefined {
  const sources = [...(pod.spec.volumes ?? []), ...claimsOf(pod, state).flatMap(({ volume }) => volume?.spec ?? [])];
  const kinds = ["emptyDir", "hostPath", "local", "ephemeral"].filter((kind) => sources.some((each) => kind in each));
  return kinds.length > 0 ? finding("localData", { kinds }) : undefined;
}

/** One that allows no eviction even when every pod is healthy, so that waiting would not help. */
function isClosed({ metadata, status = {} }: Budget): boolean {
  const { observedGeneration, expectedPods = 0, desiredHealthy = 0 } = status;
  return observedGeneration === metadata.generation && expectedPods > 0 && desiredHealthy >= expectedPods;
}

/** A StatefulSet makes the replacement from its newest template, which an old pod may not have come from. */
function fromNewerTemplate(pod: Pod, workload: Workload | undefined): Pod[] {
  const newest = workload?.status?.updateRevision;
  if (!workload || newest === undefined || newest === pod.metadata.labels?.["controller-revision-hash"]) return [];
  const { nodeName, volumes } = pod.spec;
  return [{ ...pod, spec: { ...workload.spec.template.spec, nodeName, volumes } }];
}

function verdictOf(placement: Placement): Verdict {
  if (placement.verdict === "fits") return { node: placement.node };
  if (placement.verdict === "nowhere")
    return { stays: finding("nowhere", { reason: obstaclesText(placement.obstacles) }) };
  return { stays: finding("noRoom", { shortages: placement.shortages }) };
}

/** Gives the function that judges pods in turn. One that may go takes its room, so the next is not promised it too. */
export function judgeFor(cluster: Cluster): (pod: Pod, workload?: Workload) => Verdict {
  const { nodes, state } = cluster;
  const scheduler = new Scheduler(state, nodes, { heedsPassingTaints: true });
  const closedOver = budgetFinder(cluster.budgets.filter(isClosed));
  const whyNoMount = mountCheckFor(cluster, scheduler);
  function whyBudgetForbids(pod: Pod): Finding | undefined {
    const budgets = isReady(pod) ? closedOver(pod).map(nameOf) : [];
    return budgets.length > 0 ? finding("budgetClosed", { budgets }) : undefined;
  }

  return (pod, workload) => {
    const stays =
      whyNotReplaced(pod, workload) ?? whyDataIsLost(pod, cluster) ?? whyBudgetForbids(pod) ?? whyNoMount(pod);
    if (stays) return { stays };
    const newer = fromNewerTemplate(pod, workload).map((successor) => scheduler.placement(successor));
    return verdictOf(newer.find(({ verdict }) => verdict !== "fits") ?? scheduler.move(pod));
  };
}
