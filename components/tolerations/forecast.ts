import type { KubeObject, PodSpec, Toleration } from "../../kube/objects.ts";
import { covers, tolerationText } from "../../kube/taints.ts";
import { itemsAt } from "../../overlay/access.ts";
import type { Route } from "./route.ts";
import { type Wanted, wantedOn } from "./wanted.ts";
import type { OdfWorkload, Part } from "./workloads.ts";

/** What ODF's workloads will tolerate once its operators have passed a change on. */
export interface Forecast {
  namespace: string;
  workloads: readonly OdfWorkload[];
  /** The very same spec if its tolerations stay as they are. */
  specAfter: (part: Part | undefined, spec: PodSpec) => PodSpec;
}

interface Shift {
  wanted: readonly Toleration[];
  lifted: ReadonlySet<string>;
}

export function forecast(
  { namespace, workloads }: Omit<Forecast, "specAfter">,
  routes: readonly Route[],
  wanted: Wanted,
  afterOf: (route: Route) => KubeObject,
): Forecast {
  const shifts = new Map<Part | undefined, Shift>();
  for (const route of routes) {
    const [before = [], after = []] = [route.object, afterOf(route)].map(
      (object) => itemsAt(object, route.list) as Toleration[],
    );
    const staying = new Set([...route.implied, ...after].map(tolerationText));
    const lifted = new Set(before.map(tolerationText).filter((text) => !staying.has(text)));
    for (const part of route.parts) shifts.set(part, { wanted: wantedOn(route, wanted), lifted });
  }

  function specAfter(part: Part | undefined, spec: PodSpec): PodSpec {
    const [shift, present = []] = [shifts.get(part), spec.tolerations];
    if (!shift) return spec;
    const kept = present.filter((toleration) => !shift.lifted.has(tolerationText(toleration)));
    const added = shift.wanted.filter((toleration) => !kept.some((existing) => covers(existing, toleration)));
    return kept.length === present.length && added.length === 0 ? spec : { ...spec, tolerations: [...kept, ...added] };
  }
  return { namespace, workloads, specAfter };
}

/** The workloads that get new pods. */
export function restarting({ workloads, specAfter }: Forecast): OdfWorkload[] {
  return workloads.filter(
    ({ part, spec }) => spec.replicas !== 0 && specAfter(part, spec.template.spec) !== spec.template.spec,
  );
}
