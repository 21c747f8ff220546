import type { Json } from "../../base/json.ts";
import { type Slot, slotOf } from "../../base/slot.ts";
import { isSame } from "../../core/overlay/access.ts";
import type { Wants } from "../../core/overlay/merge.ts";
import { combinationsOf, type WantGroup } from "../../core/overlay/plan.ts";
import { type Finding, gather } from "../../core/report/finding.ts";
import { nodeSubject } from "../../core/report/subject.ts";
import { NODES } from "../../kube/collections.ts";
import { itemSlot } from "../../kube/list-items.ts";
import { RACK } from "../nodeservice/contract/keys.ts";
import { about, type PoolCode, type PoolWish } from "./findings.ts";
import type { Member, Membership } from "./members.ts";
import type { Pool } from "./schema.ts";

export const labelSlot = (key: string): Slot => slotOf(["metadata", "labels", key]);
const annotationSlot = (key: string): Slot => slotOf(["metadata", "annotations", key]);
const taintSlot = (taint: Json): Slot => itemSlot(["spec", "taints"], taint);

/** Entries that some nodes share: a pool's, under its name as the key, or those of one rack in it. */
export interface NodeGroup extends WantGroup {
  pool: string;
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

/** Gives a member's rack. A pool that sets the label outranks the node, or the rack would change again on the second run. */
function rackReader(label: string, memberships: readonly Membership[]): (member: Member) => string | undefined {
  const setters = memberships.filter(({ pool }) => Object.hasOwn(pool.labels, label));
  const given = new Map(setters.flatMap(({ pool, members }) => members.map(({ name }) => [name, pool.labels[label]])));
  return ({ name, labels }) => given.get(name) ?? (Object.hasOwn(labels, label) ? labels[label] : undefined);
}

export function groupNodes(memberships: readonly Membership[]): { groups: NodeGroup[]; findings: Finding<PoolCode>[] } {
  const groups: NodeGroup[] = [];
  const findings: Finding<PoolCode>[] = [];
  for (const { pool, members } of memberships) {
    const { name, rackFromLabel: label } = pool;
    const ofPool = { kind: NODES.kind, pool: name };
    groups.push({ ...ofPool, key: name, names: members.map((member) => member.name), wants: wantsOf(pool) });
    if (label === undefined) continue;

    for (const [rack, inRack] of Map.groupBy(members, rackReader(label, memberships))) {
      const names = inRack.map((member) => member.name);
      const wants = { set: { [annotationSlot(RACK)]: rack ?? "" } };
      if (rack) groups.push({ ...ofPool, key: `${name} in rack ${rack}`, names, wants });
      else findings.push(...about(names.map(nodeSubject), "rackLabelMissing", { pool: name, label }));
    }
  }
  return { groups, findings };
}

function disagreementsOf(groups: readonly NodeGroup[]): { slot: Slot; first: PoolWish; second: PoolWish }[] {
  const wishes = new Map<Slot, PoolWish>();
  return groups.flatMap(({ pool, wants: { set = {}, remove = [] } }) =>
    [...Object.keys(set), ...remove].flatMap((slot) => {
      const [first, second] = [wishes.get(slot), { pool, value: set[slot] }];
      if (!first) wishes.set(slot, second);
      return !first || isSame(slot, first.value, second.value) ? [] : { slot, first, second };
    }),
  );
}

/** Two values for one key on one node. */
export function findOverlaps(groups: readonly NodeGroup[]): Finding<PoolCode>[] {
  const disagreementsOn = combinationsOf(groups, disagreementsOf);
  const names = [...new Set(groups.flatMap((group) => group.names))];
  return gather(
    names.flatMap((name) =>
      disagreementsOn(name).flatMap((values) => about([nodeSubject(name)], "poolsDisagree", values)),
    ),
  );
}
