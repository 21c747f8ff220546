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
    words: () => because("no controller would make them again", "Make them anew elsewhere, and delete them here."),
  },
  static: {
    ...STAYS,
    words: () => because("they are static pods, which no taint moves", "To end one, take its manifest off the host."),
  },
  daemon: {
    ...STAYS,
    words: () =>
      because(
        "they are a DaemonSet's, and would not come back",
        "If they are needed here, give the DaemonSet the toleration. If not, delete them.",
      ),
  },
  batch: {
    ...STAYS,
    words: () => because("their work would be lost", "Let them finish. The next ones start elsewhere."),
  },
  pinned: {
    ...STAYS,
    words: () => because("their template names the node", "Take nodeName out of the workload's template."),
  },
  localData: {
    ...STAYS,
    words: ({ kinds }: { kinds: string[] }) =>
      because(
        `their local data (${kinds.join(", ")}) would not go with them`,
        "If they can do without it, delete the pods yourself. If not, give them the toleration.",
      ),
  },
  nowhere: {
    ...STAYS,
    words: ({ reason }: { reason: string }) =>
      because(`no node would take them: ${reason}`, "Give them the toleration, or a node that admits them."),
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
    words: ({ driver, nodes }: { driver: string; nodes: string[] }) =>
      because(
        `they might land on ${listNames(nodes, 3)}, where no ${driver} volume mounts`,
        "berth status says why. Bring the plugin there, or cordon those nodes.",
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
          ? `Look at disruption budget ${listNames(budgets)}.`
          : "Look at the admission rules for pods/eviction.",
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
      message: `After an eviction, ${listNames(lacks, 3)} did not get Ready in time, for`,
      cure: "Look at that workload now. If it is only slow, give a longer --timeout.",
    }),
  },
} as const satisfies Catalog;

export const { finding } = makersOf(VACATE_FINDINGS);
