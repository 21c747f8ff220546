import { nameOf, type Node, type Pod, type PodSpec } from "../../kube/objects.ts";
import { controllerKind, podName } from "../../kube/pods.ts";
import { fits, keepsApart, matchesNode } from "../../kube/scheduling.ts";
import { about, type Finding, gather } from "../report/report.ts";
import { followsCeph } from "../../features/addons/odf/workloads.ts";
import { nextSpec, type ImpactInput, volumesOf } from "./impact-input.ts";
import { obstacle, STRANDING } from "./stranding.ts";

/** A mon or an OSD that is scaled down for maintenance has no pod, and must be able to come back all the same. */
function restingDaemons({ odf }: ImpactInput): Pod[] {
  return (odf?.workloads ?? [])
    .filter(({ metadata, spec }) => spec.replicas === 0 && /^rook-ceph-(mon|osd)-/.test(metadata.name))
    .map(({ metadata, spec: { template } }) => ({
      metadata: { ...metadata, labels: template.metadata?.labels },
      spec: template.spec,
    }));
}

/** ODF's own pods that can be scheduled today, and afterwards nowhere. Those of a drained node count too. */
export function findUnschedulable(input: ImpactInput): { pods: Set<string>; findings: Finding[] } {
  const residents = [...input.odfPods, ...restingDaemons(input)].filter((pod) => controllerKind(pod) !== "DaemonSet");
  const changes = [...input.nodes.values()];
  const nodes = { before: changes.map(({ before }) => before), after: changes.map(({ after }) => after) };
  const moved = new Map<Pod, string>();

  function admits(pod: Pod, spec: PodSpec): (node: Node) => boolean {
    const pins = volumesOf(pod, input).map((volume) => volume.spec.nodeAffinity?.required);
    return (node) => fits(spec, node) && pins.every((pin) => matchesNode(pin, node));
  }

  function placeFor(pod: Pod, spec: PodSpec, when: "before" | "after"): Node | undefined {
    const peers = residents.flatMap((peer) => {
      const node = input.nodes.get((when === "after" ? moved.get(peer) : undefined) ?? peer.spec.nodeName ?? "")?.[
        when
      ];
      return node && peer !== pod ? [{ labels: peer.metadata.labels, node }] : [];
    });
    return nodes[when].filter(admits(pod, spec)).find(keepsApart(spec, peers, nodes[when]));
  }

  const pods = new Set<string>();
  const findings = residents.flatMap((pod) => {
    if (followsCeph(pod) || controllerKind(pod) === "Job") return [];
    const [home, next] = [input.nodes.get(pod.spec.nodeName ?? ""), nextSpec(pod, input.odf)];
    if (home && admits(pod, next)(home.after)) return [];

    // Each takes its new place in turn, so that two are not promised the one node that is left.
    const refuge = placeFor(pod, next, "after");
    if (refuge) {
      moved.set(pod, nameOf(refuge));
      return [];
    }
    // A pod that could not start anyway is this change's concern only if it runs, and the change restarts it.
    const former = placeFor(pod, pod.spec, "before");
    const lost = former && !home ? input.nodes.get(nameOf(former)) : home;
    if (!lost || (!former && next === pod.spec)) return [];

    pods.add(podName(pod));
    const { why, cure } = obstacle(next, lost.after, "host");
    const message = `These ODF pods could not start again anywhere; on the node where each belongs, ${why}`;
    return about([`${nameOf(pod)} on ${nameOf(lost.after)}`], { ...STRANDING, message, cure });
  });
  return { pods, findings: gather(findings) };
}
