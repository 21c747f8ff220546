import { Pool, type Dispatcher } from "undici";
import type { KubernetesListObject, KubernetesObject } from "./kinds.ts";

export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** For `.catch`: takes these answers of the API server as no result. */
export function ignoring(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!(error instanceof ApiError && statuses.includes(error.status))) throw error;
  };
}

/** The sandbox's own way to the API server, so that a fault in berth's client cannot hide itself. */
export class Api {
  readonly #pool: Pool;
  readonly #token: string;

  constructor(server: string, ca: string, token: string) {
    this.#pool = new Pool(server, { connect: { ca }, allowH2: false, bodyTimeout: 0 });
    this.#token = token;
  }

  get<T = KubernetesObject>(path: string): Promise<T> {
    return this.#json("GET", path);
  }

  async list<T extends KubernetesObject = KubernetesObject>(path: string): Promise<T[]> {
    return (await this.get<KubernetesListObject<T>>(path)).items;
  }

  create<T = KubernetesObject>(collection: string, body: object): Promise<T> {
    return this.#json("POST", collection, body);
  }

  replace<T = KubernetesObject>(path: string, body: object): Promise<T> {
    return this.#json("PUT", path, body);
  }

  /** A JSON merge patch, or a JSON patch if the body is a list. */
  patch<T = KubernetesObject>(path: string, body: object): Promise<T> {
    return this.#json("PATCH", path, body, `application/${Array.isArray(body) ? "json" : "merge"}-patch+json`);
  }

  /** A server-side apply. Unlike a create, it is not held up for two seconds when the CRD is new. */
  apply<T = KubernetesObject>(path: string, body: object, manager = "sandbox"): Promise<T> {
    return this.#json("PATCH", `${path}?force=true&fieldManager=${manager}`, body, "application/apply-patch+yaml");
  }

  delete<T = KubernetesObject>(path: string, options?: object): Promise<T> {
    return this.#json("DELETE", path, options);
  }

  async stream(path: string, signal?: AbortSignal): Promise<Dispatcher.ResponseData["body"]> {
    return this.#send({ method: "GET", path, signal });
  }

  close(): Promise<void> {
    return this.#pool.destroy();
  }

  async #json<T>(method: string, path: string, body?: object, type?: string): Promise<T> {
    const answer = await this.#send({ method, path, body: body && JSON.stringify(body) }, type);
    return (await answer.json()) as T;
  }

  async #send(request: Dispatcher.RequestOptions, type = "application/json"): Promise<Dispatcher.ResponseData["body"]> {
    const headers = { authorization: `Bearer ${this.#token}`, "content-type": type, "user-agent": "sandbox" };
    const { statusCode, body } = await this.#pool.request({ ...request, headers });
    if (statusCode < 300) return body;
    throw new ApiError(statusCode, `${request.method} ${request.path}: ${statusCode} ${await body.text()}`);
  }
}
