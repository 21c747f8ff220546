import { STORAGE_LABEL } from "../../../features/addons/odf/index.ts";
import { isKnownToPass, labelSlot } from "../../../features/pools/index.ts";
import { itemSlot } from "../../../kube/list-items.ts";
import type { ManagedNode, Taint } from "../../../kube/objects.ts";
import { isTransient, taintText } from "../../../kube/taints.ts";
import { ROLE_PREFIX } from "../../../kube/well-known.ts";
import { isRoleLabel } from "../node-labels.ts";
import { censusOf, type Evidence, type Origin } from "./evidence.ts";
import { isMark, type Label, sharedLabels } from "./marks.ts";

/** What a stack file does with one taint of some nodes that are otherwise alike. */
export interface Verdict {
  taint: Taint;
  /** The pool's key that lists it. Without one it gets a comment. */
  key?: "taints" | "tolerate";
  /** Completes "Set by". Missing where nothing shows it. */
  setBy?: string;
  /** What makes its nodes a pool of their own, where they need one and can have one. */
  chosenBy?: Label | "name";
}

/** Nodes of one node group, or of none, with the same roles. */
interface Family {
  nodes: readonly ManagedNode[];
  /** Whether a new node with no label of its own would be among them. */
  isPlain: boolean;
}

const STORAGE_TAINT = "node.ocs.openshift.io/storage";
/** Installers and clouds set it, although it has no prefix. */
const SYSTEM_TAINT = "CriticalAddonsOnly";
const TIMESTAMP = /\d{8}/;

/** Without Kubernetes' own, and without the time that they were added. */
export function taintsOf({ spec }: ManagedNode): Taint[] {
  return (spec?.taints ?? []).filter((taint) => !isTransient(taint)).map(({ timeAdded, ...taint }) => taint);
}

function originOf(node: ManagedNode, taint: Taint, evidence: Evidence): Origin {
  return evidence.originOf(node, itemSlot(["spec", "taints"], taint));
}

/** Who last changed the node's taints, if it has no other there that the change could be about. */
function lastWriterOf(node: ManagedNode, taint: Taint, evidence: Evidence): Origin["by"] {
  const open = taintsOf(node).filter((each) => !originOf(node, each, evidence).keeper);
  return open.length === 1 ? originOf(node, taint, evidence).by : "unknown";
}

const mayBeByHand = (by?: Origin["by"]): boolean => by === "person" || by === "unknown";

/** Whether the taint repeats a role, or a label that a person gave, and no controller is on record for either. */
function repeatsLabel(node: ManagedNode, taint: Taint, evidence: Evidence): boolean {
  if (!mayBeByHand(originOf(node, taint, evidence).by)) return false;
  const { key, value = "" } = taint;
  const { labels = {} } = node.metadata;
  const giver = (label: string): Origin["by"] | undefined =>
    Object.hasOwn(labels, label) ? evidence.originOf(node, labelSlot(label)).by : undefined;
  const words = key.includes("/") ? [] : [key, value];
  const roles = [key === STORAGE_TAINT ? STORAGE_LABEL : key, ...words.map((word) => ROLE_PREFIX + word)].filter(
    isRoleLabel,
  );
  return roles.map(giver).some(mayBeByHand) || (labels[key] === value && giver(key) === "person");
}

/**
 * A person who removes one taint is on record for those that remain, so that record alone proves nothing. It counts
 * only for a key with no prefix, which Kubernetes leaves to users, and not if any node has another writer on record.
 */
function isByHand(taint: Taint, holders: readonly ManagedNode[], evidence: Evidence): boolean {
  if (TIMESTAMP.test(taint.value ?? "") || holders.some((node) => evidence.presumedKeeperOf(node))) return false;
  if (holders.every((node) => repeatsLabel(node, taint, evidence))) return true;
  const writers = holders.map((node) => lastWriterOf(node, taint, evidence));
  if (taint.key.includes("/") || taint.key === SYSTEM_TAINT || !writers.every(mayBeByHand)) return false;
  // Each cordon or outage overwrites a node's record, so not all will have theirs.
  const typed = holders.filter((node, index) => writers[index] === "person" && !evidence.isUnsettled(node));
  return typed.length * 2 >= holders.length;
}

/**
 * By its text, the verdict on each taint of a family. The stack gets a taint only on evidence that a person set it.
 * In doubt it is tolerated, which writes nothing, or left out if it may be on its nodes by chance.
 */
export function judgeTaints({ nodes, isPlain }: Family, evidence: Evidence): Map<string, Verdict> {
  const census = censusOf(nodes);

  function judge(taint: Taint, holders: readonly ManagedNode[]): Verdict {
    if (isKnownToPass(taint)) return { taint };
    const isOnAll = holders.length === nodes.length;
    const marks = sharedLabels(holders).filter(
      (label) =>
        census(label[0]).get(label[1]) === holders.length && holders.every((node) => isMark(node, label, evidence)),
    );
    const mark = marks.find(([key]) => key === taint.key) ?? marks[0];
    const chosenBy = isOnAll ? undefined : mark;

    const [keeper] = holders.flatMap((node) => originOf(node, taint, evidence).keeper ?? []);
    if (keeper) return { taint, key: "tolerate", setBy: keeper, chosenBy };

    const byHand = isByHand(taint, holders, evidence);
    if (byHand && isOnAll && !isPlain) return { taint, key: "taints" };
    if (byHand && mark) return { taint, key: "taints", chosenBy: mark };
    if (byHand && !holders.some((node) => evidence.isReplaceable(node)))
      return { taint, key: "taints", chosenBy: "name" };

    const lasts = (isOnAll || mark) && (byHand || holders.some((node) => !evidence.isUnsettled(node)));
    if (!lasts) return { taint, ...(byHand && { setBy: "hand" }) };
    const presumed = holders.map((node) => evidence.presumedKeeperOf(node)).find(Boolean);
    return { taint, key: "tolerate", setBy: byHand ? "hand" : presumed && `${presumed}, it seems`, chosenBy };
  }

  const holdings = nodes.flatMap((node) => taintsOf(node).map((taint) => ({ node, taint })));
  const alike = [...Map.groupBy(holdings, ({ taint }) => taintText(taint))];
  return new Map(
    alike.flatMap(([text, same]) => {
      const holders = same.map(({ node }) => node);
      return same.slice(0, 1).map(({ taint }) => [text, judge(taint, holders)] as const);
    }),
  );
}
