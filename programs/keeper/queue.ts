/** About half of them are waiting for the table to be read again, and the others write. More would cost memory. */
const VISITS_AT_ONCE = 32;
const FIRST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 120_000;

/** Gives whether it is done with the name. It does not reject. */
type Visit = (name: string) => Promise<boolean>;

/** Visits each name in turn, never twice at once, and again after a growing pause until the visit is done. */
export class WorkQueue {
  readonly #visit: Visit;
  readonly #signal: AbortSignal;
  readonly #waiting = new Map<string, PromiseWithResolvers<undefined>>();
  /** Those of them that no visit is under way for. */
  readonly #due: string[] = [];
  readonly #visiting = new Set<string>();
  readonly #retries = new Map<string, { pauseMs: number; timer: NodeJS.Timeout }>();

  constructor(visit: Visit, signal: AbortSignal) {
    this.#visit = visit;
    this.#signal = signal;
  }

  /** Resolves at the end of a visit that has begun after this call. */
  add(name: string): Promise<undefined> {
    const known = this.#waiting.get(name);
    if (known) return known.promise;
    const turn = Promise.withResolvers<undefined>();
    this.#waiting.set(name, turn);
    if (!this.#visiting.has(name)) this.#due.push(name);
    this.#advance();
    return turn.promise;
  }

  /** Cuts all pauses short. */
  retryNow(): void {
    for (const name of this.#retries.keys()) void this.add(name);
  }

  #advance(): void {
    while (this.#visiting.size < VISITS_AT_ONCE && this.#due.length > 0 && !this.#signal.aborted) {
      void this.#run(this.#due.shift() ?? "");
    }
  }

  async #run(name: string): Promise<void> {
    const turn = this.#waiting.get(name);
    this.#waiting.delete(name);
    this.#visiting.add(name);
    const isDone = await this.#visit(name);
    this.#visiting.delete(name);
    turn?.resolve(undefined);

    const retry = this.#retries.get(name);
    clearTimeout(retry?.timer);
    const pauseMs = retry ? Math.min(retry.pauseMs * 2, LONGEST_PAUSE_MS) : FIRST_PAUSE_MS;
    if (isDone) this.#retries.delete(name);
    else this.#retries.set(name, { pauseMs, timer: setTimeout(() => void this.add(name), pauseMs).unref() });

    if (this.#waiting.has(name)) this.#due.push(name);
    this.#advance();
  }
}
