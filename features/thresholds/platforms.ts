import type { Node } from "../../kube/objects.ts";

/** How thresholds get to a node. Where berth has no way, `instead` gives the platform's own. */
export type Route = { via: "hosts" | "openshift" | "aks" } | { via: "none"; platform: string; instead: string };

export const AGENT_POOL_LABEL = "kubernetes.azure.com/agentpool";

const hasLabel = (key: string) => (node: Node) => node.metadata.labels?.[key] !== undefined;
const versionHas = (mark: string) => (node: Node) => node.status?.nodeInfo?.kubeletVersion?.includes(mark) ?? false;
const systemIs = (name: RegExp) => (node: Node) => name.test(node.status?.nodeInfo?.osImage ?? "");

const ALL_FIVE = "List all five signals, because one alone switches the others off.";

function rancherWay(name: string): string {
  return (
    `Put evictionHard in a .conf file under /var/lib/rancher/${name}/agent/etc/kubelet.conf.d and restart ${name}. ` +
    "Older releases pass a flag that beats every file: use kubelet-arg eviction-hard there. " +
    "By default it has no memory or inode threshold at all."
  );
}

/** The first match counts. */
const OUT_OF_REACH: readonly [platform: string, matches: (node: Node) => boolean, instead: string][] = [
  [
    "Windows",
    (node) => node.status?.nodeInfo?.operatingSystem === "windows",
    "Keep the pool to kubernetes.io/os=linux.",
  ],
  [
    "Karpenter",
    hasLabel("karpenter.sh/nodepool"),
    `On AWS, set spec.kubelet.evictionHard in the EC2NodeClass, which replaces the nodes. ${ALL_FIVE} ` +
      "AKS node auto-provisioning has no such setting.",
  ],
  ["k3s", versionHas("+k3s"), rancherWay("k3s")],
  ["RKE2", versionHas("+rke2"), rancherWay("rke2")],
  ["k0s", versionHas("+k0s"), `Set evictionHard, not eviction-hard, in the values of a worker profile. ${ALL_FIVE}`],
  ["Talos", systemIs(/^Talos/), `Set machine.kubelet.extraConfig.evictionHard in the machine config. ${ALL_FIVE}`],
  ["Bottlerocket", systemIs(/^Bottlerocket/), `Set settings.kubernetes.eviction-hard in the user data. ${ALL_FIVE}`],
  [
    "GKE",
    hasLabel("cloud.google.com/gke-nodepool"),
    "GKE has no setting for hard thresholds. Set evictionSoft in the kubeletConfig of the node pool's system config.",
  ],
];

const HOSTED_OPENSHIFT: Route = {
  via: "none",
  platform: "hosted OpenShift",
  instead: `Put a KubeletConfig in a ConfigMap, and name that in spec.config of the NodePool. ${ALL_FIVE}`,
};

export function routeOf(node: Node, hasMachineConfigPools: boolean): Route {
  const [platform, , instead = ""] = OUT_OF_REACH.find(([, matches]) => matches(node)) ?? [];
  if (platform !== undefined) return { via: "none", platform, instead };
  if (hasMachineConfigPools) return { via: "openshift" };
  if (hasLabel(AGENT_POOL_LABEL)(node)) return { via: "aks" };
  const isOpenShift = hasLabel("node.openshift.io/os_id")(node) || systemIs(/^Red Hat Enterprise Linux CoreOS/)(node);
  return isOpenShift ? HOSTED_OPENSHIFT : { via: "hosts" };
}
