import type { IncomingMessage } from "node:http";
import { Agent, request } from "node:https";
import { createSecureContext } from "node:tls";
import { ApiError } from "../base/errors.ts";
import { type Collection, pathOf } from "./collections.ts";
import type { KubeObject } from "./objects.ts";
import { reasonIn } from "./status.ts";

// The client of berth's pods. They have 64 MiB, and the one that the rest of berth uses takes more than that to load.

export interface Credentials {
  server: string;
  ca: string;
  /** Asked for each request, because the kubelet rotates the token. */
  token: () => string;
}

export interface WatchEvent<T> {
  type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK";
  object: T;
}

interface WatchOptions {
  /** Ends the watch before the client's own does. */
  signal?: AbortSignal;
  onOpen?: () => void;
}

interface Sending {
  body?: unknown;
  contentType?: string;
  silenceMs?: number;
  signal?: AbortSignal;
}

const ANSWER_MS = 15_000;
const IDLE_MS = 5000;
const SHORTEST_WATCH_S = 300;

/** The form in which a client gets its answers. */
export interface Encoding {
  accept: string;
  decode: (body: Buffer) => unknown;
  eventsIn: (response: IncomingMessage) => AsyncIterable<unknown>;
}

const IN_JSON: Encoding = {
  accept: "application/json",
  decode: (body): unknown => JSON.parse(body.toString()),
  async *eventsIn(response) {
    let rest = "";
    for await (const chunk of response.setEncoding("utf8") as AsyncIterable<string>) {
      const lines = (rest + chunk).split("\n");
      rest = lines.pop() ?? "";
      for (const line of lines) yield JSON.parse(line);
    }
  },
};

async function bodyOf(response: IncomingMessage): Promise<Buffer> {
  return Buffer.concat((await response.toArray()) as Buffer[]);
}

export class PodApi {
  readonly #credentials: Credentials;
  readonly #signal: AbortSignal;
  readonly #userAgent: string;
  readonly #encoding: Encoding;
  readonly #agent: Agent;

  constructor(credentials: Credentials, signal: AbortSignal, userAgent: string, encoding = IN_JSON) {
    this.#credentials = credentials;
    this.#signal = signal;
    this.#userAgent = userAgent;
    this.#encoding = encoding;
    // As for a client in Go, the cluster's CA may be an intermediate one.
    const secureContext = createSecureContext({ ca: credentials.ca, allowPartialTrustChain: true });
    this.#agent = new Agent({ secureContext, keepAlive: true, timeout: IDLE_MS });
    signal.addEventListener("abort", () => this.#agent.destroy(), { once: true });
  }

  async send<T>(method: "GET" | "PATCH" | "POST", path: string, body?: unknown, contentType?: string): Promise<T> {
    return this.#encoding.decode(await bodyOf(await this.#open(method, path, { body, contentType }))) as T;
  }

  /** One object as it is, then each change, until the server ends the watch. Undefined once it is deleted. */
  async *watch(collection: Collection, name: string): AsyncGenerator<KubeObject | undefined> {
    // Version 0 comes from the API server's cache, not from etcd.
    const events = this.events(collection, { fieldSelector: `metadata.name=${name}`, resourceVersion: "0" });
    for await (const { type, object } of events) yield type === "DELETED" ? undefined : object;
  }

  /** The changes in a collection, until the server ends the watch. */
  async *events<T extends KubeObject>(
    collection: Collection,
    from: Record<string, string>,
    { signal, onOpen }: WatchOptions = {},
  ): AsyncGenerator<WatchEvent<T>> {
    type Failure = { type: "ERROR"; object: { code: number; message: string } };
    const seconds = Math.round(SHORTEST_WATCH_S * (1 + Math.random()));
    const query = new URLSearchParams({ watch: "true", ...from, timeoutSeconds: String(seconds) });
    const path = `${pathOf(collection)}?${query.toString()}`;
    const response = await this.#open("GET", path, { silenceMs: seconds * 1000 + ANSWER_MS, signal });
    response.socket.setKeepAlive(true, 30_000);
    onOpen?.();
    for await (const event of this.#encoding.eventsIn(response) as AsyncIterable<WatchEvent<T> | Failure>) {
      if (event.type === "ERROR") throw new ApiError(event.object.code, event.object.message);
      yield event;
    }
  }

  async #open(method: string, path: string, sending: Sending): Promise<IncomingMessage> {
    const { body, contentType, silenceMs = ANSWER_MS, signal } = sending;
    this.#signal.throwIfAborted();
    const { server, token } = this.#credentials;
    const headers = {
      accept: this.#encoding.accept,
      authorization: `Bearer ${token()}`,
      "content-type": contentType ?? (method === "PATCH" ? "application/merge-patch+json" : "application/json"),
      "user-agent": this.#userAgent,
    };
    const options = { method, headers, agent: this.#agent, signal, timeout: silenceMs };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const sent = request(server + path, options, resolve);
      sent.on("timeout", () => sent.destroy(new Error("The API server does not answer."))).on("error", reject);
      sent.end(body === undefined ? undefined : JSON.stringify(body));
    });
    const { statusCode = 500 } = response;
    if (statusCode < 300) return response;
    throw new ApiError(statusCode, `${method} ${path}: ${statusCode} ${reasonIn(await bodyOf(response))}`);
  }
}
