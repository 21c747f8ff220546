import { listNames } from "../../../../base/text.ts";
import { type KubeApi, unlessForbidden } from "../../../../kube/api.ts";
import { EVENTS, NODES, PODS, within } from "../../../../kube/collections.ts";
import { type KubeObject, nameOf, type Node, type Pod } from "../../../../kube/objects.ts";
import { isAlive } from "../../../../kube/pods.ts";
import { fits } from "../../../../kube/scheduling.ts";
import { selects } from "../../../../kube/selectors.ts";
import { driverServedBy, type OdfWorkload } from "../workloads.ts";

interface Event extends KubeObject {
  involvedObject: { uid?: string };
  message?: string;
  lastTimestamp?: string | null;
}

function isShortOfPods({ status }: OdfWorkload): boolean {
  return (status?.currentNumberScheduled ?? 0) < (status?.desiredNumberScheduled ?? 0);
}

function latestMessage(events: readonly Event[], { metadata }: KubeObject): string | undefined {
  const own = events.filter(({ involvedObject }) => involvedObject.uid === metadata.uid);
  return own.toSorted((a, b) => (a.lastTimestamp ?? "").localeCompare(b.lastTimestamp ?? "")).at(-1)?.message;
}

/**
 * One line for each CSI node plugin whose new pods are turned down, as by an admission policy or a quota. Its rollout
 * has already deleted old pods, perhaps on nodes that the change is not about, so the line names the nodes without one.
 */
export async function deniedPlugins(
  api: KubeApi,
  namespace: string,
  workloads: readonly OdfWorkload[],
): Promise<string[]> {
  const short = workloads.filter((workload) => driverServedBy(workload) && isShortOfPods(workload));
  if (short.length === 0) return [];
  const listing = api.list<Event>(within(namespace, EVENTS), { fieldSelector: "reason=FailedCreate" });
  const events = (await unlessForbidden(listing)) ?? [];
  const denied = short.filter((plugin) => latestMessage(events, plugin) !== undefined);
  if (denied.length === 0) return [];

  const [nodes, pods] = await Promise.all([
    api.list<Node>(NODES),
    api.list<Pod>(within(namespace, PODS), { keep: isAlive }),
  ]);
  return denied.flatMap((plugin) => {
    const own = pods.filter(({ metadata }) => selects(plugin.spec.selector, metadata.labels));
    const served = new Set(own.map(({ spec }) => spec.nodeName));
    const lacking = nodes.filter((node) => !served.has(nameOf(node)) && fits(plugin.spec.template.spec, node));
    if (lacking.length === 0) return [];
    const cause = `FailedCreate: ${latestMessage(events, plugin) ?? ""}`;
    return `${nameOf(plugin)}, which is now missing from ${listNames(lacking.map(nameOf))} (${cause})`;
  });
}
