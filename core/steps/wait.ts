import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../base/errors.ts";
import { listNames } from "../../base/text.ts";
import { withProgress } from "./progress.ts";
import type { Run } from "./run.ts";

export interface Wait {
  /** Completes "Waiting for …". */
  what: string;
  /** How long to go on while nothing gets better. */
  stallTimeoutMs: number;
  /** One line for each thing that is not there yet, with the reason. None ends the wait. */
  outstanding: () => Promise<string[]>;
  /** A count of other work on the way there. Its rise is progress too. */
  headway?: () => number;
  /** What a timeout leaves behind, and what to do next. */
  advice: string;
}

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 5000;

/** Polls until nothing is outstanding. Progress is a new low in the count, so a flapping pod cannot keep it going. */
export async function waitFor(
  { what, stallTimeoutMs, outstanding, headway, advice }: Wait,
  run: Pick<Run, "signal" | "progress">,
): Promise<void> {
  const started = Date.now();
  let [fewest, lastProgress, shown] = [Infinity, started, ""];
  let done = Infinity;
  const first = await withProgress("Checking what is left to wait for", outstanding(), run.progress);
  for (let left = first; left.length > 0; left = await outstanding()) {
    if (left.length < fewest) [fewest, lastProgress] = [left.length, Date.now()];
    const doneNow = headway?.() ?? 0;
    if (doneNow > done) lastProgress = Date.now();
    done = doneNow;
    if (run.signal.aborted || Date.now() - lastProgress >= stallTimeoutMs) {
      const why = run.signal.aborted ? "Stopped" : `No progress for ${stallTimeoutMs / 1000} s`;
      throw new UserError(
        run.signal.aborted ? "cancelled" : "stalled",
        `${why} while waiting for ${what}: ${listNames(left)}.\n${advice}`,
      );
    }
    // In a CI log each status is a line of its own.
    const status = `Waiting for ${what}: ${listNames(left, 1)}`;
    if (status !== shown) run.progress((shown = status));
    const pause = Math.min(FIRST_PAUSE_MS + (Date.now() - started) / 10, LONGEST_PAUSE_MS);
    await sleep(pause, undefined, { signal: run.signal }).catch(() => undefined);
  }
}
