import { setTimeout as sleep } from "node:timers/promises";

type Falsy = false | undefined | null | 0 | "";

/** Polls until the check gives something truthy, and gives that. */
export async function until<T>(what: string, check: () => T | Falsy | Promise<T | Falsy>, seconds = 60): Promise<T> {
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    const result = await check();
    if (result) return result;
    if (Date.now() > deadline) throw new Error(`Waited ${seconds} s in vain for ${what}`);
    await sleep(40);
  }
}
