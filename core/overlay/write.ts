import pMap from "p-map";
import pRetry from "p-retry";
import type { Run } from "../steps/run.ts";
import type { KubeApi } from "../../kube/api.ts";
import type { Collection } from "../../kube/collections.ts";
import { hasStatus, UserError } from "../../base/errors.ts";
import { type KubeObject, nameOf } from "../../kube/objects.ts";
import { count, listNames } from "../../base/text.ts";

const WRITES_IN_FLIGHT = 32;
const FAILURES_TO_GIVE_UP = 20;
const PROGRESS_EVERY = 500;

/** Gives the object as it should be, or the very object if it is right already. It may be called again on a newer one. */
export type Rewrite<T> = (object: T) => T;

/** Read, change, send with the version read, and again if somebody else wrote in between. A gone object stays gone. */
async function rewriteOne<T extends KubeObject>(
  api: KubeApi,
  collection: Collection,
  listed: T,
  rewrite: Rewrite<T>,
): Promise<void> {
  const name = nameOf(listed);
  async function attempt(attemptNumber: number): Promise<void> {
    const before = attemptNumber === 1 ? listed : await api.get<T>(collection, name);
    if (!before) return;
    const after = rewrite(before);
    if (after !== before) await api.update(collection, before, after);
  }
  const shouldRetry = ({ error }: { error: Error }): boolean => hasStatus(error, 404, 409);
  await pRetry(attempt, { retries: 30, minTimeout: 2, maxTimeout: 500, randomize: true, shouldRetry });
}

/** Rewrites many objects at once. One that fails does not stop the others, and the error names all that are left. */
export async function rewriteAll<T extends KubeObject>(
  { api, signal, progress }: Pick<Run, "api" | "signal" | "progress">,
  collection: Collection,
  objects: readonly T[],
  rewrite: Rewrite<T>,
): Promise<void> {
  const failures = new Map<string, string>();
  const untried: string[] = [];

  async function visit(object: T, index: number): Promise<void> {
    if (signal.aborted || failures.size >= FAILURES_TO_GIVE_UP) {
      if (rewrite(object) !== object) untried.push(nameOf(object));
      return;
    }
    if (index > 0 && index % PROGRESS_EVERY === 0) progress(`${index} of ${count(objects.length, collection.kind)}`);
    await rewriteOne(api, collection, object, rewrite).catch((error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      failures.set(nameOf(object), error.message);
    });
  }
  await pMap(objects, visit, { concurrency: WRITES_IN_FLIGHT });

  const left = [...failures.keys(), ...untried];
  if (left.length === 0) return;
  const reasons = signal.aborted ? ["The run was stopped."] : [...new Set(failures.values())].slice(0, 3);
  const headline = `${count(left.length, collection.kind)} still to write: ${listNames(left)}.`;
  throw new UserError(
    signal.aborted ? "cancelled" : "incomplete",
    [headline, ...reasons, "Run the command again to continue from here."].join("\n"),
  );
}
