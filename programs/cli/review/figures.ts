import type { Change } from "../../../core/report/change.ts";
import type { Catalog, Finding } from "../../../core/report/finding.ts";
import type { Subject } from "../../../core/report/subject.ts";
import { CSI_GROUP, ROOK_CONFIG, STORAGE_CLUSTERS, SUBSCRIPTIONS } from "../../../features/addons/odf/index.ts";
import { groupOf, NODES, type ObjectRef } from "../../../kube/collections.ts";
import { REVIEW_FINDINGS } from "./findings.ts";

/** By heading: a stack's row in the table at the top of the comment. */
export type Figures = Record<(typeof HEADINGS)[number], number>;

export const HEADINGS = [
  "Nodes changed",
  "ODF objects",
  "ODF restarts",
  "Pods evicted",
  "Nodes rebooted",
  "Drifted",
] as const;

const ODF_GROUPS = [groupOf(SUBSCRIPTIONS), groupOf(STORAGE_CLUSTERS), CSI_GROUP];

function countDistinct(things: readonly (ObjectRef | Subject)[]): number {
  const identities = things.map((thing) => [
    "kind" in thing && thing.kind,
    "namespace" in thing && thing.namespace,
    thing.name,
  ]);
  return new Set(identities.map((identity) => identity.join(" "))).size;
}

function podByPod(subject: Subject): Subject[] {
  if (subject.type !== "pods") return [subject];
  return subject.pods.map((name) => ({ type: "pod", namespace: subject.namespace, name }));
}

function subjectsOf(findings: readonly Finding[], topic: string, type: Subject["type"]): Subject[] {
  const catalog: Catalog = REVIEW_FINDINGS;
  const onTopic = findings.filter(({ code }) => catalog[code]?.topic === topic);
  return onTopic.flatMap(({ subjects }) => subjects.flatMap(podByPod)).filter((subject) => subject.type === type);
}

/** An object where only berth's record is written does not count as changed. */
export function figuresOf(changes: readonly Change[], drift: readonly Change[], findings: readonly Finding[]): Figures {
  const changed = changes.filter(({ cause }) => cause !== "record").map(({ object }) => object);
  return {
    "Nodes changed": countDistinct(changed.filter(({ kind }) => kind === NODES.kind)),
    "ODF objects": countDistinct(
      changed.filter(({ group, name }) => ODF_GROUPS.includes(group) || name === ROOK_CONFIG),
    ),
    "ODF restarts": countDistinct(subjectsOf(findings, "restarts", "workload")),
    "Pods evicted": countDistinct(subjectsOf(findings, "evictions", "pod")),
    "Nodes rebooted": countDistinct(subjectsOf(findings, "reboots", "node")),
    Drifted: countDistinct(drift.map(({ object }) => object)),
  };
}
