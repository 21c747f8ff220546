import { createInterface } from "node:readline";
import pRetry from "p-retry";
import { ApiError, hasStatus, unlessMissing, UserError } from "../base/errors.ts";
import type { Json } from "../base/json.ts";
import { slotOf } from "../base/slot.ts";
import { listNames } from "../base/text.ts";
import type { ClusterAddress } from "./address.ts";
import { jsonIn, PROTOBUF_OR_JSON, writtenIn } from "./answers.ts";
import { type Collection, groupOf, isCustomGroup, type Listable, NAMESPACES, NODES, pathOf } from "./collections.ts";
import { FIELD_MANAGER } from "./managed-fields.ts";
import { type KubeObject, nameOf } from "./objects.ts";
import { pagesOf, type Selectors } from "./pages.ts";
import { guardedPatch, NODE_PATCH, unkeptFields } from "./patch.ts";
import { type Request, Transport } from "./transport.ts";

export interface ListOptions<T> extends Selectors {
  /** Applied page by page, so that what is not kept never piles up. */
  keep?: (object: T) => boolean;
}

export interface DeleteOptions {
  gracePeriodSeconds?: number;
  preconditions?: { uid?: string; resourceVersion?: string };
}

export interface WatchEvent<T> {
  type: "ADDED" | "MODIFIED" | "DELETED";
  object: T;
}

/** A custom resource silently drops fields that its CRD lacks. For built-in kinds the check only costs time. */
function writeOptions(collection: Collection): Request["query"] {
  return { fieldManager: FIELD_MANAGER, fieldValidation: isCustomGroup(groupOf(collection)) ? "Strict" : "Ignore" };
}

function notKept(fields: readonly string[], warnings: readonly string[]): UserError {
  const cause = warnings.length > 0 ? `It warned: ${warnings.join("; ")}` : "Look for a mutating admission webhook.";
  return new UserError("notKept", `The API server accepted a write, but did not keep ${listNames(fields)}. ${cause}`);
}

/** The verbs that berth uses on one cluster. */
export class KubeApi {
  readonly #transport: Transport;
  #identity?: Promise<{ context: string; uid: string }>;

  constructor(address: ClusterAddress) {
    this.#transport = new Transport(address);
  }

