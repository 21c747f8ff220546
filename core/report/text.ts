import { count, listNames, printable } from "../../base/text.ts";
import type { Change, ChangeGroup, Finding } from "./report.ts";

function valueText(value: string | undefined): string {
  return value === undefined ? "(none)" : value || '""';
}

export function changeText({ subject, from, to, note }: Change): string {
  return `${subject}: ${valueText(from)} → ${valueText(to)}${note ? ` (${note})` : ""}`;
}

export function groupTitle({ kind, names }: ChangeGroup, mostNames?: number): string {
  return `${names.length === 1 ? kind : `${count(names.length, kind)}:`} ${listNames(names, mostNames)}`;
}

export function groupText(group: ChangeGroup): string {
  return [groupTitle(group), ...group.changes.map((change) => `  ${changeText(change)}`)].map(printable).join("\n");
}

export function findingText({ message, names = [], cure }: Finding): string {
  const statement = names.length > 0 ? `${message}: ${listNames(names)}.` : message;
  return [statement, ...(cure ? [`  ${cure}`] : [])].map(printable).join("\n");
}
