const QUIET_MS = 1500;
const EVERY_MS = 5000;

/** Shows a status with the time so far, for as long as some work takes. Work that is quick shows none. */
export async function withProgress<T>(status: string, work: Promise<T>, show: (line: string) => unknown): Promise<T> {
  const started = Date.now();
  function tick(): void {
    show(`${status} (${Math.round((Date.now() - started) / 1000)} s)`);
    timer = setTimeout(tick, EVERY_MS);
  }
  let timer = setTimeout(tick, QUIET_MS);
  try {
    return await work;
  } finally {
    clearTimeout(timer);
  }
}
