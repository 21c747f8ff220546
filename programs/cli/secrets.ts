import { UserError } from "../../base/errors.ts";
import { readLedger } from "../../core/overlay/ledger.ts";
import { redactor, type Secrets } from "../../core/report/redact.ts";
import { valueText } from "../../kube/list-items.ts";
import type { KubeObject } from "../../kube/objects.ts";

export function joinSecrets(...sources: readonly (Secrets | undefined)[]): Secrets {
  const all = (field: keyof Secrets): string[] => sources.flatMap((source) => source?.[field] ?? []);
  return { certain: all("certain"), possible: all("possible"), open: all("open") };
}

/** The values that the ledgers of some objects mark as secret, whichever stack wrote them. */
export function secretsOn(objects: readonly KubeObject[]): Secrets {
  const rows = objects.flatMap((object) => Object.entries(readLedger(object).entries));
  const values = rows.flatMap(([slot, { wrote, secret }]) => (secret && wrote ? valueText(slot, wrote) : []));
  return { certain: [...new Set(values)] };
}

/** Hides secrets in the error that some work fails with, because it may quote the config or the cluster. */
export function redactingErrors<T>(secrets: Secrets, work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) => {
    throw error instanceof UserError ? new UserError(error.code, redactor(secrets)(error.message)) : error;
  });
}
