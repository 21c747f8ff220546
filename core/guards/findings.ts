import type { Slot } from "../../base/slot.ts";
import { LEDGER_ANNOTATION } from "../overlay/ledger.ts";
import { type Catalog, type CodeOf, makersOf } from "../report/finding.ts";
import { slotText } from "../report/groups.ts";

/** What keeps a pod of an add-on off a node: these taints or, with none, the node's labels. */
export interface Obstacle {
  taints: string[];
  /** What a pool says to give the pod the toleration. */
  poolSetting: string;
}

function why({ taints }: Obstacle): string {
  return taints.length > 0
    ? `it would not tolerate ${taints.join(" and ")}`
    : "the node's labels would no longer admit it";
}

function cureFor({ taints, poolSetting }: Obstacle): string {
  return taints.length > 0
    ? `Have that taint under taints or tolerate of a pool with ${poolSetting}`
    : "Leave those labels as they are";
}

const STRANDING = { level: "refusal", topic: "stranding", consent: "stranding" } as const;
const REVERTED = { level: "warning", topic: "reverted" } as const;

export const GUARD_FINDINGS = {
  volumesLosePlugin: {
    ...STRANDING,
    words: (values: Obstacle & { driver: string }) => ({
      message: `The CSI plugin of ${values.driver} would leave, because ${why(values)}, and these pods use its volumes`,
      cure: `${cureFor(values)}, or move the pods first.`,
    }),
  },
  addOnUnschedulable: {
    ...STRANDING,
    words: (values: Obstacle & { addOn: string }) => ({
      message: `These ${values.addOn} pods could not start again anywhere; on the node where each belongs, ${why(values)}`,
      cure: `${cureFor(values)}.`,
    }),
  },
  taintOutlivesToleration: {
    level: "warning",
    topic: "coverage",
    words: ({ addOn, taint, key }: { addOn: string; taint: string; key: string }) => ({
      message: `The taint ${taint} stays and its toleration goes, so ${addOn}'s CSI plugins leave, and no volume of theirs mounts on`,
      cure: `To take the taint off too, give these nodes a pool with remove: { taints: [${key}] }. To keep the plugins, list it under tolerate.`,
    }),
  },
  taintEvicts: {
    level: "refusal",
    topic: "evictions",
    consent: "evictions",
    words: ({ taint }: { taint: string }) => ({
      message: `The taint ${taint} evicts these running pods`,
      cure: "Move them first, give them the toleration, or use NoSchedule.",
    }),
  },
  podsWillMove: {
    level: "note",
    topic: "moves",
    words: () => ({ message: "These pods keep running, and will need another node at their next restart" }),
  },
  daemonSetExcluded: {
    level: "warning",
    topic: "daemonsets",
    words: ({ namespace, name }: { namespace: string; name: string }) => ({
      message: `DaemonSet ${namespace}/${name} will no longer be scheduled on`,
      cure: "If it is needed there, give it the toleration or keep the label.",
    }),
  },
  labelsReboot: {
    level: "refusal",
    topic: "reboots",
    consent: "reboots",
    words: ({ from = "(none)", to }: { from?: string; to: string }) => ({
      message: `Labels move these nodes from MachineConfigPool ${from} to ${to}, which drains and reboots them`,
    }),
  },
  labelsLeaveUnmanaged: {
    level: "warning",
    topic: "unmanaged",
    words: ({ from = "" }: { from?: string }) => ({
      message: `Labels take these nodes out of MachineConfigPool ${from} and leave them in none, or in two`,
      cure: "They will get no more updates.",
    }),
  },
  gitOpsReverts: {
    ...REVERTED,
    words: ({ tool }: { tool: string }) => ({
      message: `${tool} manages these objects and may revert berth's changes`,
      cure: `Have ${tool} ignore those fields and the ${LEDGER_ANNOTATION} annotation.`,
    }),
  },
  machineReverts: {
    ...REVERTED,
    words: ({ slot }: { slot: Slot }) => ({
      message: `Their Machines set ${slotText(slot)}, and will put it back on`,
      cure: "Change it in the MachineSet and its Machines instead.",
    }),
  },
  agentPoolReverts: {
    ...REVERTED,
    words: ({ agentPool, slot }: { agentPool: string; slot: Slot }) => ({
      message: `If agent pool ${agentPool} sets ${slotText(slot)}, AKS will put it back on`,
      cure: "In that case change it with az aks nodepool update instead.",
    }),
  },
} as const satisfies Catalog;

export type GuardCode = CodeOf<typeof GUARD_FINDINGS>;

export const { about } = makersOf(GUARD_FINDINGS);
