import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { Api } from "./api.ts";
import type { KubernetesListObject, KubernetesObject } from "./kinds.ts";

export type Listener<T> = (object: T, deleted: boolean) => void;

/**
 * Reports each object of a collection, and then each change, until the signal aborts. It outlasts a restart of
 * the API server and waits for a CRD that is not there yet. Resolves after the first attempt to list.
 */
export async function watch<T extends KubernetesObject>(
  api: Api,
  path: string,
  signal: AbortSignal,
  listener: Listener<T>,
): Promise<void> {
  const known = new Map<string | undefined, T>();
  const listed = Promise.withResolvers<undefined>();
  const report: Listener<T> = (object, deleted) => {
    if (deleted) known.delete(object.metadata?.uid);
    else known.set(object.metadata?.uid, object);
    if (!signal.aborted) listener(object, deleted);
  };

  async function listAndFollow(): Promise<void> {
    const { items, metadata } = await api.get<KubernetesListObject<T>>(path);
    const present = new Set(items.map((item) => item.metadata?.uid));
    for (const [uid, object] of known) if (!present.has(uid)) report(object, true);
    for (const item of items) report(item, false);
    listed.resolve(undefined);

    const query = `${path.includes("?") ? "&" : "?"}watch=true&resourceVersion=${metadata?.resourceVersion ?? ""}`;
    const input = await api.stream(path + query, AbortSignal.any([signal]));
    for await (const line of createInterface({ input })) {
      const { type, object } = JSON.parse(line) as { type: string; object: T };
      if (type !== "ERROR") report(object, type === "DELETED");
    }
  }

  void (async () => {
    while (!signal.aborted) {
      await listAndFollow().catch(() => sleep(250));
      listed.resolve(undefined);
    }
    listed.resolve(undefined);
  })();
  await listed.promise;
}
