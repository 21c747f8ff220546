import { cached } from "../../base/cache.ts";
import type { KindedWorkload } from "../../core/guards/forecast.ts";
import { listSource } from "../../core/overlay/apply.ts";
import type { Source } from "../../core/overlay/plan.ts";
import { Checks } from "../../core/steps/checks.ts";
import { type KubeApi, unlessMissing } from "../../kube/api.ts";
import { collection, groupOf, isCustomGroup, pathOf } from "../../kube/collections.ts";
import { type KubeObject, nameOf, type Workload } from "../../kube/objects.ts";

/** An object, and a source that has just that one. */
export interface Found<T extends KubeObject = KubeObject> {
  source: Source;
  object: T;
}

export function keyOf({ source: { kind, namespace = "" }, object }: Found): string {
  return `${kind} ${namespace}/${nameOf(object)}`;
}

export function foundIn<T extends KubeObject>(all: Source, object: T): Found<T> {
  const { name, namespace } = object.metadata;
  return { source: { ...all, ...(namespace && { namespace }), only: name }, object };
}

export function kinded({ source, object }: Found<Workload>): KindedWorkload {
  return { ...object, kind: source.kind };
}

/** Reads each kind once, however many add-ons ask for it, so that all of them see the same objects. */
export class Reader {
  readonly api: KubeApi;
  readonly checks: Checks;
  readonly #lists = new Map<string, Promise<Found[]>>();
  #versions?: Promise<string[]>;

  constructor(api: KubeApi, checks = new Checks()) {
    this.api = api;
    this.checks = checks;
  }

  /** Those that the cluster serves. Of several versions of one kind, only the first. */
  async served(sources: readonly Source[]): Promise<Source[]> {
    const isCustom = (source: Source): boolean => isCustomGroup(groupOf(source));
    const versions = sources.some(isCustom) ? await (this.#versions ??= this.#readVersions()) : [];
    const served = sources.filter((source) => !isCustom(source) || versions.includes(source.apiVersion));
    const byKind = Map.groupBy(served, (source) => `${groupOf(source)} ${source.kind} ${source.only ?? ""}`);
    return [...byKind.values()].flatMap((same) => same.slice(0, 1));
  }

  /** The objects in all namespaces, unless a source names one. */
  async list<T extends KubeObject>(...sources: Source[]): Promise<Found<T>[]> {
    const lists = (await this.served(sources)).map((source) =>
      cached(this.#lists, `${pathOf(source)} ${source.only ?? ""}`, async () =>
        (await (source.only ? listSource(this.api, source) : this.checks.listOnce(this.api, source))).map((object) =>
          foundIn(source, object),
        ),
      ),
    );
    return (await Promise.all(lists)).flat() as Found<T>[];
  }

  /** Asks the cluster for the plural of a kind that berth does not know. */
  async collectionOf(apiVersion: string, kind: string): Promise<Source | undefined> {
    const path = pathOf(collection(apiVersion, kind, "")).slice(0, -1);
    const served = await unlessMissing(this.api.request<{ resources: { name: string; kind: string }[] }>({ path }));
    const resource = served?.resources.find((each) => each.kind === kind && !each.name.includes("/"));
    return resource && collection(apiVersion, kind, resource.name);
  }

  async #readVersions(): Promise<string[]> {
    const { groups } = await this.api.request<{ groups: { versions: { groupVersion: string }[] }[] }>({
      path: "/apis",
    });
    return groups.flatMap(({ versions }) => versions.map(({ groupVersion }) => groupVersion));
  }
}
