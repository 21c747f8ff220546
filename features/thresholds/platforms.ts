import type { Node } from "../../kube/objects.ts";
import { AKS_POOL_LABEL, GKE_POOL_LABEL, KARPENTER_POOL_LABEL } from "../../kube/well-known.ts";

/** A platform where berth has no way to set thresholds. */
export type Platform = keyof typeof OWN_WAYS;

/** How thresholds get to a node. */
type Route = { via: "hosts" | "openshift" | "aks" } | { via: "none"; platform: Platform };

const hasLabel = (key: string) => (node: Node) => node.metadata.labels?.[key] !== undefined;
const versionHas = (mark: string) => (node: Node) => node.status?.nodeInfo?.kubeletVersion?.includes(mark) ?? false;
const systemIs = (name: RegExp) => (node: Node) => name.test(node.status?.nodeInfo?.osImage ?? "");

const ALL_FIVE = "List all five eviction signals, because setting one disables the defaults of the others.";

function rancherWay(name: string): string {
  return (
    `Set evictionHard in a .conf file under /var/lib/rancher/${name}/agent/etc/kubelet.conf.d and restart ${name}. ` +
    "Older releases pass a flag that overrides every file, so use kubelet-arg eviction-hard there. " +
    `By default, ${name} has no memory or inode threshold.`
  );
}

const OWN_WAYS = {
  Windows: "Add kubernetes.io/os=linux to the pool's selector.",
  Karpenter:
    `On AWS, set spec.kubelet.evictionHard in the EC2NodeClass, which replaces the nodes. ${ALL_FIVE} ` +
    "AKS node auto-provisioning has no such setting.",
  k3s: rancherWay("k3s"),
  RKE2: rancherWay("rke2"),
  k0s: `Set evictionHard, not eviction-hard, in the values of a worker profile. ${ALL_FIVE}`,
  Talos: `Set machine.kubelet.extraConfig.evictionHard in the machine config. ${ALL_FIVE}`,
  Bottlerocket: `Set settings.kubernetes.eviction-hard in the user data. ${ALL_FIVE}`,
  GKE: "GKE has no setting for hard thresholds. Set evictionSoft in the kubeletConfig of the node pool's system config.",
  "hosted OpenShift": `Put a KubeletConfig in a ConfigMap, and name that in spec.config of the NodePool. ${ALL_FIVE}`,
};

/** The first match counts. */
const UNSUPPORTED: readonly [Platform, matches: (node: Node) => boolean][] = [
  ["Windows", (node) => node.status?.nodeInfo?.operatingSystem === "windows"],
  ["Karpenter", hasLabel(KARPENTER_POOL_LABEL)],
  ["k3s", versionHas("+k3s")],
  ["RKE2", versionHas("+rke2")],
  ["k0s", versionHas("+k0s")],
  ["Talos", systemIs(/^Talos/)],
  ["Bottlerocket", systemIs(/^Bottlerocket/)],
  ["GKE", hasLabel(GKE_POOL_LABEL)],
];

/** How thresholds are set on a platform without berth. */
export function ownWayOf(platform: Platform): string {
  return OWN_WAYS[platform];
}

export function routeOf(node: Node, hasMachineConfigPools: boolean): Route {
  const [platform] = UNSUPPORTED.find(([, matches]) => matches(node)) ?? [];
  if (platform !== undefined) return { via: "none", platform };
  if (hasMachineConfigPools) return { via: "openshift" };
  if (hasLabel(AKS_POOL_LABEL)(node)) return { via: "aks" };
  const isOpenShift = hasLabel("node.openshift.io/os_id")(node) || systemIs(/^Red Hat Enterprise Linux CoreOS/)(node);
  return isOpenShift ? { via: "none", platform: "hosted OpenShift" } : { via: "hosts" };
}
