import { UserError } from "../../base/errors.ts";
import { unlessForbidden } from "../../kube/api.ts";
import { type Catalog, type CodeOf, type Finding, makersOf, type Words } from "../report/finding.ts";

export interface Skip {
  /** Completes "Skipped …". */
  check: string;
  reason: string;
}

const words = ({ check, reason }: Skip): Words => ({ message: `Skipped ${check}. ${reason}` });

export const CHECK_FINDINGS = {
  skippedCheck: { level: "warning", topic: "skipped", words },
  skippedSafetyCheck: { level: "warning", topic: "skipped", words },
} as const satisfies Catalog;

type CheckCode = CodeOf<typeof CHECK_FINDINGS>;

const { finding } = makersOf(CHECK_FINDINGS);

/** Awaits reads that only a check needs. Without the permission each gives nothing, and the check is noted as skipped. */
export class Checks {
  readonly skipped: Finding<CheckCode>[] = [];

  /** For a check that any run can do without. */
  optional<T>(check: string, reading: Promise<T>): Promise<T | undefined> {
    return this.#read("skippedCheck", check, reading);
  }

  /** For a check that a preview can do without, and a run that writes cannot. */
  required<T>(check: string, reading: Promise<T>): Promise<T | undefined> {
    return this.#read("skippedSafetyCheck", check, reading);
  }

  #read<T>(code: CheckCode, check: string, reading: Promise<T>): Promise<T | undefined> {
    return unlessForbidden(reading, ({ message }) => this.skipped.push(finding(code, { check, reason: message })));
  }
}

export function assertNoSafetyCheckSkipped(findings: readonly Finding[]): void {
  const skipped = findings.find(({ code }) => code === ("skippedSafetyCheck" satisfies CheckCode));
  if (skipped) throw new UserError("permission", (skipped.values as Skip).reason);
}
