const QUIET_MS = 1500;
const EVERY_MS = 5000;

/** Shows a status with the time so far, for as long as some work takes. Work that is quick shows none. */
export async function withProgress<T>(status: string, work: Promise<T>, show: (line: string) => unknown): Promise<T> {
  const started = Date.now();
  const seconds = (): number => Math.round((Date.now() - started) / 1000);
  let ticks = 0;
  function tick(): void {
    ticks++;
    show(`${status} (${seconds()} s)`);
    timer = setTimeout(tick, EVERY_MS);
  }
  let timer = setTimeout(tick, QUIET_MS);
  const result = await work.finally(() => {
    clearTimeout(timer);
  });
  // Pulumi leaves the last status on the screen.
  if (ticks > 0) show(`${status}: done in ${seconds()} s`);
  return result;
}
