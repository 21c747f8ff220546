import type { Json } from "../../base/json.ts";
import { itemSlot, isSame, valueText } from "../../core/overlay/access.ts";
import type { Wants } from "../../core/overlay/merge.ts";
import { type Slot, slotOf } from "../../core/overlay/slot.ts";
import { subjectOf } from "../../core/overlay/report.ts";
import { about, type Finding, gather } from "../../core/report/report.ts";
import type { Member, Membership } from "./members.ts";
import { type Pool, RACK_ANNOTATION } from "./schema.ts";

const labelSlot = (key: string): Slot => slotOf(["metadata", "labels", key]);
const annotationSlot = (key: string): Slot => slotOf(["metadata", "annotations", key]);
const taintSlot = (taint: Json): Slot => itemSlot(["spec", "taints"], taint);

/** Entries that some nodes share: a pool's, or those of one rack in it. */
export interface NodeGroup {
  key: string;
  pool: string;
  names: string[];
  wants: Wants;
}

function wantsOf({ labels, annotations, taints, remove }: Pool): Wants {
  const set = Object.fromEntries<Json>([
    ...Object.entries(labels).map(([key, value]) => [labelSlot(key), value] as const),
    ...Object.entries(annotations).map(([key, value]) => [annotationSlot(key), value] as const),
    ...taints.map((taint) => [taintSlot(taint), taint] as const),
  ]);
  const absent = [
    ...remove.labels.map(labelSlot),
    ...remove.annotations.map(annotationSlot),
    ...remove.taints.map(taintSlot),
  ];
  return absent.length > 0 ? { set, remove: absent } : { set };
}

/** Pools that set the label outrank the node, or the rack would change again on the second run. */
function rackReader(label: string, memberships: readonly Membership[]): (member: Member) => string | undefined {
  const setters = memberships.filter(({ pool }) => Object.hasOwn(pool.labels, label));
  const given = new Map(setters.flatMap(({ pool, members }) => members.map(({ name }) => [name, pool.labels[label]])));
  return ({ name, labels }) => given.get(name) ?? (Object.hasOwn(labels, label) ? labels[label] : undefined);
}

export function groupNodes(memberships: readonly Membership[]): { groups: NodeGroup[]; findings: Finding[] } {
  const groups: NodeGroup[] = [];
  const findings: Finding[] = [];
  for (const { pool, members } of memberships) {
    const { name, rackFromLabel } = pool;
    groups.push({ key: name, pool: name, names: members.map((member) => member.name), wants: wantsOf(pool) });
    if (rackFromLabel === undefined) continue;

    for (const [rack, inRack] of Map.groupBy(members, rackReader(rackFromLabel, memberships))) {
      const names = inRack.map((member) => member.name);
      const wants = { set: { [annotationSlot(RACK_ANNOTATION)]: rack ?? "" } };
      const message = `Pool ${name} takes the rack from the label ${rackFromLabel}, and sets none where that is missing`;
      if (rack) groups.push({ key: `${name} in rack ${rack}`, pool: name, names, wants });
      else findings.push(...about(names, { level: "warning", topic: "rack", message }));
    }
  }
  return { groups, findings };
}

function disagreements(groups: readonly NodeGroup[]): string[] {
  const first = new Map<Slot, { pool: string; value?: Json }>();
  const wish = (slot: Slot, value?: Json): string =>
    value === undefined ? "removes it" : `sets ${JSON.stringify(valueText(slot, value))}`;
  return groups.flatMap(({ pool, wants: { set = {}, remove = [] } }) =>
    [...Object.keys(set), ...remove].flatMap((slot) => {
      const [earlier, value] = [first.get(slot), set[slot]];
      if (!earlier) first.set(slot, { pool, value });
      if (!earlier || isSame(slot, earlier.value, value)) return [];
      return `For ${subjectOf(slot)}, pool ${earlier.pool} ${wish(slot, earlier.value)} and pool ${pool} ${wish(slot, value)}. Both have`;
    }),
  );
}

/** Two values for one key on one node. Each combination of groups is looked at once, however many nodes have it. */
export function findOverlaps(groups: readonly NodeGroup[]): Finding[] {
  const groupsOfNode = new Map<string, NodeGroup[]>();
  for (const group of groups) {
    for (const name of group.names) groupsOfNode.set(name, [...(groupsOfNode.get(name) ?? []), group]);
  }
  const combinations = Map.groupBy(groupsOfNode, ([, shared]) => shared.map(({ key }) => key).join("\n"));
  const cure = "Give both pools the same value, or narrow a selector.";
  return gather(
    [...combinations.values()].flatMap((nodes) => {
      const names = nodes.map(([name]) => name);
      const messages = disagreements(nodes[0]?.[1] ?? []);
      return messages.flatMap((message) => about(names, { level: "refusal", topic: "overlap", message, cure }));
    }),
  );
}
