import { listNames } from "../../../../base/text.ts";
import { type KubeObject, nameOf, namespaceOf, type Pod, type PodSpec } from "../../../../kube/objects.ts";
import { whyNotReady } from "../../../../kube/pods.ts";
import { notPassedOn, type Rollout } from "../../apply/readiness.ts";
import { specsAfter } from "../forecast.ts";
import { driverServedBy, type Part } from "../parts.ts";
import { awaitedAmong } from "../reach.ts";
import type { Route } from "../route.ts";
import type { Wanted } from "../wanted.ts";
import { type OdfWorkload, partOfPod } from "../workloads.ts";

interface OdfNow {
  routes: readonly Route[];
  wanted: Wanted;
  workloads: readonly OdfWorkload[];
  pendingPods: readonly Pod[];
}

/** The workloads that the operators have not passed the tolerations on to. */
function lackingTolerations({ routes, wanted, workloads, pendingPods }: OdfNow): string[] {
  const stuckOperators = pendingPods
    .filter((pod) => !pod.spec.nodeName && partOfPod(pod, workloads)?.startsWith("operator:"))
    .map((pod) => `${nameOf(pod)} is not running: ${whyNotReady(pod)}`);
  const hint = stuckOperators.length > 0 ? `; ${listNames(stuckOperators, 1)}` : "";

  return awaitedAmong(workloads, routes, wanted).map(({ workload, route, lacking }) => {
    const why = notPassedOn(lacking, `${route.kind} ${nameOf(route.object)}`);
    return `${workload.kind} ${nameOf(workload)} (${why}${hint})`;
  });
}

export function rolloutOf(now: OdfNow): Rollout {
  const { workloads, routes, wanted } = now;
  // A second StorageCluster has parts of the same names in its own namespace.
  const byNamespace = [...Map.groupBy(routes, ({ object }) => namespaceOf(object))];
  const specsIn = new Map(byNamespace.map(([where, own]) => [where, specsAfter(own, wanted, ({ object }) => object)]));
  const after = (object: KubeObject, part: Part | undefined, spec: PodSpec): PodSpec =>
    specsIn.get(namespaceOf(object))?.(part, spec) ?? spec;
  return {
    workloads,
    lacking: lackingTolerations(now),
    daemons: workloads
      .filter(driverServedBy)
      .map((daemonSet) => ({ daemonSet, spec: after(daemonSet, daemonSet.part, daemonSet.spec.template.spec) })),
    specAfter: (pod) => after(pod, partOfPod(pod, workloads), pod.spec),
  };
}
