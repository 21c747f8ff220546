import type { Slot } from "../../base/slot.ts";
import { count } from "../../base/text.ts";
import { LEDGER_ANNOTATION } from "../overlay/ledger.ts";
import { type Catalog, type CodeOf, makersOf } from "../report/finding.ts";
import { slotText } from "../report/groups.ts";
import type { Shortage } from "../scheduling/index.ts";
import { type Cause, cureFor, elsewhereText, type Rule, shortageText, whyText } from "./causes.ts";

export interface Plugin {
  driver: string;
  /** With its kind. */
  workload: string;
  isInferred: boolean;
}

export interface Arrival {
  service: string;
  pool: string;
}

const SERVICES = { level: "refusal", topic: "services" } as const;
const STRANDING = { level: "refusal", topic: "stranding", consent: "stranding" } as const;
const EVICTIONS = { level: "refusal", topic: "evictions", consent: "evictions" } as const;
const BUDGETS = { level: "warning", topic: "budgets" } as const;
const REVERTED = { level: "warning", topic: "reverted" } as const;

const RUNNING_PODS = "These pods could not be scheduled on any node after a restart. On their own node";
const NEW_TEMPLATE =
  "These workloads have a new pod template, and its pods could not be scheduled on any node. On the node that suits them today";

const MOST_NODES_NAMED = 5;

function nodesText(nodes: readonly string[]): string {
  const rest = nodes.length - MOST_NODES_NAMED;
  return nodes.slice(0, MOST_NODES_NAMED).join(", ") + (rest > 0 ? ` and ${count(rest, "other node")}` : "");
}

