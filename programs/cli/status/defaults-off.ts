import { type Finding, gather } from "../../../core/report/report.ts";
import { monsApart } from "../../../features/addons/odf/defaults.ts";
import type { Odf } from "../../../features/addons/odf/objects.ts";
import { BEHAVIOUR, during, type Release } from "../../../features/addons/odf/releases.ts";
import type { Route } from "../../../features/addons/odf/route.ts";
import { routesOf } from "../../../features/addons/odf/routes.ts";
import type { OdfWorkload } from "../../../features/addons/odf/workloads.ts";
import type { Json } from "../../../base/json.ts";
import { type KubeObject, nameOf, type Toleration } from "../../../kube/objects.ts";
import { covers, tolerationText } from "../../../kube/taints.ts";
import { itemsAt, read } from "../../../core/overlay/access.ts";
import { placeOf, type Slot, slotOf } from "../../../core/overlay/slot.ts";

const WARNING = { level: "warning", topic: "defaults" } as const;

function unrecorded<T extends KubeObject>(object: T): T {
  return { ...object, metadata: { ...object.metadata, annotations: {} } };
}

/** The installation before anyone wrote a toleration. What berth would restate there is what an edit switches off. */
function untouched(odf: Odf): Odf {
  return {
    ...odf,
    storageClusters: odf.storageClusters.map((cluster) => ({
      ...unrecorded(cluster),
      spec: { ...cluster.spec, placement: {} },
    })),
    drivers: odf.drivers.map((driver) => ({ ...unrecorded(driver), spec: {} })),
    rookConfig: odf.rookConfig && { ...unrecorded(odf.rookConfig), data: {} },
  };
}

/** By block, what that block switches off. berth reaches the mons through `all`, but a hand edit may use their key. */
function defaultsOf({ parts, object, scaffolding }: Route, release: Release): Route["scaffolding"] {
  const apart = parts.includes("all") && !during(BEHAVIOUR.placementMerges, release) && monsApart(object);
  const mon = ["spec", "placement", "mon"];
  return apart ? { ...scaffolding, [slotOf(mon)]: { [slotOf([...mon, "podAntiAffinity"])]: apart } } : scaffolding;
}

/** Some builds add the default toleration back, so the workloads have the last word. */
function lostToleration(
  route: Route,
  live: KubeObject,
  wanted: Toleration,
  workloads: readonly OdfWorkload[],
): boolean {
  const lacks = (tolerations: readonly Toleration[] = []): boolean => !tolerations.some((each) => covers(each, wanted));
  const reached = workloads.filter(({ part }) => part !== undefined && route.parts.includes(part));
  return (
    lacks(itemsAt(live, route.list) as Toleration[]) &&
    reached.some(({ spec }) => lacks(spec.template.spec.tolerations))
  );
}

/** The defaults of ODF that are off because somebody's block or list stands in their place. */
export function findDefaultsOff(odf: Odf, workloads: readonly OdfWorkload[]): Finding[] {
  const objects = [...odf.storageClusters, ...odf.drivers, ...(odf.rookConfig ? [odf.rookConfig] : [])];

  function check(route: Route, live: KubeObject, parent: Slot, [slot, value]: [Slot, Json]): Finding[] {
    const where = `${route.kind} ${nameOf(live)}`;
    if (placeOf(slot).item !== undefined) {
      const toleration = value as Toleration;
      if (!lostToleration(route, live, toleration, workloads)) return [];
      const message = `On ${where}, ODF's default toleration ${tolerationText(toleration)} is switched off by`;
      return [{ ...WARNING, message, names: [parent], cure: "Add it to each of those lists." }];
    }
    if (read(live, slot) !== undefined) return [];
    const field = slotOf(placeOf(slot).path.slice(placeOf(parent).path.length));
    const message = `On ${where}, ${parent} switches off ODF's default ${field}.`;
    return [{ ...WARNING, message, cure: `Set ${slot} to ${JSON.stringify(value)}` }];
  }

  const findings = routesOf(untouched(odf), workloads).routes.flatMap((route) => {
    const live = objects.find(
      ({ metadata }) => metadata.uid === route.object.metadata.uid && metadata.name === nameOf(route.object),
    );
    return Object.entries(defaultsOf(route, odf.release)).flatMap(([parent, entries]) =>
      live && read(live, parent) !== undefined
        ? Object.entries(entries).flatMap((entry) => check(route, live, parent, entry))
        : [],
    );
  });
  const emptied = routesOf(odf, workloads).emptied.map((key) => ({
    ...WARNING,
    message: "All of ODF's default placement is switched off by these empty keys of the StorageCluster",
    names: [`spec.placement.${key}`],
    cure: "Unless that is meant, delete them.",
  }));
  return gather([...findings, ...emptied]);
}
