import { type Consent, howToConsent } from "../steps/stack-context.ts";
import { hasStatus } from "../../base/errors.ts";

/** One value that changes. A side that is missing means that the key is absent then. */
export interface Change {
  /** Such as `label tier`, `taint` or `spec.nodePlugin.tolerations`. */
  subject: string;
  from?: string;
  to?: string;
  /** Why, where the config alone does not say: `drift`, `restored`, and the like. */
  note?: string;
}

/** Objects of one kind that all get the same changes. */
export interface ChangeGroup {
  kind: string;
  names: string[];
  changes: Change[];
}

export interface Finding {
  level: "refusal" | "warning" | "note";
  /** A fixed word for programs to go by, such as `evictions` or `restarts`. */
  topic: string;
  /** One line. Where there are names, it leads up to them and has no full stop. */
  message: string;
  /** All nodes, pods or objects concerned. Whoever shows them cuts the list short. */
  names?: string[];
  cure?: string;
  /** The consent that turns this refusal into a warning. */
  consent?: Consent;
}

/** What a run will do and what that means, as data: preview logs it, and `berth review` renders it. */
export interface Report {
  changes: ChangeGroup[];
  findings: Finding[];
}

export function combine(reports: readonly Partial<Report>[]): Report {
  return {
    changes: reports.flatMap(({ changes = [] }) => changes),
    findings: reports.flatMap(({ findings = [] }) => findings),
  };
}

/** Each change under the objects that get it, with those that the same objects get in one group. */
export function groupByTakers(takers: Iterable<{ kind: string; change: Change; names: string[] }>): ChangeGroup[] {
  const shared = Map.groupBy(takers, ({ kind, names }) => [kind, ...names].join(" "));
  return [...shared.values()].flatMap((same) =>
    same.slice(0, 1).map(({ kind, names }) => ({ kind, names, changes: same.map(({ change }) => change) })),
  );
}

/**
 * For a config with secrets. Pulumi's log hides a secret only where it stands letter for letter, which misses one of
 * several lines, and the one that it replaces. Of all that berth writes, only an annotation can hold a credential.
 */
export function withAnnotationsHidden({ changes, findings }: Report): Report {
  const hide = (change: Change): Change =>
    /^annotation (?!berth\/|hpe\.com\/)/.test(change.subject)
      ? { ...change, from: change.from && "[secret]", to: change.to && "[secret]" }
      : change;
  return { changes: changes.map((group) => ({ ...group, changes: group.changes.map(hide) })), findings };
}

export function isRefusal({ level }: Finding): boolean {
  return level === "refusal";
}

/** Lets through the refusals that have consent, and tells the others how to get it. */
export function applyConsent(findings: readonly Finding[], given: ReadonlySet<Consent>): Finding[] {
  return findings.map((finding) => {
    if (!finding.consent) return finding;
    if (given.has(finding.consent)) return { ...finding, level: "warning", cure: `Allowed: ${finding.consent}.` };
    return { ...finding, cure: [finding.cure, howToConsent(finding.consent)].filter(Boolean).join(" ") };
  });
}

/** A finding about some things, or none if there are no such things. */
export function about(names: readonly string[], finding: Omit<Finding, "names">): Finding[] {
  return names.length === 0 ? [] : [{ ...finding, names: [...names] }];
}

/** Findings that differ only in their names, as one. */
export function gather(findings: readonly Finding[]): Finding[] {
  const alike = Map.groupBy(findings, ({ level, message, cure }) => `${level}\n${message}\n${cure ?? ""}`);
  return [...alike.values()].flatMap((group) => {
    const names = [...new Set(group.flatMap((finding) => finding.names ?? []))];
    return group.slice(0, 1).map((first) => ({ ...first, names }));
  });
}

/** Reads what only a check needs. Without the permission to, it notes in `skipped` that the check was not made. */
export async function ifPermitted<T>(check: string, reading: Promise<T>, skipped: Finding[]): Promise<T | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    skipped.push({ level: "warning", topic: "skipped", message: `Skipped ${check}. ${error.message}` });
    return undefined;
  }
}
