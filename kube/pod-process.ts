import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { Credentials } from "./pod-api.ts";
import { inClusterServer, SERVICE_ACCOUNT } from "./service-account.ts";

/** What a program gets from the pod that it runs in, or from the sandbox. */
export interface PodProcess {
  env: NodeJS.ProcessEnv;
  credentials: Credentials;
  signal: AbortSignal;
  log: (line: string) => void;
  onReady: (isReady: boolean) => void;
}

export function required(env: NodeJS.ProcessEnv, name: string): string {
  const value = env[name];
  if (!value) throw new Error(`${name} is not set.`);
  return value;
}

/** Writes the lines of a tenth of a second at once. One write for each would be a tenth of the work in a burst. */
function batchingLog(): PodProcess["log"] {
  const lines: string[] = [];
  function flush(): void {
    if (lines.length > 0) console.log(lines.splice(0).join("\n"));
  }
  process.on("exit", flush);
  return (line) => {
    if (lines.push(line) === 1) setTimeout(flush, 100);
  };
}

/** Starts to answer the probes `/ready` and `/live` on this port. */
export function inThisPod(port: number, account = SERVICE_ACCOUNT): PodProcess {
  const { env } = process;
  let isReady = false;
  createServer(({ url }, response) => response.writeHead(url === "/ready" && !isReady ? 503 : 200).end()).listen(port);
  // A container's first process ignores a signal that it has no handler for. What it wrote stays, so that nothing flaps.
  process.on("SIGTERM", () => process.exit());
  return {
    env,
    credentials: {
      server: inClusterServer(env),
      ca: readFileSync(`${account}/ca.crt`, "utf8"),
      token: () => readFileSync(`${account}/token`, "utf8").trim(),
    },
    signal: new AbortController().signal,
    log: batchingLog(),
    onReady: (value) => (isReady = value),
  };
}
