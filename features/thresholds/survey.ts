import type { KubeApi } from "../../kube/api.ts";
import { NODES } from "../../kube/collections.ts";
import { nameOf } from "../../kube/objects.ts";
import { about, type Change, type ChangeGroup, type Finding, gather, type Report } from "../../core/report/report.ts";
import { type InEffect, type Reading, usageOf } from "./kubelets.ts";
import { type Case, changesOn, checkDiskFloor, checkNode } from "./limits.ts";
import type { Member } from "./members.ts";
import { type Signals, signalsText, unmet } from "./contract/signals.ts";

const REASONS_SHOWN = 3;

/** A node whose thresholds berth sets, or has set. */
export interface Subject extends Member, Case {
  /** What this stack had set there and no longer wants. */
  dropped: Signals;
  /** Whether berth's record says that the node has the wanted thresholds already. */
  isRecorded: boolean;
}

export function skippedChecks(what: string, readings: ReadonlyMap<string, Reading<unknown>>): Finding[] {
  const failed = [...readings].filter(([, { value }]) => !value);
  const reasons = [...new Set(failed.map(([, { whyNot }]) => whyNot))].slice(0, REASONS_SHOWN);
  const message = `Skipped ${what}, because ${reasons.join("; or ")}, on`;
  return about(
    failed.map(([name]) => name),
    { level: "warning", topic: "skipped", message },
  );
}

/** Whether the kubelet lacks a wanted value. If it cannot be asked, the record has to do. */
export function isBehind({ wanted, inEffect, isRecorded }: Subject): boolean {
  return inEffect ? unmet(wanted, inEffect.hard).length > 0 : !isRecorded;
}

function changesOf(subject: Subject): Change[] {
  const undone = Object.entries(subject.dropped).map(([signal, value]) => ({
    subject: `evictionHard ${signal}`,
    from: subject.inEffect?.hard[signal] ?? value,
    to: "(as without berth)",
    note: "undone",
  }));
  return [...(isBehind(subject) ? changesOn(subject, subject.isRecorded ? "drift" : undefined) : []), ...undone];
}

function groupAlike(subjects: readonly Subject[]): ChangeGroup[] {
  const changed = subjects
    .map((subject) => ({ ...subject, changes: changesOf(subject) }))
    .filter(({ changes }) => changes.length > 0);
  return [...Map.groupBy(changed, ({ pools, changes }) => JSON.stringify([pools, changes])).values()].map((alike) => ({
    kind: NODES.kind,
    names: alike.map(({ node }) => nameOf(node)),
    changes: alike[0]?.changes ?? [],
  }));
}

function noteOn({ node, pools, wanted }: Subject, { hard }: InEffect): Finding {
  const message = `Pool ${pools.join(", ")} has ${signalsText(hard)} in effect now, and gets ${signalsText(wanted)}, on`;
  return { level: "note", topic: "thresholds", message, names: [nameOf(node)] };
}

/** What the thresholds change on each node, and whether the node can take them. */
export async function survey(api: KubeApi, subjects: readonly Subject[]): Promise<Report> {
  const behind = subjects.filter((subject) => subject.inEffect && isBehind(subject));
  const usage = await usageOf(
    api,
    behind.map(({ node }) => node),
  );
  const cases = subjects.map((subject) => ({ ...subject, usage: usage.get(nameOf(subject.node))?.value }));
  return {
    changes: groupAlike(subjects),
    findings: [
      ...gather(behind.flatMap((subject) => (subject.inEffect ? noteOn(subject, subject.inEffect) : []))),
      ...checkDiskFloor(cases),
      ...gather(cases.filter(isBehind).flatMap(checkNode)),
      ...skippedChecks("the check that no node is past its new threshold already", usage),
    ],
  };
}
