import { listNames } from "../../../base/text.ts";
import { shortageText } from "../../../core/guards/causes.ts";
import { type Catalog, makersOf, type Words } from "../../../core/report/finding.ts";
import type { Shortage } from "../../../core/scheduling/index.ts";

const STAYS = { level: "warning", topic: "stays" } as const;

const because = (reason: string, cure: string): Words => ({ message: `Left in place, because ${reason}`, cure });

/** Why a pod is not evicted. */
export const VACATE_FINDINGS = {
  none: {
    ...STAYS,
    words: () => because("no controller would recreate them", "Recreate them on another node, and delete them here."),
  },
  static: {
    ...STAYS,
    words: () =>
      because("they are static pods, which no taint moves", "To stop one, remove its manifest from the host."),
  },
  daemon: {
    ...STAYS,
    words: () =>
      because(
        "they belong to a DaemonSet, and would not be recreated",
        "If they are needed here, add the toleration to the DaemonSet. If not, delete them.",
      ),
  },
  plugin: {
    ...STAYS,
    words: () =>
      because(
        "they run a kubelet plugin, such as a CSI node plugin, that other pods on the node may need",
        "If they are needed here, add the toleration to them. If not, delete them once no pod here uses their volumes.",
      ),
  },
  batch: {
    ...STAYS,
    words: () =>
      because("their work would be lost", "Let them finish. The next ones will be scheduled on other nodes."),
  },
  pinned: {
    ...STAYS,
    words: () => because("their template names the node", "Remove nodeName from the workload's template."),
  },
  localData: {
    ...STAYS,
    words: ({ kinds }: { kinds: string[] }) =>
      because(
        `their local data (${kinds.join(", ")}) would not go with them`,
        "If they do not need that data, delete the pods yourself. Otherwise add the toleration to them.",
      ),
  },
  nowhere: {
    ...STAYS,
    words: ({ reason }: { reason: string }) =>
      because(
        `they could not be scheduled on any node: ${reason}`,
        "Add the toleration to them, or add a node that they can run on.",
      ),
  },
  noRoom: {
    ...STAYS,
    words: ({ shortages }: { shortages: Shortage[] }) =>
      because(
        `no other node has room. ${shortages.map(shortageText).join("; ")}`,
        "Add a node, or lower their requests.",
      ),
  },
  noPlugin: {
    ...STAYS,
    words: ({ driver, node }: { driver: string; node: string }) =>
      because(
        `they might be scheduled on a node such as ${node}, where no ${driver} volume can be mounted`,
        "berth status lists those nodes, and shows why. Get the CSI plugin running there, or cordon those nodes.",
      ),
  },
  budgetClosed: {
    ...STAYS,
    words: ({ budgets }: { budgets: string[] }) =>
      because(`disruption budget ${listNames(budgets)} allows no eviction`, "Add a replica, or loosen the budget."),
  },
  declined: {
    ...STAYS,
    words: ({ reason, budgets }: { reason: string; budgets: string[] }) =>
      because(
        `the API server declined the eviction ("${reason}")`,
        budgets.length > 0
          ? `Check disruption budget ${listNames(budgets)}.`
          : "Check the admission rules for pods/eviction.",
      ),
  },
  unhealthy: {
    ...STAYS,
    words: ({ lacks }: { lacks: string[] }) =>
      because(`their workload is still waiting for ${listNames(lacks, 3)}`, "Fix that, and run berth vacate again."),
  },
  cameBack: {
    ...STAYS,
    words: () => because("their controller puts them back on the node", "Change where that controller places them."),
  },
  replacementNotReady: {
    level: "refusal",
    topic: "replacement",
    words: ({ lacks }: { lacks: string[] }) => ({
      message: `After an eviction, ${listNames(lacks, 3)} did not become Ready in time. This affects`,
      cure: "Check that workload now. If it is only slow, set a longer --timeout.",
    }),
  },
} as const satisfies Catalog;

export const { finding } = makersOf(VACATE_FINDINGS);
