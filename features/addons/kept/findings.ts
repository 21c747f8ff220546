import { count } from "../../../base/text.ts";
import type { OverlayCode } from "../../../core/overlay/findings.ts";
import { type Catalog, type CodeOf, makersOf } from "../../../core/report/finding.ts";
import type { CephCode } from "../odf/index.ts";

export interface ObjectName {
  apiVersion?: string;
  kind: string;
  namespace?: string;
  name: string;
}

const REFUSAL = { level: "refusal", topic: "addons" } as const;
const WARNING = { level: "warning", topic: "addons" } as const;

/** In YAML's flow style, so that it can be pasted from one line. Capitals are for the reader to fill in. */
function addOnYaml(daemonSet: string, object: ObjectName | undefined): string {
  const { apiVersion = "GROUP/VERSION", kind = "KIND", namespace = "NAMESPACE", name = "NAME" } = object ?? {};
  const fields = `apiVersion: ${apiVersion}, kind: ${kind}, namespace: ${namespace}, name: ${JSON.stringify(name)}`;
  const addOn = daemonSet.replace(/.*\//, "");
  return `berth:addons: { ${addOn}: { daemonSets: [${daemonSet}], object: { ${fields} }, path: spec.FIELD.tolerations } }`;
}

export const KEPT_FINDINGS = {
  addOnNotFound: {
    ...WARNING,
    words: ({ word, pool }: { word: string; pool: string }) => ({
      message: `Pool ${pool} keeps ${word}, but no DaemonSet in the cluster matches that name.`,
      cure: "Run pulumi up again once it is installed, or remove it from keep.",
    }),
  },
  operatorUnknown: {
    ...REFUSAL,
    words: ({ daemonSet, object }: { daemonSet: string; object?: ObjectName }) => ({
      message: `DaemonSet ${daemonSet} needs a toleration, but it belongs to ${object ? `${object.kind} ${object.name}` : "an operator"}, and berth does not know which field the operator reads tolerations from. The operator would revert a change to the DaemonSet itself.`,
      cure: `Add this to the stack file. Set path to that field, and omit namespace if the object has none: ${addOnYaml(daemonSet, object)}. If the pool does not need the DaemonSet, list it under keepOff instead.`,
    }),
  },
  canaryCannotBeKept: {
    ...WARNING,
    words: ({ daemonSet }: { daemonSet: string }) => ({
      message: `berth cannot keep ${daemonSet}, because OpenShift has no setting for its tolerations. The canary's checks continue on the other nodes.`,
      cure: "List it under keepOff, or use a taint with the key node-role.kubernetes.io/infra, which it tolerates.",
    }),
  },
  addOnObjectMissing: {
    ...REFUSAL,
    words: ({ addOn, apiVersion = "", kind, namespace, name }: ObjectName & { addOn: string }) => ({
      message: `berth:addons.${addOn}.object: the cluster has no ${kind} ${name} of ${apiVersion} ${namespace ? `in ${namespace}` : "at cluster scope"}.`,
      cure: "Fix the object's name, namespace, kind or apiVersion. berth never creates an add-on's own resource.",
    }),
  },
  addOnUnmanaged: {
    ...REFUSAL,
    words: ({ addOn }: { addOn: string }) => ({
      message: `The operator of ${addOn} would ignore a new toleration, because spec.managementState is Unmanaged in`,
      cure: `Set it to Managed, or remove ${addOn} from keep.`,
    }),
  },
  osdsIgnorePlacement: {
    ...REFUSAL,
    words: ({ cluster, taint }: { cluster: string; taint: string }) => ({
      message: `CephCluster ${cluster} sets onlyApplyOSDPlacement, so its OSDs on PersistentVolumeClaims take tolerations only from their device set, which berth does not change. These OSDs do not tolerate ${taint}`,
      cure: "Add the toleration to placement.tolerations of their device set in spec.storage.storageClassDeviceSets, and to preparePlacement if it has one. Run pulumi up again once Rook has restarted them.",
    }),
  },
  disksAtRisk: {
    ...REFUSAL,
    words: ({ addOn }: { addOn: string }) => ({
      message: `With its new toleration, ${addOn} could take the blank disks of these nodes, which a taint has protected so far`,
      cure: `To let it use those disks, put the nodes in a pool with keep: [${addOn}]. Otherwise exclude them in its own node selector, or add keepOff: [${addOn}] next to keep: [storage].`,
    }),
  },
  disksOpened: {
    ...WARNING,
    words: ({ addOn }: { addOn: string }) => ({
      message: `From now on, ${addOn} can take the blank disks of these nodes`,
    }),
  },
  gpuDriverUpgrades: {
    level: "refusal",
    topic: "evictions",
    consent: "evictions",
    words: () => ({
      message:
        "NVIDIA's operator treats a change of tolerations as an upgrade of its driver. It will cordon each GPU node in turn and evict the pods that use a GPU, in order to restart these DaemonSets",
      cure: "To choose when the driver restarts, set spec.driver.upgradePolicy.autoUpgrade to false in the ClusterPolicy, or spec.upgradePolicy.autoUpgrade in an NVIDIADriver that has that field.",
    }),
  },
  longhornWaitsForVolumes: {
    ...WARNING,
    words: ({ attached }: { attached: number }) => ({
      message: `Longhorn applies a change of its tolerations only while no volume is attached, and it has ${count(attached, "attached volume")}. berth sets no new taint until Longhorn has applied the change.`,
      cure: "Stop all workloads that use Longhorn's volumes while pulumi up runs.",
    }),
  },
  longhornSettingDiffers: {
    ...REFUSAL,
    words: ({ tolerations }: { tolerations: string[] }) => ({
      message: `Longhorn's Setting taint-toleration has ${tolerations.join(" and ")}, and the ConfigMap longhorn-default-setting does not. With this change Longhorn would overwrite the Setting with the ConfigMap's value.`,
      cure: "First add what is missing to taint-toleration in the ConfigMap, or in the Helm values that it comes from.",
    }),
  },
  taintBlocksAddOn: {
    level: "warning",
    topic: "coverage",
    words: ({ addOn, taint, pool }: { addOn: string; taint: string; pool: string }) => ({
      message: `The taint ${taint} keeps ${addOn} off these nodes of pool ${pool}`,
      cure: `Add to berth:pools.${pool}: tolerate: ["${taint}"]`,
    }),
  },
  defaultTolerationLost: {
    level: "warning",
    topic: "daemonsets",
    words: ({ addOn, daemonSet }: { addOn: string; daemonSet: string }) => ({
      message: `Any toleration in the settings of ${addOn} replaces the default ones of DaemonSet ${daemonSet}, so it will no longer be scheduled on these tainted nodes`,
      cure: `If it is needed there, put the nodes in a pool with keep: [${addOn}], and list their taints under tolerate.`,
    }),
  },
  addOnRestarts: {
    level: "note",
    topic: "restarts",
    words: ({ addOn }: { addOn: string }) => ({ message: `These workloads of ${addOn} will restart` }),
  },
  addOnsNotWaitedFor: {
    level: "warning",
    topic: "down",
    words: () => ({ message: "These nodes are not Ready, so berth did not wait for their add-ons" }),
  },
  undoNotTaken: {
    ...WARNING,
    words: () => ({
      message:
        "berth has removed a toleration from an operator's settings, but the operator has not yet removed it from these workloads",
      cure: "Check that it is gone before the next pulumi up, or berth will treat it as one of the operator's defaults. For Rook and Trident, restart the operator.",
    }),
  },
} as const satisfies Catalog;

export type KeptCode = CodeOf<typeof KEPT_FINDINGS> | CephCode | OverlayCode;

export const { about, finding } = makersOf(KEPT_FINDINGS);
