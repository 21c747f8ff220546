import { setTimeout as sleep } from "node:timers/promises";

const WAIT_MS = 250;
/** So many races in a row a replica can lose before it gives way. */
const GREATEST_LEAD = 64;

/**
 * Keeps two replicas from sending each write twice, with no election. Both take the nodes in the same order, and the
 * one that has lost more races than it has won waits before it writes. By then the other has done the work, which is
 * another race lost. If the other ends, this one is a quarter of a second late once.
 */
export class GiveWay {
  #lead = 0;

  async wait(): Promise<void> {
    if (this.#lead < 0) await sleep(WAIT_MS);
  }

  lost(): void {
    this.#lead = Math.max(this.#lead - 1, -1);
  }

  won(): void {
    this.#lead = Math.min(this.#lead + 1, GREATEST_LEAD);
  }
}
