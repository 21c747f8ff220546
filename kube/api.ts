import pRetry from "p-retry";
import type { ClusterAddress } from "./address.ts";
import { type Collection, NAMESPACES, pathOf } from "./collections.ts";
import { hasStatus, UserError } from "../base/errors.ts";
import type { Json } from "../base/json.ts";
import type { KubeObject } from "./objects.ts";
import { decodePage, type Page, PROTOBUF, readsProtobuf } from "./protobuf.ts";
import { type Request, Transport } from "./transport.ts";

const PAGE_SIZE = 1000;
const METADATA_ONLY = `${PROTOBUF};as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json`;

export interface ListOptions<T> {
  labelSelector?: string;
  fieldSelector?: string;
  /** Applied page by page, so that what is not kept never piles up. */
  keep?: (object: T) => boolean;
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
      if (!namespace?.metadata.uid) throw new UserError(`Context "${context}" does not lead to a Kubernetes cluster.`);
      return { context, uid: namespace.metadata.uid };
    }));
  }

  /** Any request with a JSON answer. */
  async request<T>(request: Request): Promise<T> {
    return JSON.parse((await this.#transport.send(request)).bytes.toString()) as T;
  }

  /** Undefined if there is no such object. */
  get<T extends KubeObject>(collection: Collection, name: string): Promise<T | undefined> {
    return unlessMissing(this.request<T>({ path: pathOf(collection, name) }));
  }

  /** Empty if the cluster does not know the kind. */
  async list<T extends KubeObject>(collection: Collection, options: ListOptions<T> = {}): Promise<T[]> {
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
      const [group = ""] = collection.apiVersion.split("/");
      if (hasStatus(error, 403) && group.includes(".") && (await this.versionsOf(group)).length === 0) return [];
      throw error;
    }
  }

  /** The versions that an API group is served in, the preferred one first. */
  async versionsOf(group: string): Promise<string[]> {
    const served = await unlessMissing(
      this.request<{ versions: { groupVersion: string }[] }>({ path: `/apis/${group}` }),
    );
    return served?.versions.map(({ groupVersion }) => groupVersion) ?? [];
  }

  /** A JSON merge patch. With a `metadata.resourceVersion`, it fails with 409 if the object has changed since. */
  async patch(collection: Collection, name: string, patch: Json): Promise<void> {
    // A custom resource silently drops fields that its CRD lacks. For built-in kinds the check only costs time.
    const fieldValidation = collection.apiVersion.includes(".") ? "Strict" : "Ignore";
    const query = { fieldManager: "berth", fieldValidation };
    await this.#transport.send({
      method: "PATCH",
      path: pathOf(collection, name),
      query,
      accept: METADATA_ONLY,
      // For a Node's labels, annotations and taints it means the same, and spares the server a round through JSON.
      contentType: collection.kind === "Node" ? "application/strategic-merge-patch+json" : undefined,
      body: patch,
    });
  }

  async #listPages<T extends KubeObject>(collection: Collection, { keep, ...selectors }: ListOptions<T>): Promise<T[]> {
    const accept = readsProtobuf(collection.kind) ? PROTOBUF : undefined;
    const objects: T[] = [];
    let token: string | undefined;
    do {
      const query = { ...selectors, limit: PAGE_SIZE, continue: token };
      const { bytes } = await this.#transport.send({ path: pathOf(collection), query, accept });
      const page = (accept ? decodePage(collection.kind, bytes) : JSON.parse(bytes.toString())) as Page<T>;
      for (const object of page.items ?? []) if (keep?.(object) ?? true) objects.push(object);
      token = page.metadata?.continue;
    } while (token);
    return objects;
  }
}

export async function unlessMissing<T>(reading: Promise<T>): Promise<T | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (hasStatus(error, 404)) return undefined;
    throw error;
  }
}
