import * as z from "zod";
import { unpackNames } from "../../../base/packed-names.ts";
import { placeOf } from "../../../base/slot.ts";
import type { Claimed } from "../../../core/overlay/claimed.ts";
import { daemonSetPattern, objectName, plainName } from "../../../core/settings/syntax.ts";
import { listOf, mapOf, section, text } from "../../../core/settings/values.ts";
import { fullName, type Workload } from "../../../kube/objects.ts";
import { wildcard } from "../../../base/wildcards.ts";
import type { CustomAddOn } from "../custom-add-on.ts";
import type { Found, Reader } from "../reader.ts";
import type { Keepable } from "./route.ts";

const path = text
  .transform((written) => written.replace(/^\./, ""))
  .refine(
    (written) => /^(spec|data)(\.[\w-]+|\[[^\]()]+\])+$/.test(written) && !/\[\d+\]|\.taints$/.test(written),
    "must be the path of a list of tolerations under spec or data, with no list index, as in spec.agent.tolerations or data[config.yaml].tolerations",
  );

const addOn = section({
  daemonSets: listOf(daemonSetPattern).describe("The add-on's DaemonSets, each as namespace/name. * matches any text."),
  object: section({
    apiVersion: text.refine((written) => /^([a-z0-9.-]+\/)?v\w+$/.test(written), "must be like example.com/v1"),
    kind: plainName,
    namespace: objectName.optional(),
    name: objectName,
  }).describe("The object from which the add-on's operator reads tolerations."),
  path: path.describe("The path of the list of tolerations in that object, as in spec.agent.tolerations."),
});

export const customAddOnsSchema: z.ZodType<CustomAddOn[]> = mapOf(plainName, addOn).transform((addOns) =>
  Object.entries(addOns).map(([name, parsed]) => ({ name, ...parsed })),
);

export function matchesAny(patterns: readonly string[], daemonSet: Workload): boolean {
  return patterns.some((pattern) => wildcard(pattern).test(fullName(daemonSet)));
}

export async function findObjectOf({ object }: CustomAddOn, reader: Reader): Promise<Found[]> {
  const { apiVersion, kind, namespace, name } = object;
  const all = await reader.collectionOf(apiVersion, kind);
  const found = all ? await reader.list({ ...all, only: name }) : [];
  return found.filter((each) => each.object.metadata.namespace === namespace);
}

/** Nobody has said whether its list replaces the defaults or adds to them. Restating them is right in both cases. */
export function fromSettings(custom: CustomAddOn): Keepable {
  return {
    name: custom.name,
    sources: [],
    has: (daemonSet) => matchesAny(custom.daemonSets, daemonSet),
    routes: async (daemonSets, reader) =>
      (await findObjectOf(custom, reader)).map((found) => ({
        ...found,
        list: placeOf(custom.path).path,
        workloads: [...daemonSets],
        replacesDefaults: () => true,
      })),
  };
}

/** The ones whose objects have claims, each once. Missing if there are none. */
export function customsWith(claims: readonly Claimed[], customs: readonly CustomAddOn[]): CustomAddOn[] | undefined {
  const claimed = customs.filter(({ object: { kind, namespace, name } }) =>
    claims.some((each) => each.kind === kind && each.namespace === namespace && unpackNames(each.names).includes(name)),
  );
  // Of two for one list, the first is the newer.
  const byList = Map.groupBy(claimed, ({ object, path: list }) => JSON.stringify([object, list]));
  return claimed.length > 0 ? [...byList.values()].flatMap((same) => same.slice(0, 1)) : undefined;
}