  /** The context in use, and what tells this cluster from every other: the UID of its `kube-system` namespace. */
  identity(): Promise<{ context: string; uid: string }> {
    return (this.#identity ??= this.get(NAMESPACES, "kube-system").then(async (namespace) => {
      const context = await this.#transport.context();
      if (namespace?.metadata.uid) return { context, uid: namespace.metadata.uid };
      throw new UserError("kubeconfig", `Context "${context}" does not lead to a Kubernetes cluster.`);
    }));
  }

  /** Any request with a JSON answer. */
  async request<T>(request: Request): Promise<T> {
    return jsonIn((await this.#transport.send(request)).bytes) as T;
  }

  /** Undefined if there is no such object. */
  get<T extends KubeObject>(collection: Collection, name: string): Promise<T | undefined> {
    return unlessMissing(this.request<T>({ path: pathOf(collection, name) }));
  }

  /** Empty if the cluster does not know the kind. */
  async list<T extends KubeObject>(collection: Listable<NoInfer<T>>, options: ListOptions<T> = {}): Promise<T[]> {
    // 410: the continue token has expired, so the list starts over.
    const listing = pRetry(() => this.#listPages(collection, options), {
      retries: 3,
      minTimeout: 0,
      shouldRetry: ({ error }) => hasStatus(error, 410),
    });
    try {
      return (await unlessMissing(listing)) ?? [];
    } catch (error) {
      // Permissions are checked before the path is, so an add-on that is not installed looks forbidden too.
      const group = groupOf(collection);
      if (hasStatus(error, 403) && isCustomGroup(group) && (await this.versionsOf(group)).length === 0) return [];
      throw error;
    }
  }

  /** Each object as it is and then each change, until the server ends the watch or `signal` aborts. */
  async *watch<T extends KubeObject>(
    collection: Collection,
    signal: AbortSignal,
    selectors: Selectors = {},
  ): AsyncGenerator<WatchEvent<T>> {
    type Failure = { type: "ERROR"; object: { code: number; message: string } };
    const input = await this.#transport.stream({ path: pathOf(collection), query: { ...selectors, watch: "true" } });
    try {
      for await (const line of createInterface({ input, signal })) {
        const event = jsonIn(line) as WatchEvent<T> | Failure;
        if (event.type === "ERROR") throw new ApiError(event.object.code, event.object.message);
        yield event;
      }
    } finally {
      input.on("error", () => undefined).destroy(); // undici reports an early end as an error
    }
  }

  /** The versions that an API group is served in, the preferred one first. */
  async versionsOf(group: string): Promise<string[]> {
    const served = await unlessMissing(
      this.request<{ versions: { groupVersion: string }[] }>({ path: `/apis/${group}` }),
    );
    return served?.versions.map(({ groupVersion }) => groupVersion) ?? [];
  }

  /**
   * A request is sent again if its answer is lost, and then meets the object that it has made. So it is no failure if
   * the name is taken by one that `isSame`: by default, one that has all that was sent.
   */
  async create<T>(
    collection: Collection,
    object: object,
    isSame = (existing: T): boolean => unkeptFields({}, object, existing).length === 0,
  ): Promise<T> {
    const { apiVersion, kind } = collection;
    const body = { apiVersion, kind, ...object };
    try {
      return await this.request<T>({ method: "POST", path: pathOf(collection), query: writeOptions(collection), body });
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      const existing = await this.get<T & KubeObject>(collection, nameOf(object as KubeObject));
      if (existing && !existing.metadata.deletionTimestamp && isSame(existing)) return existing;
      throw error;
    }
  }

  /** Server-side apply, for an object that is berth's own. It takes over the fields that others have changed. */
  apply<T extends KubeObject>(collection: Collection, object: KubeObject): Promise<T> {
    const { apiVersion, kind } = collection;
    return this.request<T>({
      method: "PATCH",
      path: pathOf(collection, nameOf(object)),
      query: { ...writeOptions(collection), force: "true" },
      contentType: "application/apply-patch+yaml",
      body: { apiVersion, kind, ...object },
    });
  }

  /**
   * Changes an object from `before`, as it was read, to `after`. It fails with 409 if somebody else has written in
   * between, and with `notKept` if the server stores anything less than the change.
   */
  async update<T extends KubeObject>(collection: Collection, before: T, after: T): Promise<void> {
    const { stored, warnings } = await this.#patch(collection, nameOf(before), guardedPatch(before, after));
    const fields = unkeptFields(before, after, stored).map((path) => slotOf(path));
    if (fields.length > 0) throw notKept(fields, warnings);
  }

  /** An object that is gone already is no failure. */
  async delete(collection: Collection, name: string, options: DeleteOptions = {}): Promise<void> {
    await unlessMissing(this.#transport.send({ method: "DELETE", path: pathOf(collection, name), body: options }));
  }

  async #patch(collection: Collection, name: string, body: Json): Promise<{ stored: unknown; warnings: string[] }> {
    const forNodes = { contentType: NODE_PATCH, accept: PROTOBUF_OR_JSON };
    const isNode = collection.resource === NODES.resource;
    const { bytes, warnings } = await this.#transport.send({
      method: "PATCH",
      path: pathOf(collection, name),
      query: writeOptions(collection),
      body,
      ...(isNode && forNodes),
    });
    return { stored: writtenIn(bytes), warnings };
  }

  async #listPages<T extends KubeObject>(collection: Collection, { keep, ...selectors }: ListOptions<T>): Promise<T[]> {
    const objects: T[] = [];
    for await (const page of pagesOf(this.#transport, collection, selectors))
      for (const object of page as T[]) if (keep?.(object) ?? true) objects.push(object);
    return objects;
  }
}

export { unlessMissing };

/** Undefined if the identity may not make the read. `onForbidden` hears of it. */
export async function unlessForbidden<T>(
  reading: Promise<T>,
  onForbidden?: (error: ApiError) => void,
): Promise<T | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    onForbidden?.(error);
    return undefined;
  }
}
