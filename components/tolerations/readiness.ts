import { isReady, nameOf, type Node, type Pod, type Taint } from "../../kube/objects.ts";
import { whyNotReady } from "../../kube/pods.ts";
import { fits } from "../../kube/scheduling.ts";
import { selects } from "../../kube/selectors.ts";
import { covers, outlasts, taintText, tolerates, tolerationText } from "../../kube/taints.ts";
import { listNames } from "../../kube/text.ts";
import { forecast } from "./forecast.ts";
import type { Route } from "./route.ts";
import { type Wanted, wantedOn } from "./wanted.ts";
import { driverServedBy, followsCeph, type OdfWorkload, partOfPod } from "./workloads.ts";

export interface OdfNow {
  routes: readonly Route[];
  wanted: Wanted;
  workloads: readonly OdfWorkload[];
  /** ODF's pods on the nodes to be tainted, and those that have no node. */
  pods: readonly Pod[];
  /** A node that is down uses up a DaemonSet's one unavailable pod, so the others are not replaced until it is back. */
  isRolloutBlocked: boolean;
}

/** Taints that are about to land on a node. */
export interface Landing {
  node: Node;
  taints: readonly Taint[];
}

/** The workloads that the operators have not passed the tolerations on to. */
export function lackingTolerations({ routes, wanted, workloads, pods }: OdfNow): string[] {
  const stuckOperators = pods
    .filter((pod) => !pod.spec.nodeName && partOfPod(pod, workloads)?.startsWith("operator:"))
    .map((pod) => `${nameOf(pod)} is not running: ${whyNotReady(pod)}`);
  const hint = stuckOperators.length > 0 ? `; ${listNames(stuckOperators, 1)}` : "";

  return workloads.flatMap((workload) => {
    const route = routes.find(({ parts }) => workload.part !== undefined && parts.includes(workload.part));
    if (!route || followsCeph(workload)) return [];
    const present = workload.spec.template.spec.tolerations ?? [];
    const lacking = wantedOn(route, wanted).filter(
      (toleration) => !present.some((existing) => covers(existing, toleration)),
    );
    if (lacking.length === 0) return [];
    const source = `${route.kind} ${nameOf(route.object)}`;
    return `${workload.kind} ${nameOf(workload)} (its operator has not passed on ${lacking.map(tolerationText).join(" and ")} from ${source}${hint})`;
  });
}

function pluginTrouble(plugin: OdfWorkload, podsOnNode: readonly Pod[], taints: readonly Taint[]): string | undefined {
  const pods = podsOnNode.filter(
    ({ metadata }) => !metadata.deletionTimestamp && selects(plugin.spec.selector, metadata.labels),
  );
  const tolerant = pods.filter(({ spec }) => taints.every((taint) => tolerates(spec.tolerations, taint)));
  if (tolerant.some(isReady)) return undefined;
  if (tolerant[0]) return whyNotReady(tolerant[0]);
  if (pods.length === 0) return "it has no pod there";
  return plugin.spec.updateStrategy?.type === "OnDelete"
    ? "its pod lacks the toleration and is only replaced when you delete it"
    : "its pod lacks the toleration and has not been replaced yet";
}

/** Nodes whose plugins are not Ready for their taints, and ODF pods that a NoExecute taint would still evict. */
export function unservedNodes(
  { routes, wanted, workloads, pods, isRolloutBlocked }: OdfNow,
  landings: readonly Landing[],
): string[] {
  const { specAfter } = forecast({ namespace: "", workloads }, routes, wanted, ({ object }) => object);
  const plugins = workloads
    .filter(driverServedBy)
    .map((plugin) => ({ plugin, spec: specAfter(plugin.part, plugin.spec.template.spec) }));
  const podsByNode = Map.groupBy(pods, ({ spec }) => spec.nodeName);

  return landings.flatMap(({ node, taints }) => {
    const here = podsByNode.get(nameOf(node)) ?? [];
    // A plugin that is not meant for this node, or that another taint keeps off it, would never come.
    const expected = plugins.filter(
      ({ spec }) => fits(spec, node) && taints.every((taint) => tolerates(spec.tolerations, taint)),
    );
    const evicting = taints.filter(({ effect }) => effect === "NoExecute");
    const notReady = expected.flatMap(({ plugin }) => {
      // A running plugin outlives a NoSchedule taint, and its successor will tolerate it.
      const trouble = pluginTrouble(plugin, here, isRolloutBlocked ? evicting : taints);
      return trouble ? `${nameOf(plugin)} on ${nameOf(node)} (${trouble})` : [];
    });

    const exposed = here
      .filter(({ status }) => status?.phase === "Running" || status?.phase === "Pending")
      .flatMap((pod) =>
        evicting
          .filter(
            (taint) =>
              !outlasts(pod.spec.tolerations, taint) &&
              outlasts(specAfter(partOfPod(pod, workloads), pod.spec).tolerations, taint),
          )
          .map(
            (taint) =>
              `${nameOf(pod)} on ${nameOf(node)} (not yet replaced by a pod that tolerates ${taintText(taint)})`,
          ),
      );
    return [...notReady, ...exposed];
  });
}
