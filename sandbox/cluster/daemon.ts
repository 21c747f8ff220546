import { spawn, type ChildProcess } from "node:child_process";
import { closeSync, openSync, readFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { once } from "node:events";
import { until } from "./until.ts";

export type Flags = Record<string, string | number | boolean>;

const running = new Set<ChildProcess>();
process.on("exit", () => running.forEach((child) => child.kill("SIGKILL")));

/** One program of the control plane, with a log file. It does not outlive this process. */
export class Daemon {
  readonly #name: string;
  readonly #log: string;
  readonly #child: ChildProcess;
  readonly #ended: Promise<unknown>;

  constructor(name: string, flags: Flags, directory: string, env: NodeJS.ProcessEnv) {
    this.#name = name;
    this.#log = join(directory, `${name}.log`);
    const log = openSync(this.#log, "a");
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    this.#child = spawn(name, args, { env, stdio: ["ignore", log, log] });
    closeSync(log);
    running.add(this.#child);
    this.#ended = once(this.#child, "close").finally(() => running.delete(this.#child));
  }

  /** Waits until the probe succeeds, and fails at once with the end of the log if the program ends. */
  async ready(probe: () => Promise<unknown>): Promise<void> {
    await until(`${this.#name} to start (see ${this.#log})`, () => {
      if (running.has(this.#child)) return probe().catch(() => false);
      throw new Error(`${this.#name} ended:\n${readFileSync(this.#log, "utf8").slice(-2000)}`);
    });
  }

  /** Nothing here is worth a graceful stop, which the API server stretches to a minute while watches are open. */
  async stop(): Promise<void> {
    this.#child.kill("SIGKILL");
    await this.#ended;
  }
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
