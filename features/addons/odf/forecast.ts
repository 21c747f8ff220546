import { isDeepStrictEqual } from "node:util";
import { valueAt, withValueAt } from "../../../base/json.ts";
import type { KubeObject, PodSpec, Toleration } from "../../../kube/objects.ts";
import { covers, tolerationText } from "../../../kube/taints.ts";
import { itemsAt } from "../../../core/overlay/access.ts";
import type { Route } from "./route.ts";
import { type Wanted, wantedOn } from "./wanted.ts";
import type { OdfWorkload, Part } from "./workloads.ts";

/** What ODF's workloads will tolerate once its operators have passed a change on. */
export interface Forecast {
  namespace: string;
  workloads: readonly OdfWorkload[];
  /** The very same spec if the pods are not going to be replaced. */
  specAfter: (part: Part | undefined, spec: PodSpec) => PodSpec;
}

interface Shift {
  wanted: readonly Toleration[];
  lifted: readonly string[];
  /** Whether the route gives its pods anything other than before. */
  isChange: boolean;
}

function shiftOf(route: Route, edited: KubeObject, wanted: Wanted): Shift {
  const [before = [], after = []] = [route.object, edited].map((object) =>
    [...route.implied, ...(itemsAt(object, route.list) as Toleration[])].map(tolerationText),
  );
  const lifted = [...new Set(before)].filter((text) => !after.includes(text));

  // Restated defaults that come or go with their block change nothing. Those that change while it stays do.
  const [was, is] = [route.object, edited].map((object) =>
    valueAt(withValueAt(object, route.list, undefined), route.list.slice(0, -1)),
  );
  const isRestated = route.list[0] === "spec" && was !== undefined && is !== undefined && !isDeepStrictEqual(was, is);
  const isChange = isRestated || lifted.length > 0 || after.some((text) => !before.includes(text));
  return { wanted: wantedOn(route, wanted), lifted, isChange };
}

export function forecast(
  { namespace, workloads }: Omit<Forecast, "specAfter">,
  routes: readonly Route[],
  wanted: Wanted,
  afterOf: (route: Route) => KubeObject,
): Forecast {
  const shifts = new Map<Part | undefined, Shift>();
  for (const route of routes) {
    const shift = shiftOf(route, afterOf(route), wanted);
    for (const part of route.parts) shifts.set(part, shift);
  }

  function specAfter(part: Part | undefined, spec: PodSpec): PodSpec {
    const [shift, present = []] = [shifts.get(part), spec.tolerations];
    if (!shift) return spec;
    // A pod can have a toleration twice, from two lists. Then it keeps one.
    const texts = present.map(tolerationText);
    const kept = present.filter((_, index) => !shift.lifted.some((text) => texts.indexOf(text) === index));
    const added = shift.wanted.filter((toleration) => !kept.some((existing) => covers(existing, toleration)));
    return shift.isChange || added.length > 0 ? { ...spec, tolerations: [...kept, ...added] } : spec;
  }
  return { namespace, workloads, specAfter };
}

/** The workloads that get new pods. */
export function restarting({ workloads, specAfter }: Forecast): OdfWorkload[] {
  return workloads.filter(
    ({ part, spec }) => spec.replicas !== 0 && specAfter(part, spec.template.spec) !== spec.template.spec,
  );
}
