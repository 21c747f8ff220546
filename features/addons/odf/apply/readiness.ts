import type { KubeApi } from "../../../../kube/api.ts";
import { NODES, PODS, within } from "../../../../kube/collections.ts";
import { isReady, nameOf, type Node, type Pod, type Taint } from "../../../../kube/objects.ts";
import { controllerKind, whyNotReady } from "../../../../kube/pods.ts";
import { fits } from "../../../../kube/scheduling.ts";
import { selects } from "../../../../kube/selectors.ts";
import { covers, outlasts, taintText, tolerates, tolerationText } from "../../../../kube/taints.ts";
import { listNames } from "../../../../base/text.ts";
import { specsAfter } from "../forecast.ts";
import type { Route } from "../route.ts";
import { type Wanted, wantedOn } from "../wanted.ts";
import { driverServedBy, followsCeph, listWorkloads, type OdfWorkload, partOfPod } from "../workloads.ts";

export interface OdfNow {
  namespace: string;
  routes: readonly Route[];
  wanted: Wanted;
  workloads: readonly OdfWorkload[];
  /** ODF's pods on the nodes to be tainted, and those that have no node. */
  pods: readonly Pod[];
  newTaints: readonly NewTaints[];
  /** Nodes that are not Ready. One uses up a DaemonSet's one unavailable pod, so no other is replaced meanwhile. */
  down: readonly string[];
}

/** Taints that are about to land on a node. */
interface NewTaints {
  node: Node;
  taints: readonly Taint[];
}

export async function lookAt(
  api: KubeApi,
  aim: Pick<OdfNow, "namespace" | "routes" | "wanted">,
  taintsOf: ReadonlyMap<string, readonly Taint[]>,
): Promise<OdfNow> {
  const keep = ({ spec }: Pod): boolean => spec.nodeName === undefined || taintsOf.has(spec.nodeName);
  const [workloads, nodes, pods] = await Promise.all([
    listWorkloads(api, aim.namespace),
    taintsOf.size > 0 ? api.list<Node>(NODES) : [],
    api.list(within(aim.namespace, PODS), { keep }),
  ]);
  const newTaints = nodes
    .map((node) => ({ node, taints: taintsOf.get(nameOf(node)) ?? [] }))
    .filter(({ taints }) => taints.length > 0);
  return { ...aim, workloads, pods, newTaints, down: nodes.filter((node) => !isReady(node)).map(nameOf) };
}

/** The workloads that the operators have not passed the tolerations on to. */
function lackingTolerations({ routes, wanted, workloads, pods }: OdfNow): string[] {
  const stuckOperators = pods
    .filter((pod) => !pod.spec.nodeName && partOfPod(pod, workloads)?.startsWith("operator:"))
    .map((pod) => `${nameOf(pod)} is not running: ${whyNotReady(pod)}`);
  const hint = stuckOperators.length > 0 ? `; ${listNames(stuckOperators, 1)}` : "";

  return workloads.flatMap((workload) => {
    const route = routes.find(({ parts }) => workload.part !== undefined && parts.includes(workload.part));
    // An upgrade leaves NooBaa's old database at no replicas, and no operator looks after it any more.
    if (!route || followsCeph(workload) || workload.spec.replicas === 0) return [];
    const present = workload.spec.template.spec.tolerations ?? [];
    const lacking = wantedOn(route, wanted).filter(
      (toleration) => !present.some((existing) => covers(existing, toleration)),
    );
    if (lacking.length === 0) return [];
    const source = `${route.kind} ${nameOf(route.object)}`;
    return `${workload.kind} ${nameOf(workload)} (its operator has not passed on ${lacking.map(tolerationText).join(" and ")} from ${source}${hint})`;
  });
}

function pluginTrouble(
  plugin: OdfWorkload,
  podsOnNode: readonly Pod[],
  taints: readonly Taint[],
  down: readonly string[],
): string | undefined {
  const pods = podsOnNode.filter(
    ({ metadata }) => !metadata.deletionTimestamp && selects(plugin.spec.selector, metadata.labels),
  );
  const tolerant = pods.filter(({ spec }) => taints.every((taint) => tolerates(spec.tolerations, taint)));
  if (tolerant.some(isReady)) return undefined;
  if (tolerant[0]) return whyNotReady(tolerant[0]);
  if (pods.length === 0) return "it has no pod there";
  if (down.length > 0)
    return `its pod lacks the toleration, and the rollout waits for ${listNames(down, 3)} to be Ready`;
  return plugin.spec.updateStrategy?.type === "OnDelete"
    ? "its pod lacks the toleration and is only replaced when you delete it"
    : "its pod lacks the toleration and has not been replaced yet";
}

function whyExposed(pod: Pod, taint: Taint): string {
  return controllerKind(pod) === "Job"
    ? `its Job has to finish first, because it does not tolerate ${taintText(taint)}`
    : `not yet replaced by a pod that tolerates ${taintText(taint)}`;
}

/** Nodes whose plugins are not Ready for their taints, and ODF pods that a NoExecute taint would still evict. */
function unservedNodes(now: OdfNow): string[] {
  const { workloads, pods, newTaints, down } = now;
  const specAfter = specsAfter(now.routes, now.wanted, ({ object }) => object);
  const plugins = workloads
    .filter(driverServedBy)
    .map((plugin) => ({ plugin, spec: specAfter(plugin.part, plugin.spec.template.spec) }));
  const podsByNode = Map.groupBy(pods, ({ spec }) => spec.nodeName);

  return newTaints
    .filter(({ node }) => isReady(node))
    .flatMap(({ node, taints }) => {
      const here = podsByNode.get(nameOf(node)) ?? [];
      // A plugin that is not meant for this node, or that another taint keeps off it, would never come.
      const expected = plugins.filter(
        ({ spec }) => fits(spec, node) && taints.every((taint) => tolerates(spec.tolerations, taint)),
      );
      const evicting = taints.filter(({ effect }) => effect === "NoExecute");
      const notReady = expected.flatMap(({ plugin }) => {
        // A running plugin outlives a NoSchedule taint, and its successor will tolerate it.
        const trouble = pluginTrouble(plugin, here, down.length > 0 ? evicting : taints, down);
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
            .map((taint) => `${nameOf(pod)} on ${nameOf(node)} (${whyExposed(pod, taint)})`),
        );
      return [...notReady, ...exposed];
    });
}

/** One line for each thing that is not ready for the taints, with the reason. */
export function outstandingIn(now: OdfNow): string[] {
  return [...lackingTolerations(now), ...unservedNodes(now)];
}
