import { type InstallCode, leftOverWords, pullSecretWords } from "../../core/installs/findings.ts";
import { ownerOf } from "../../core/installs/marks.ts";
import type { OverlayCode } from "../../core/overlay/findings.ts";
import { type Catalog, type CodeOf, type Finding, gather, makersOf } from "../../core/report/finding.ts";
import { nodeSubject } from "../../core/report/subject.ts";
import { isReady, type KubeObject, type Node } from "../../kube/objects.ts";
import { DAEMON_SET, NAMESPACE } from "./contract/names.ts";
import { readPublished } from "./contract/published.ts";

const POOLS_WORK = "Set berth:nodeservice: false. Pools work without it.";

export const NODESERVICE_FINDINGS = {
  nodeserviceOfOtherStack: {
    level: "refusal",
    topic: "nodeservice",
    words: ({ owner }: { owner: string }) => ({
      message: `Stack ${owner} already runs the nodeservice, and only one stack can.`,
      cure: `${POOLS_WORK} If this stack was renamed from ${owner}, set berth:owner to that name instead.`,
    }),
  },
  nodeserviceNotBerths: {
    level: "refusal",
    topic: "nodeservice",
    words: () => ({
      message: `A nodeservice that berth did not deploy already runs as ${NAMESPACE}/${DAEMON_SET}, and berth will not replace it.`,
      cure: POOLS_WORK,
    }),
  },
  poolTableTooLarge: {
    level: "refusal",
    topic: "nodeservice",
    words: ({ kibibytes }: { kibibytes: number }) => ({
      message: `The pools that set hpe.com/ values take ${kibibytes} KiB, but must fit in a ConfigMap of 1024 KiB.`,
      cure: "In the largest pools, use a selector instead of a list of node names.",
    }),
  },
  agentPullSecretsMissing: { level: "refusal", topic: "missing", words: pullSecretWords("nodeservice", NAMESPACE) },
  nodeserviceLeftOver: {
    level: "refusal",
    topic: "leftovers",
    consent: "leftovers",
    words: leftOverWords("nodeservice"),
  },
  diskListsReplaced: {
    level: "warning",
    topic: "nodeservice",
    words: () => ({
      message:
        "The disk lists and validation results of an earlier nodeservice will be replaced, and a destroy will not restore them, on",
    }),
  },
  agentsUnconfined: {
    level: "warning",
    topic: "nodeservice",
    words: () => ({
      message:
        "Before Kubernetes 1.30 there are no admission policies, so each nodeservice agent has permission to change any Node.",
    }),
  },
  nodeFailedValidation: {
    level: "warning",
    topic: "validation",
    words: ({ reason }: { reason: string }) => ({ message: `These nodes failed validation (${reason})` }),
  },
  agentNodeNotReady: {
    level: "warning",
    topic: "down",
    words: () => ({
      message:
        "berth does not wait for the nodeservice on nodes that are not Ready, and their disk lists may be out of date",
    }),
  },
  nodeserviceStops: {
    level: "note",
    topic: "nodeservice",
    words: () => ({
      message:
        "The nodeservice is turned off: its agents stop, and its labels and annotations are removed from the nodes.",
    }),
  },
  nodeserviceReplaced: {
    level: "warning",
    topic: "nodeservice",
    words: () => ({
      message:
        "Another nodeservice has replaced this stack's. berth leaves it running, and the nodes keep their labels and disk lists.",
    }),
  },
  agentsNotStopped: {
    level: "warning",
    topic: "nodeservice",
    words: () => ({
      message: "These nodeservice pods did not stop in time",
      cure: "They no longer have permission to write to their Nodes, so berth continues.",
    }),
  },
} as const satisfies Catalog;

export type NodeServiceCode = CodeOf<typeof NODESERVICE_FINDINGS> | OverlayCode | InstallCode;
export type NodeServiceFinding = Finding<NodeServiceCode>;

export const { about, finding } = makersOf(NODESERVICE_FINDINGS);

/** The refusal to replace a nodeservice, if one of these objects is not the owner's. */
export function rivalFindings(objects: readonly (KubeObject | undefined)[], owner: string): NodeServiceFinding[] {
  const rival = objects.find((object) => object && ownerOf(object) !== owner);
  if (!rival) return [];
  const other = ownerOf(rival);
  return [other ? finding("nodeserviceOfOtherStack", { owner: other }) : finding("nodeserviceNotBerths")];
}

/** What the nodes that get an agent say of themselves. */
export function nodeFindings(nodes: readonly Node[]): NodeServiceFinding[] {
  const failures = nodes.flatMap((node) =>
    (readPublished(node)?.validation.reasons ?? []).flatMap((reason) =>
      about([nodeSubject(node)], "nodeFailedValidation", { reason }),
    ),
  );
  return [...gather(failures), ...about(nodes.filter((node) => !isReady(node)).map(nodeSubject), "agentNodeNotReady")];
}
