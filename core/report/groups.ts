import type { Json } from "../../base/json.ts";
import { placeOf, type Slot, slotOf } from "../../base/slot.ts";
import { isCustomGroup, type ObjectRef } from "../../kube/collections.ts";
import { holdsTaints, valueText } from "../../kube/list-items.ts";
import { CAUSES, type Change } from "./change.ts";
import { HIDDEN } from "./redact.ts";

/** A change in words. */
export interface ChangeLine {
  /** Such as `label tier`, `taint` or `spec.nodePlugin.tolerations`. */
  subject: string;
  from?: string;
  to?: string;
  note?: string;
}

/** Objects of one kind, and the lines that hold for all of them. */
export interface Group<Line = ChangeLine> {
  kind: string;
  names: string[];
  changes: Line[];
}

/** `label tier`, `taint gpu:NoSchedule`, or the path of any other field or list. */
export function slotText(slot: Slot): string {
  const { path, item } = placeOf(slot);
  if (path[0] === "metadata" && path.length === 3) return `${path[1]?.slice(0, -1) ?? ""} ${path[2] ?? ""}`;
  if (item === undefined) return slot;
  return holdsTaints(path) ? `taint ${item}` : slotOf(path);
}

/** An add-on has few custom resources, with long names, so their namespace is left out. */
function displayName({ group, namespace, name }: ObjectRef): string {
  return namespace === undefined || isCustomGroup(group) ? name : `${namespace}/${name}`;
}

/** Taints are shown without their slot, because the value contains the key. */
export function lineOf({ slot, from, to, cause, isSecret }: Omit<Change, "object">): ChangeLine {
  const shown = (value?: Json): string | undefined =>
    value === undefined ? undefined : isSecret ? HIDDEN : valueText(slot, value);
  const subject = holdsTaints(placeOf(slot).path) ? "taint" : slotText(slot);
  return { subject, from: shown(from), to: shown(to), note: CAUSES[cause] };
}

/** Puts each distinct line once under the objects that have it. Lines that the same objects have share a group. */
export function groupLines<Line>(lines: Iterable<{ object: ObjectRef; line: Line }>): Group<Line>[] {
  const distinct = new Map<string, { kind: string; names: Set<string>; line: Line }>();
  for (const { object, line } of lines) {
    const key = JSON.stringify([object.kind, line]);
    const entry = distinct.get(key) ?? { kind: object.kind, names: new Set<string>(), line };
    entry.names.add(displayName(object));
    distinct.set(key, entry);
  }
  const shared = Map.groupBy(distinct.values(), ({ kind, names }) => [kind, ...names].join(" "));
  return [...shared.values()].flatMap((same) =>
    same.slice(0, 1).map(({ kind, names }) => ({ kind, names: [...names], changes: same.map(({ line }) => line) })),
  );
}

const LIST_IN_KEYED_BLOCK = /^(spec\.\w+)\.([\w-]+)\.tolerations$/;

/** One toleration in eight blocks of a map is one line: `spec.placement.{all,mds,…}.tolerations`. */
function folded(lines: readonly ChangeLine[]): ChangeLine[] {
  const alike = Map.groupBy(lines, (line) =>
    JSON.stringify({ ...line, subject: line.subject.replace(LIST_IN_KEYED_BLOCK, "$1.*") }),
  );
  return [...alike.values()].flatMap((same) => {
    const keys = same.map(({ subject }) => subject.replace(LIST_IN_KEYED_BLOCK, "$2")).sort();
    const pattern = same.length > 1 ? `$1.{${keys.join(",")}}.tolerations` : "$&";
    return same.slice(0, 1).map((line) => ({ ...line, subject: line.subject.replace(LIST_IN_KEYED_BLOCK, pattern) }));
  });
}

export function groupChanges(changes: readonly Change[]): Group[] {
  const groups = groupLines(changes.map((change) => ({ object: change.object, line: lineOf(change) })));
  return groups.map((group) => ({ ...group, changes: folded(group.changes) }));
}
