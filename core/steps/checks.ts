import { cached } from "../../base/cache.ts";
import { UserError } from "../../base/errors.ts";
import { type KubeApi, unlessForbidden } from "../../kube/api.ts";
import { type Collection, pathOf } from "../../kube/collections.ts";
import type { KubeObject } from "../../kube/objects.ts";
import { howToGrant } from "../../kube/permissions.ts";
import { type Catalog, type CodeOf, type Finding, makersOf, type Words } from "../report/finding.ts";

const READER = "reader.yaml";

export interface Skip {
  /** Completes "Skipped …". */
  check: string;
  reason: string;
  /** The file in `templates/rbac/` that gives the permission. */
  manifest: string;
}

const words = (skip: Skip): Words => ({
  message: `Skipped ${skip.check}. ${skip.reason}`,
  cure: howToGrant(skip.manifest),
});

export const CHECK_FINDINGS = {
  skippedCheck: { level: "warning", topic: "skipped", words },
  skippedSafetyCheck: { level: "warning", topic: "skipped", words },
} as const satisfies Catalog;

type CheckCode = CodeOf<typeof CHECK_FINDINGS>;

const { finding } = makersOf(CHECK_FINDINGS);

/** Awaits reads that only a check needs. Without the permission each gives nothing, and the check is noted as skipped. */
export class Checks {
  readonly skipped: Finding<CheckCode>[] = [];
  readonly #lists = new Map<string, Promise<KubeObject[]>>();

  /** A list that several parts of one plan need. Each new look at the cluster has new `Checks`, and so a new list. */
  listOnce<T extends KubeObject>(api: KubeApi, source: Collection): Promise<readonly T[]> {
    return cached(this.#lists, pathOf(source), () => api.list(source)) as Promise<T[]>;
  }

  /** For a check that any run can do without. */
  optional<T>(check: string, reading: Promise<T>, manifest = READER): Promise<T | undefined> {
    return this.#read("skippedCheck", { check, manifest }, reading);
  }

  /** For a check that a preview can do without, and a run that writes cannot. */
  required<T>(check: string, reading: Promise<T>, manifest = READER): Promise<T | undefined> {
    return this.#read("skippedSafetyCheck", { check, manifest }, reading);
  }

  #read<T>(code: CheckCode, skip: Omit<Skip, "reason">, reading: Promise<T>): Promise<T | undefined> {
    return unlessForbidden(reading, ({ message }) => this.skipped.push(finding(code, { ...skip, reason: message })));
  }
}

export function assertNoSafetyCheckSkipped(findings: readonly Finding[]): void {
  const skipped = findings.find(({ code }) => code === ("skippedSafetyCheck" satisfies CheckCode));
  const skip = skipped?.values as Skip | undefined;
  if (skip) throw new UserError("permission", `${skip.reason}\n${howToGrant(skip.manifest)}`);
}
