import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import pRetry from "p-retry";
import type { Dispatcher } from "undici";
import type { ClusterAddress } from "./address.ts";
import { ApiError, hasCode, hasStatus, messageOf, UserError } from "../base/errors.ts";
import { bodyOf } from "./body.ts";
import { type Credentials, signIn } from "./kubeconfig/index.ts";
import { reasonIn } from "./status.ts";

export interface Request {
  method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  path: string;
  query?: Record<string, string | number | undefined>;
  accept?: string;
  body?: unknown;
  /** The default is JSON, and for a PATCH a JSON merge patch. */
  contentType?: string;
  /** For a call that is passed on to a kubelet, where a 5xx is about that node and not about the API server. */
  isProxied?: boolean;
  /** For an eviction, where a 429 is a disruption budget's no. The caller decides how long to go on asking. */
  mayBeDeclined?: boolean;
  /** Hears of each attempt that has failed, but that the server may have acted on. */
  onDoubt?: () => void;
  /** For a list, which is worth compressing. */
  mayBeLarge?: boolean;
  /** Hears of the start of a good answer while the rest is on its way. */
  onFirstBytes?: (bytes: Buffer) => void;
}

export interface Answer {
  bytes: Buffer;
  /** What admission had to say, although it let the request through. */
  warnings: string[];
}

type Response = Dispatcher.ResponseData;
type TimeLimits = Pick<Dispatcher.RequestOptions, "signal" | "headersTimeout" | "bodyTimeout">;

const FIRST_CONTACT_MS = 10_000;
const ANSWER_MS = 70_000; // the API server gives up on its own after 60 s
const OUTAGE_MS = 90_000;

async function readAnswer(response: Response, onFirstBytes?: Request["onFirstBytes"]): Promise<Answer> {
  return {
    bytes: await bodyOf(response, onFirstBytes),
    warnings: [response.headers["warning"] ?? []].flat().map((warning) => warning.replace(/^299 - /, "")),
  };
}

function explain(status: number, reason: string, context: string): string {
  if (status === 401) return `The cluster does not accept the credentials of context "${context}". Log in again.`;
  if (status === 403 && reason.includes(" cannot ")) return `A permission is missing: ${reason}`;
  return reason || `The API server answered ${status}.`;
}

/** Sends requests over kept-open connections, and rides out throttling, outages and expired credentials. */
export class Transport {
  readonly #address: ClusterAddress;
  #credentials: Promise<Credentials>;
  #hasAnswered = false;

  constructor(address: ClusterAddress) {
    this.#address = address;
    this.#credentials = signIn(address);
  }

  async context(): Promise<string> {
    return (await this.#credentials).context;
  }

  send(request: Request): Promise<Answer> {
    const withinTime = (): AbortSignal => AbortSignal.timeout(this.#hasAnswered ? ANSWER_MS : FIRST_CONTACT_MS);
    const read = (response: Response): Promise<Answer> => readAnswer(response, request.onFirstBytes);
    return this.#persistently(request, () => this.#sendOnce(request, read, { signal: withinTime() }));
  }

  /** For an answer that has no end. The caller destroys the stream. */
  stream(request: Request): Promise<Readable> {
    const limits = { headersTimeout: ANSWER_MS, bodyTimeout: 0 };
    return this.#persistently(request, () => this.#sendOnce(request, ({ body }) => Promise.resolve(body), limits));
  }

  #persistently<T>(request: Request, attempt: () => Promise<T>): Promise<T> {
    return pRetry(attempt, {
      retries: Infinity,
      minTimeout: 100,
      maxTimeout: 3000,
      maxRetryTime: OUTAGE_MS,
      randomize: true,
      onFailedAttempt: ({ error }) => {
        if (hasCode(error, "unreachable") || hasStatus(error, 500, 502, 503, 504)) request.onDoubt?.();
      },
      shouldRetry: ({ error, attemptNumber }) => attemptNumber < this.#attemptsFor(error, request),
    });
  }

  #attemptsFor(error: Error, { isProxied, mayBeDeclined }: Request): number {
    if (mayBeDeclined && hasStatus(error, 429)) return 1;
    if (isProxied && !hasStatus(error, 401, 429)) return 2;
    // A cluster that has answered before is probably restarting. One that never has is probably the wrong address.
    if (hasCode(error, "unreachable")) return this.#hasAnswered ? Infinity : 2;
    if (hasStatus(error, 429)) return Infinity;
    if (hasStatus(error, 502, 503, 504)) return 8;
    if (hasStatus(error, 500)) return 5;
    return hasStatus(error, 401) ? 3 : 1;
  }

  /** Signs in again, once for all requests that have used `stale`. Whatever else has changed, the cluster may not. */
  #renew(stale: Promise<Credentials>): Promise<Credentials> {
    if (stale !== this.#credentials) return this.#credentials;
    return (this.#credentials = stale.then(async ({ context, server }) => {
      const renewed = await signIn({ ...this.#address, context });
      if (renewed.server === server) return renewed;
      throw new UserError("kubeconfig", `The server of context "${context}" was changed while berth ran.`);
    }));
  }

  /** `read` takes the body of a good answer. */
  async #sendOnce<T>(request: Request, read: (response: Response) => Promise<T>, limits: TimeLimits): Promise<T> {
    const { method = "GET", path, query = {}, accept = "application/json", body } = request;
    const { contentType = method === "PATCH" ? "application/merge-patch+json" : "application/json" } = request;
    const held = this.#credentials;
    if (((await held).expiresAt ?? Infinity) < Date.now()) await this.#renew(held);
    const used = this.#credentials;
    const { context, server, proxy, headers, dispatcher, mayCompress } = await used;
    const compression = request.mayBeLarge && mayCompress && { "accept-encoding": "gzip" };
    const url = new URL(server + path);
    for (const [key, value] of Object.entries(query)) if (value) url.searchParams.set(key, String(value));

    function unreachable(error: unknown): never {
      const cause = messageOf(error instanceof AggregateError ? error.errors[0] : error);
      const route = proxy ? `${url.origin} through ${proxy}` : url.origin;
      throw new UserError("unreachable", `Cannot reach the cluster of context "${context}" at ${route}: ${cause}`);
    }
    const response = await dispatcher
      .request({
        origin: url.origin,
        path: url.pathname + url.search,
        method,
        headers: { ...headers, ...compression, accept, "user-agent": "berth", "content-type": contentType },
        body: body === undefined ? undefined : JSON.stringify(body),
        // Lets requests share one HTTP/2 connection. It is safe: a write carries the version that it was based on.
        idempotent: true,
        blocking: false,
        ...limits,
      })
      .catch(unreachable);

    const { statusCode } = response;
    const isPage = statusCode < 400 && String(response.headers["content-type"]).includes("html");
    this.#hasAnswered = true;
    if (statusCode < 300 && !isPage) return read(response).catch(unreachable);

    const answer = await readAnswer(response).catch(unreachable);
    if (isPage) {
      const message = `Context "${context}" leads to a web page at ${url.origin}, not to a Kubernetes API server.`;
      throw new UserError("kubeconfig", message);
    }
    if (statusCode === 401) await this.#renew(used);
    const retryAfter = Number(response.headers["retry-after"]);
    if (retryAfter > 0 && !request.mayBeDeclined) await sleep(Math.min(retryAfter * 1000, OUTAGE_MS));
    throw new ApiError(statusCode, explain(statusCode, reasonIn(answer.bytes), context));
  }
}