export const GUARD_FINDINGS = {
  serviceHasNoPlace: {
    ...SERVICES,
    words: ({ service, pool, causes, shortages }: Arrival & { causes: Cause[]; shortages: Shortage[] }) => ({
      message: [
        `Not all replicas of these workloads of ${service} could be scheduled in pool ${pool}`,
        ...(causes.length > 0 ? [`On its nodes ${causes.map((cause) => whyText(cause, "they")).join(", or ")}`] : []),
        ...shortages.map(shortageText),
      ].join(". "),
      cure: `Add suitable nodes to the pool, change what the pods require, or remove ${service} from the pool's runs.`,
    }),
  },
  serviceLacksPlugin: {
    ...SERVICES,
    words: ({ service, pool, driver }: Arrival & { driver: string }) => ({
      message: `The volumes of ${service} would not mount on these nodes of pool ${pool}, which will have no CSI plugin of ${driver}`,
      cure: `Add keep: [storage] to the pool so that the plugin runs there, or remove ${service} from the pool's runs.`,
    }),
  },
  volumesLosePlugin: {
    ...STRANDING,
    words: ({ driver, workload, isInferred, ...cause }: Cause & Plugin) => ({
      message: `The CSI plugin of ${driver} could no longer run on some nodes, because ${whyText(cause, "it")}, and these pods use its volumes`,
      cure:
        (isInferred ? `No workload names this driver, and ${workload} may be its plugin. ` : "") +
        cureFor(cause, workload, "Move the pods first"),
    }),
  },
  workloadsUnschedulable: {
    ...STRANDING,
    words: ({ elsewhere, hasNewTemplate, ...cause }: Cause & { elsewhere: Rule[]; hasNewTemplate?: boolean }) => ({
      message: `${hasNewTemplate ? NEW_TEMPLATE : RUNNING_PODS} ${whyText(cause, "they")}, and ${elsewhereText(elsewhere)}`,
      cure: cureFor(cause, "their workloads", "Leave at least one node that they can run on"),
    }),
  },
  volumesMountNowhere: {
    ...STRANDING,
    words: ({ driver }: { driver: string }) => ({
      message: `After a restart, these pods could be scheduled only on nodes that have no CSI plugin of ${driver}, whose volumes they use`,
      cure: "Let the plugin run on a node where these pods can be scheduled, or let the pods run on a node that has the plugin.",
    }),
  },
  volumesLoseNodes: {
    ...STRANDING,
    words: ({ keys }: { keys: string[] }) => ({
      message: `With the change of label ${keys.join(" and ")}, no node would match the node affinity of these bound volumes`,
      cure: "Leave that label as it is on one of their nodes, or move the data first.",
    }),
  },
  topologyLabelChanges: {
    ...STRANDING,
    words: ({ driver, key }: { driver: string; key: string }) => ({
      message: `CSI driver ${driver} uses the label ${key} as a topology key, so its volumes and its plugin depend on the value. The label would change on these nodes`,
      cure: "Leave that label as it is, or drain these nodes and have the plugin register again.",
    }),
  },
  volumesBehindTaints: {
    level: "warning",
    topic: "stranding",
    words: () => ({
      message:
        "Only tainted nodes will be able to reach these bound volumes. No pod uses them now, and berth finds no Deployment or StatefulSet that does",
      cure: "If a CronJob or an operator starts pods that use them, add the tolerations to those pods, or they will stay Pending.",
    }),
  },
  volumesMayNotMount: {
    level: "warning",
    topic: "stranding",
    words: ({ driver, nodes }: { driver: string; nodes: string[] }) => ({
      message: `There will be no CSI plugin of ${driver} on ${nodesText(nodes)}, where the scheduler may put these pods that use its volumes`,
      cure: "Let the plugin run there, or keep the pods away with a node selector or a taint.",
    }),
  },
  tooLittleRoom: {
    level: "warning",
    topic: "room",
    words: ({ shortages }: { shortages: Shortage[] }) => ({
      message: `At their next restart these pods would stay Pending, because no suitable node has room. ${shortages.map(shortageText).join("; ")}`,
      cure: "Add a node that they can run on, or lower their requests.",
    }),
  },
  failureDomainChanges: {
    level: "warning",
    topic: "topology",
    words: ({ addOn, key }: { addOn: string; key: string }) => ({
      message: `${addOn} builds its failure domains from the label ${key}, which would change on the nodes of these daemons`,
      cure: "Its data may then move, or no longer be spread as it assumes. Leave the label as it is, or check its topology before and after.",
    }),
  },
  taintOutlivesToleration: {
    level: "warning",
    topic: "coverage",
    words: ({ addOn, taint, key }: { addOn: string; taint: string; key: string }) => ({
      message: `The taint ${taint} stays, but its toleration is removed. ${addOn}'s CSI plugins will stop, and its volumes will not mount, on these nodes`,
      cure: `To remove the taint too, put these nodes in a pool with remove: { taints: [${key}] }. To keep the plugins, list the taint under the pool's tolerate.`,
    }),
  },
  taintEvicts: {
    ...EVICTIONS,
    words: ({ taint }: { taint: string }) => ({
      message: `The taint ${taint} evicts these running pods`,
      cure: "Move them first, add the toleration to them, or use NoSchedule.",
    }),
  },
  taintEndsPods: {
    ...EVICTIONS,
    words: ({ taint }: { taint: string }) => ({
      message: `The taint ${taint} evicts these running pods, which have no controller to recreate them`,
      cure: "Start them elsewhere first, add the toleration to them, or use NoSchedule.",
    }),
  },
  podsWillMove: {
    level: "note",
    topic: "moves",
    words: () => ({ message: "These pods keep running, and will move to another node at their next restart" }),
  },
  podsWillNotReturn: {
    level: "note",
    topic: "moves",
    words: () => ({
      message:
        "These pods keep running, but could no longer be scheduled on their node, and have no controller to recreate them",
    }),
  },
  daemonSetExcluded: {
    level: "warning",
    topic: "daemonsets",
    words: ({ daemonSet, driver, ...cause }: Cause & { daemonSet: string; driver?: string }) => ({
      message: `Because ${whyText(cause, "it")}, DaemonSet ${daemonSet}${driver ? `, the CSI plugin of ${driver},` : ""} will no longer be scheduled on`,
      cure: cureFor(cause, "the DaemonSet", `Add keepOff: [${daemonSet}] to the pool if it should stay off`),
    }),
  },
  budgetOverridden: {
    ...BUDGETS,
    words: ({ budget, allowed, evicted }: { budget: string; allowed: number; evicted: number }) => ({
      message: `PodDisruptionBudget ${budget} allows ${count(allowed, "disruption")}. A NoExecute taint ignores the budget, and evicts ${count(evicted, "Ready pod")} at once`,
      cure: "Use NoSchedule and then berth vacate, which respects the budget.",
    }),
  },
  budgetBlocksDrain: {
    ...BUDGETS,
    words: ({ budget, healthy, needed }: { budget: string; healthy: number; needed: number }) => ({
      message: `PodDisruptionBudget ${budget} allows no disruption, with ${count(healthy, "healthy pod")} and ${needed} needed. The drain before the reboot would hang on`,
      cure: "Add a replica, or loosen the budget until the nodes have rebooted.",
    }),
  },
  budgetsOverlap: {
    ...BUDGETS,
    words: ({ budgets }: { budgets: string[] }) => ({
      message: `Kubernetes cannot evict a pod that matches several PodDisruptionBudgets, here ${budgets.join(" and ")}. The drain before the reboot would hang on`,
      cure: "Change the budgets so that only one matches these pods.",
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
      message: `With the new labels, these nodes leave MachineConfigPool ${from} and match either no MachineConfigPool or two`,
      cure: "They will get no more updates until they match exactly one.",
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
      message: `The Machines of these nodes set ${slotText(slot)}, and will revert berth's change`,
      cure: "Change it in the MachineSet and its Machines instead.",
    }),
  },
  agentPoolReverts: {
    ...REVERTED,
    words: ({ agentPool, slot }: { agentPool: string; slot: Slot }) => ({
      message: `If agent pool ${agentPool} sets ${slotText(slot)}, AKS will revert berth's change on these nodes`,
      cure: "In that case change it with az aks nodepool update instead.",
    }),
  },
} as const satisfies Catalog;

export type GuardCode = CodeOf<typeof GUARD_FINDINGS>;

export const { about } = makersOf(GUARD_FINDINGS);
