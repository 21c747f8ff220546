import { nameOf, type Node, type Pod, type PodSpec } from "../../kube/objects.ts";
import { controllerKind, podName } from "../../kube/pods.ts";
import { blockingTaints, fits, keepsApart, matchesNode } from "../../kube/scheduling.ts";
import { selects } from "../../kube/selectors.ts";
import { taintText } from "../../kube/taints.ts";
import { about, type Finding, gather } from "../report.ts";
import { driverServedBy, followsCeph } from "../tolerations/workloads.ts";
import { driversUsedBy, nextSpec, nextTemplate, type Scene, volumesOf } from "./scene.ts";

const REFUSAL = { level: "refusal", topic: "stranding", consent: "stranding" } as const;

/** What keeps a pod off a node, and how a pool gives it the toleration. */
function obstacle(spec: PodSpec, node: Node, use: "mount" | "host"): { why: string; cure: string } {
  const taints = blockingTaints(spec, node).map(taintText).join(" and ");
  if (!taints)
    return {
      why: "the node's labels would no longer admit it",
      cure: "Leave those labels as they are, or move the pods first.",
    };
  return {
    why: `it would not tolerate ${taints}`,
    cure: `Have that taint under taints or tolerate of a pool with odf: ${use}, or move the pods first.`,
  };
}

/** Running pods whose volumes could no longer be mounted or unmounted. */
export function findLostPlugins(scene: Scene): Finding[] {
  const podsByNode = Map.groupBy(scene.pods, ({ spec }) => spec.nodeName ?? "");
  const findings = (scene.odf?.workloads ?? []).flatMap((plugin) => {
    const driver = driverServedBy(plugin);
    if (driver === undefined) return [];
    const [now, next] = [plugin.spec.template.spec, nextTemplate(plugin, scene.odf)];
    const isPluginPod = ({ metadata }: Pod): boolean =>
      metadata.namespace === plugin.metadata.namespace && selects(plugin.spec.selector, metadata.labels);

    return [...podsByNode].flatMap(([name, pods]) => {
      const node = scene.nodes.get(name);
      if (!node || fits(next, node.after)) return [];
      // A plugin from before a NoSchedule taint keeps running, until a rollout takes it away for good.
      if (!fits(now, node.before) && !(next !== now && pods.some(isPluginPod))) return [];
      const { why, cure } = obstacle(next, node.after, "mount");
      const users = pods
        .filter((pod) => driversUsedBy(pod, scene).includes(driver))
        .map((pod) => `${podName(pod)} on ${name}`);
      return about(users, {
        ...REFUSAL,
        message: `The CSI plugin of ${driver} would leave, because ${why}, and these pods use its volumes`,
        cure,
      });
    });
  });
  return gather(findings);
}

/** ODF's own pods that can be scheduled today, and afterwards nowhere. */
export function findHomeless(scene: Scene): { pods: Set<string>; findings: Finding[] } {
  const residents = scene.odfPods.filter((pod) => controllerKind(pod) !== "DaemonSet");

  function canStart(pod: Pod, spec: PodSpec, when: "before" | "after"): boolean {
    const nodes = [...scene.nodes.values()].map((change) => change[when]);
    const peers = residents.flatMap((peer) => {
      const node = scene.nodes.get(peer.spec.nodeName ?? "")?.[when];
      return node && peer !== pod ? [{ labels: peer.metadata.labels, node }] : [];
    });
    const pins = volumesOf(pod, scene).map((volume) => volume.spec.nodeAffinity?.required);
    const isApart = keepsApart(spec, peers, nodes);
    return nodes.some((node) => fits(spec, node) && pins.every((pin) => matchesNode(pin, node)) && isApart(node));
  }

  const pods = new Set<string>();
  const findings = residents.flatMap((pod) => {
    const [home, next] = [scene.nodes.get(pod.spec.nodeName ?? ""), nextSpec(pod, scene.odf)];
    if (!home || followsCeph(pod) || controllerKind(pod) === "Job") return [];
    const pins = volumesOf(pod, scene).map((volume) => volume.spec.nodeAffinity?.required);
    if (fits(next, home.after) && pins.every((pin) => matchesNode(pin, home.after))) return [];
    // A pod that is stuck already is this change's concern only if the change restarts it.
    if (canStart(pod, next, "after") || (next === pod.spec && !canStart(pod, pod.spec, "before"))) return [];

    pods.add(podName(pod));
    const { why, cure } = obstacle(next, home.after, "host");
    const message = `These ODF pods could not start again anywhere; on the node where each runs, ${why}`;
    return about([`${nameOf(pod)} on ${nameOf(home.after)}`], { ...REFUSAL, message, cure });
  });
  return { pods, findings: gather(findings) };
}
