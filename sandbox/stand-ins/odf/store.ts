import { isDeepStrictEqual } from "node:util";
import { ignoring, type Api } from "../../cluster/api.ts";
import { apiVersions, type OdfObject } from "./objects.ts";
import type { Release } from "./release.ts";

export function collectionPath(apiVersion: string, kind: string, namespace = ""): string {
  return `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}/namespaces/${namespace}/${kind.toLowerCase()}s`;
}

export function pathOf({ apiVersion, kind, metadata }: OdfObject): string {
  return `${collectionPath(apiVersion, kind, metadata.namespace)}/${metadata.name}`;
}

export async function readObjects(api: Api, namespace: string, release: Release): Promise<OdfObject[]> {
  const lists = Object.entries(apiVersions(release)).map(async ([kind, apiVersion]) => {
    if (release.number < 417 && apiVersion.startsWith("csi.")) return [];
    const items = await api.list<OdfObject>(collectionPath(apiVersion, kind, namespace));
    return items.map((item) => ({ ...item, apiVersion, kind }));
  });
  return (await Promise.all(lists)).flat();
}

/** Takes the cluster from the objects as they were read to those wanted. Tells whether that took a write. */
export async function writeChanges(api: Api, read: OdfObject[], wanted: OdfObject[]): Promise<boolean> {
  const before = new Map(read.map((object) => [pathOf(object), object]));
  const changed = wanted.filter((object) => !isDeepStrictEqual(object, before.get(pathOf(object))));
  const gone = [...before.keys()].filter((path) => !wanted.some((object) => pathOf(object) === path));

  async function write({ status, ...object }: OdfObject): Promise<void> {
    const path = pathOf(object);
    const old = before.get(path);
    await (old ? api.replace(path, object) : api.apply(path, object, "stand-in-operator"));
    if (!isDeepStrictEqual(status, old?.status)) await api.patch(`${path}/status`, { status });
  }
  await Promise.all([...changed.map(write), ...gone.map((path) => api.delete(path).catch(ignoring(404)))]);
  return changed.length + gone.length > 0;
}
