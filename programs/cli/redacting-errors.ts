import { UserError } from "../../base/errors.ts";
import { redactor, type Secrets } from "../../core/report/redact.ts";

/** Hides secrets in the error that some work fails with, because it may quote the config or the cluster. */
export function redactingErrors<T>(secrets: Secrets, work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) => {
    throw error instanceof UserError ? new UserError(error.code, redactor(secrets)(error.message)) : error;
  });
}
