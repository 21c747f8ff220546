import { tell } from "../terminal.ts";

export interface Interruption {
  /** No further `up` may start. */
  hasCome: boolean;
  /** Aborts where the running engine has to be told. */
  signal: AbortSignal;
}

/**
 * Keeps this process alive while Pulumi winds down, so that the table is printed and no lock is left behind.
 * A terminal's Ctrl-C reaches Pulumi too, and a second one would end it at once. So only SIGTERM is passed on.
 */
export function watchForInterruption(): Interruption {
  const termination = new AbortController();
  const interruption = { hasCome: false, signal: termination.signal };
  for (const name of ["SIGINT", "SIGTERM"] as const) {
    process.on(name, () => {
      if (!interruption.hasCome) tell("Stopping. No further stack will be started.", "yellow");
      interruption.hasCome = true;
      if (name === "SIGTERM") termination.abort();
    });
  }
  return interruption;
}
