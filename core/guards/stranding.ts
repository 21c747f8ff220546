import { type Node, type Pod, type PodSpec } from "../../kube/objects.ts";
import { podName } from "../../kube/pods.ts";
import { blockingTaints, fits } from "../../kube/scheduling.ts";
import { selects } from "../../kube/selectors.ts";
import { taintText } from "../../kube/taints.ts";
import { about, type Finding, gather } from "../report/report.ts";
import { driverServedBy } from "../../features/addons/odf/workloads.ts";
import { driversUsedBy, nextTemplate, type ImpactInput } from "./impact-input.ts";

export const STRANDING = { level: "refusal", topic: "stranding", consent: "stranding" } as const;

/** What keeps a pod off a node, and how a pool gives it the toleration. */
export function obstacle(spec: PodSpec, node: Node, use: "mount" | "host"): { why: string; cure: string } {
  const taints = blockingTaints(spec, node).map(taintText).join(" and ");
  const orMove = use === "mount" ? ", or move the pods first" : "";
  if (!taints)
    return {
      why: "the node's labels would no longer admit it",
      cure: `Leave those labels as they are${orMove}.`,
    };
  return {
    why: `it would not tolerate ${taints}`,
    cure: `Have that taint under taints or tolerate of a pool with odf: ${use}${orMove}.`,
  };
}

/** Running pods whose volumes could no longer be mounted or unmounted. */
export function findLostPlugins(input: ImpactInput): Finding[] {
  const podsByNode = Map.groupBy(input.pods, ({ spec }) => spec.nodeName ?? "");
  const findings = (input.odf?.workloads ?? []).flatMap((plugin) => {
    const driver = driverServedBy(plugin);
    if (driver === undefined) return [];
    const [now, next] = [plugin.spec.template.spec, nextTemplate(plugin, input.odf)];
    const isPluginPod = ({ metadata }: Pod): boolean =>
      metadata.namespace === plugin.metadata.namespace && selects(plugin.spec.selector, metadata.labels);

    return [...podsByNode].flatMap(([name, pods]) => {
      const node = input.nodes.get(name);
      if (!node || fits(next, node.after)) return [];
      // A plugin from before a NoSchedule taint keeps running, until a rollout takes it away for good.
      if (!fits(now, node.before) && !(next !== now && pods.some(isPluginPod))) return [];
      const { why, cure } = obstacle(next, node.after, "mount");
      const users = pods
        .filter((pod) => driversUsedBy(pod, input).includes(driver))
        .map((pod) => `${podName(pod)} on ${name}`);
      return about(users, {
        ...STRANDING,
        message: `The CSI plugin of ${driver} would leave, because ${why}, and these pods use its volumes`,
        cure,
      });
    });
  });
  return gather(findings);
}
