import { valueAt } from "../../../base/json.ts";
import { slotOf } from "../../../base/slot.ts";
import { workloadSubject } from "../../../core/report/subject.ts";
import { collection } from "../../../kube/collections.ts";
import { ownerOfKind, type Toleration, type Workload } from "../../../kube/objects.ts";
import { keepsOldPods } from "../../../kube/workloads.ts";
import { restating } from "../entries.ts";
import { about } from "./findings.ts";
import { LONGHORN } from "./longhorn.ts";
import { ROOK } from "./rook.ts";
import { ROOK_CEPH } from "./rook-ceph.ts";
import type { Keepable, Route } from "./route.ts";
import { fromRows, labelled, type Row } from "./rows.ts";

// Where each add-on's owner reads its tolerations. docs/add-ons.md has the same table in words.

const always = (): boolean => true;

const LOGGING_DEFAULTS = ["node-role.kubernetes.io/master", "node.kubernetes.io/disk-pressure"].map(
  (key): Toleration => ({ key, operator: "Exists", effect: "NoSchedule" }),
);

function localStorage(version: string, kind: string, resource: string, takesDisks: boolean): Row {
  const owner = collection(`local.storage.openshift.io/${version}`, kind, resource);
  return { owner, list: "spec.tolerations", takesDisks };
}

const isVirtHandler = labelled("app.kubernetes.io/managed-by", "virt-operator");
const isNetworkAddOn = (daemonSet: Workload): boolean => ownerOfKind(daemonSet, "NetworkAddonsConfig") !== undefined;

/** Any placement takes the place of the network add-ons' default one, which also keeps them to Linux. */
function hyperConverged(version: string, placement: string): Row {
  return {
    owner: collection(`hco.kubevirt.io/${version}`, "HyperConverged", "hyperconvergeds"),
    list: `${placement}.tolerations`,
    has: (daemonSet) => isVirtHandler(daemonSet) || isNetworkAddOn(daemonSet),
    replacesDefaults: isNetworkAddOn,
    more({ object, list }) {
      const block = list.slice(0, -1);
      const linux = { [slotOf([...block, "nodeSelector", "kubernetes.io/os"])]: "linux" };
      return { scaffolding: restating(object, block, linux) };
    },
  };
}

/** With `autoUpgrade`, NVIDIA's operator takes any change to the driver's template for an upgrade of the driver. */
function driverUpgrade(isAutomatic: (route: Route) => boolean): Row["more"] {
  return (route) => {
    const drivers = isAutomatic(route) ? route.workloads.filter(keepsOldPods) : [];
    return { deletesPods: drivers.length > 0, hazards: about(drivers.map(workloadSubject), "gpuDriverUpgrades") };
  };
}

/** In the order in which berth writes to them. */
export const KNOWN_ADD_ONS: readonly Keepable[] = [
  ROOK_CEPH,
  ROOK,
  LONGHORN,
  fromRows(
    "trident",
    [
      {
        owner: collection("trident.netapp.io/v1", "TridentOrchestrator", "tridentorchestrators"),
        list: "spec.nodePluginTolerations",
        replacesDefaults: always,
        outlivesDeletion: true,
      },
    ],
    labelled("app", "node.csi.trident.netapp.io"),
  ),
  fromRows(
    "hpe-csi",
    [{ owner: collection("storage.hpe.com/v1", "HPECSIDriver", "hpecsidrivers"), list: "spec.node.tolerations" }],
    ({ metadata }) => metadata.name === "hpe-csi-node",
  ),
  fromRows("lvms", [
    {
      owner: collection("lvm.topolvm.io/v1alpha1", "LVMCluster", "lvmclusters"),
      list: "spec.tolerations",
      heedsPreferences: true,
      takesDisks: true,
    },
  ]),
  fromRows("local-storage", [
    localStorage("v1alpha1", "LocalVolumeSet", "localvolumesets", true),
    localStorage("v1", "LocalVolume", "localvolumes", true),
    localStorage("v1alpha1", "LocalVolumeDiscovery", "localvolumediscoveries", false),
  ]),
  fromRows("dns", [
    {
      owner: collection("operator.openshift.io/v1", "DNS", "dnses"),
      list: "spec.nodePlacement.tolerations",
      // The same resource owns node-resolver, which tolerates everything.
      has: (daemonSet) => ownerOfKind(daemonSet, "DNS") !== undefined && daemonSet.metadata.name.startsWith("dns-"),
      replacesDefaults: always,
    },
  ]),
  fromRows("logging", [
    {
      owner: collection("observability.openshift.io/v1", "ClusterLogForwarder", "clusterlogforwarders"),
      list: "spec.collector.tolerations",
    },
    {
      owner: collection("logging.openshift.io/v1alpha1", "LogFileMetricExporter", "logfilemetricexporters"),
      list: "spec.tolerations",
      keyedDefaults: LOGGING_DEFAULTS,
    },
  ]),
  fromRows("virtualization", [
    // The older version comes first while it is served, so that an upgrade does not move berth's entries.
    hyperConverged("v1beta1", "spec.workloads.nodePlacement"),
    hyperConverged("v1", "spec.deployment.nodePlacements.workload"),
    {
      owner: collection("kubevirt.io/v1", "KubeVirt", "kubevirts"),
      list: "spec.workloads.nodePlacement.tolerations",
      has: isVirtHandler,
    },
  ]),
  fromRows("gpu-operator", [
    {
      owner: collection("nvidia.com/v1", "ClusterPolicy", "clusterpolicies"),
      list: "spec.daemonsets.tolerations",
      replacesDefaults: always,
      more: driverUpgrade(({ object }) => valueAt(object, ["spec", "driver", "upgradePolicy", "autoUpgrade"]) === true),
    },
    {
      owner: collection("nvidia.com/v1alpha1", "NVIDIADriver", "nvidiadrivers"),
      list: "spec.tolerations",
      // Later releases give it a policy of its own, which is on by default.
      more: driverUpgrade(({ object }) => valueAt(object, ["spec", "upgradePolicy", "autoUpgrade"]) !== false),
    },
  ]),
  fromRows(
    "nfd",
    [
      {
        owner: collection("nfd.openshift.io/v1", "NodeFeatureDiscovery", "nodefeaturediscoveries"),
        list: "spec.operand.workerTolerations",
        has: (daemonSet) =>
          !!ownerOfKind(daemonSet, "NodeFeatureDiscovery") && daemonSet.metadata.name === "nfd-worker",
      },
    ],
    labelled("app.kubernetes.io/name", "node-feature-discovery"),
  ),
  fromRows(
    "metallb",
    [{ owner: collection("metallb.io/v1beta1", "MetalLB", "metallbs"), list: "spec.speakerTolerations" }],
    (daemonSet) => ["app", "app.kubernetes.io/name"].some((key) => labelled(key, "metallb")(daemonSet)),
  ),
];
