import type { Slot } from "../../base/slot.ts";
import type { OverlayCode } from "../../core/overlay/findings.ts";
import { type Catalog, type CodeOf, makersOf } from "../../core/report/finding.ts";
import { slotText } from "../../core/report/groups.ts";
import { valueText } from "../../kube/list-items.ts";
import { USE_NODE } from "../nodeservice/contract/keys.ts";
import type { PoolWish } from "./contract/model.ts";

function wishText(slot: Slot, { pool, value }: PoolWish): string {
  return `pool ${pool} ${value === undefined ? "removes it" : `sets ${JSON.stringify(valueText(slot, value))}`}`;
}

export const POOL_FINDINGS = {
  poolsDisagree: {
    level: "refusal",
    topic: "overlap",
    words: ({ slot, first, second }: { slot: Slot; first: PoolWish; second: PoolWish }) => ({
      message: `For ${slotText(slot)}, ${wishText(slot, first)} and ${wishText(slot, second)}. Both pools include`,
      cure: "Set the same value in both pools, or narrow a selector so that they do not overlap.",
    }),
  },
  selectorNeverMatched: {
    level: "refusal",
    topic: "missing",
    words: ({ pool }: { pool: string }) => ({
      message: `berth:pools.${pool}.selector: matches no node.`,
      cure: "Fix it, or set mayBeEmpty if that is expected.",
    }),
  },
  nodesNeverExisted: {
    level: "refusal",
    topic: "missing",
    words: ({ pool, key }: { pool: string; key: string }) => ({
      message: `berth:pools.${pool}.${key}: the cluster has no such node`,
      cure: "Check the spelling.",
    }),
  },
  poolIsEmpty: {
    level: "warning",
    topic: "missing",
    words: ({ pool }: { pool: string }) => ({ message: `Pool ${pool} matches no node.` }),
  },
  nodesAreGone: {
    level: "warning",
    topic: "missing",
    words: ({ pool }: { pool: string }) => ({ message: `Pool ${pool} names nodes that do not exist` }),
  },
  selectsOwnLabel: {
    level: "warning",
    topic: "missing",
    words: ({ pool, setter, label }: { pool: string; setter: string; label: string }) => ({
      message: `Pool ${pool} selects by the label ${label}, which pool ${setter} changes. Selectors ignore the labels that this stack changes, so ${pool} leaves out`,
      cure: `To include these nodes, select them the way pool ${setter} does, or add the settings of ${pool} to ${setter}.`,
    }),
  },
  nodesLeftPool: {
    level: "warning",
    topic: "missing",
    words: () => ({
      message: "These nodes left their pool while berth ran, so they got none of its new labels, annotations or taints",
      cure: "The next up removes what they still have from that pool.",
    }),
  },
  rackLabelMissing: {
    level: "warning",
    topic: "rack",
    words: ({ pool, label }: { pool: string; label: string }) => ({
      message: `Pool ${pool} takes the rack from the label ${label}, so it sets no rack on the nodes that lack that label`,
    }),
  },
  startupTaintSet: {
    level: "refusal",
    topic: "taints",
    words: ({ taint }: { taint: string }) => ({
      message: `${taint} is a startup taint. The agent that removes it from new nodes may never remove it from a running one, and then no pod could be scheduled on`,
      cure: "Remove it from the pool's taints, and have new nodes register with it instead.",
    }),
  },
  maintenanceTaintSet: {
    level: "warning",
    topic: "taints",
    words: ({ taint }: { taint: string }) => ({
      message: `Another controller sets ${taint} for a reboot or a drain. Whenever that controller removes it, the next up will add it again on`,
      cure: "Unless it is meant to stay, remove it from the pool's taints.",
    }),
  },
  usenodeIsOnlyTested: {
    level: "note",
    topic: "usenode",
    words: () => ({
      message: `HPE's published charts only test that ${USE_NODE} exists, so false does not keep them off`,
      cure: `To keep them off, write remove: { labels: [${USE_NODE}] } instead.`,
    }),
  },
} as const satisfies Catalog;

export type PoolCode = CodeOf<typeof POOL_FINDINGS> | OverlayCode;

export const { about, finding } = makersOf(POOL_FINDINGS);
