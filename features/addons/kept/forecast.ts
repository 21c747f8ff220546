import type { Forecast } from "../../../core/guards/forecast.ts";
import { itemsAt } from "../../../core/overlay/codecs.ts";
import { readLedger } from "../../../core/overlay/ledger.ts";
import type { OverlayPlan } from "../../../core/overlay/plan.ts";
import { itemSlot } from "../../../kube/list-items.ts";
import {
  type KubeObject,
  namespaceOf,
  type Pod,
  type PodSpec,
  type Toleration,
  type Workload,
} from "../../../kube/objects.ts";
import { selects } from "../../../kube/selectors.ts";
import { keepsOldPods } from "../../../kube/workloads.ts";
import { missingFrom, type Shift, shifted } from "../shift.ts";
import { isPodOf } from "../workloads.ts";
import { defaultsOf } from "./entries.ts";
import { keyOf } from "../reader.ts";
import type { Route } from "./route.ts";
import type { Kept } from "./wanted.ts";

/** A route, and what this run does to its list. */
export interface Planned extends Kept, Shift {
  after: KubeObject;
  /** The items that it gains. */
  added: Toleration[];
}

export function withShifts(routes: readonly Kept[], { objects }: OverlayPlan): Planned[] {
  const afters = new Map(objects.map(({ source, after }) => [keyOf({ source, object: after }), after]));
  return routes.map((route) => {
    const { object, list } = route;
    const after = afters.get(keyOf(route)) ?? object;
    const [had = [], has = []] = [object, after].map((each) => itemsAt(each, list) as Toleration[]);
    const [added, gone] = [missingFrom(had, has), missingFrom(has, had)];
    // A default that berth restated is in effect again once the list has gone.
    const taken = gone.filter((item) => readLedger(object).entries[itemSlot(list, item)]?.props === undefined);
    const lifted = [...taken, ...(added.length > 0 ? defaultsOf(route).lost : [])];
    return { ...route, after, added, lifted, isChange: added.length + gone.length > 0 };
  });
}

/** Whether a change of the template gets to the workload's running pods. */
export function rollsOut(workload: Workload, { deletesPods = false }: Pick<Route, "deletesPods">): boolean {
  return deletesPods || !keepsOldPods(workload);
}

export function isReachedBy(pod: Pod, route: Pick<Route, "workloads" | "barePods" | "deletesPods">): boolean {
  const workload = route.workloads.find((each) => isPodOf(each, pod));
  if (workload) return rollsOut(workload, route);
  return route.barePods !== undefined && selects(route.barePods, pod.metadata.labels);
}

/** For the routes of one add-on in one namespace. The guards list DaemonSets by themselves, so those go by name. */
function forecastOf(addOn: string, namespace: string, routes: readonly Planned[]): Forecast {
  const routeOf = (object: Pod | Workload): Planned | undefined =>
    routes.find((route) =>
      "template" in object.spec
        ? route.workloads.some(
            ({ metadata }) => metadata.uid === object.metadata.uid && metadata.name === object.metadata.name,
          )
        : isReachedBy(object as Pod, route),
    );
  function after(object: Pod | Workload, spec: PodSpec): PodSpec {
    const route = routeOf(object);
    return route ? shifted(spec, route) : spec;
  }
  const traits = routes.flatMap((route) => route.traits ?? []);
  return {
    title: addOn,
    namespace,
    has: (object) => routeOf(object) !== undefined,
    poolSettingFor: () => `keep: [${addOn}]`,
    workloads: [...new Set(routes.flatMap(({ workloads }) => workloads))].filter(
      (each) => namespaceOf(each) === namespace,
    ),
    templateAfter: (workload) => after(workload, workload.spec.template.spec),
    specAfter: (pod) => after(pod, pod.spec),
    driverOf: () => undefined,
    isFollower: () => false,
    holdsData: () => false,
    isFailureDomain: () => false,
    ...traits[0],
    restingPods: traits.flatMap(({ restingPods = [] }) => restingPods),
  };
}

export function forecastsOf(routes: readonly Planned[]): Forecast[] {
  return [...Map.groupBy(routes, ({ addOn }) => addOn)].flatMap(([addOn, own]) => {
    const namespaces = new Set(own.flatMap(({ workloads }) => workloads.map(namespaceOf)));
    return [...namespaces].map((namespace) => forecastOf(addOn, namespace, own));
  });
}
