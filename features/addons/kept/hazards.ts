import { valueAt } from "../../../base/json.ts";
import type { NodeChange } from "../../../core/guards/node-changes.ts";
import type { Finding } from "../../../core/report/finding.ts";
import { nodeSubject, objectSubject, workloadSubject } from "../../../core/report/subject.ts";
import { fullName, namespaceOf, type Workload } from "../../../kube/objects.ts";
import { fits, wantsNode } from "../../../kube/scheduling.ts";
import { taintText, tolerates } from "../../../kube/taints.ts";
import type { PoolWithNodes } from "../../pools/index.ts";
import { nodesByBlockingTaint } from "../coverage.ts";
import { shifted } from "../shift.ts";
import { isIngressCanary, isUnmanaged, lackedBy } from "../workloads.ts";
import { findDisksAtRisk } from "./disks.ts";
import { defaultsOf } from "./entries.ts";
import { about, finding, type KeptCode } from "./findings.ts";
import type { Planned } from "./forecast.ts";
import { addOnOf, addOnsWith, type KeepConfig, names, STORAGE } from "./names.ts";
import type { KeptSnapshot } from "./read.ts";
import { routesFor, taintsOf } from "./wanted.ts";

type Findings = Finding<KeptCode>[];

function isLacking({ workloads, wanted }: Planned): boolean {
  return workloads.some((workload) => lackedBy(workload, wanted).length > 0);
}

/** An operator that has been told to stand still passes nothing on, so the wait for it could not end. */
function findUnmanaged(route: Planned): Findings {
  const isOff = isUnmanaged(route.object) && isLacking(route);
  return about(isOff ? [objectSubject(route.source, route.object)] : [], "addOnUnmanaged", { addOn: route.addOn });
}

/** Taints that others have set, and that keep a kept DaemonSet off nodes of its pool all the same. */
function findGaps(route: Planned, members: readonly PoolWithNodes[]): Findings {
  const daemonSets = route.workloads.filter(({ kind }) => kind === "DaemonSet");
  const templates = daemonSets.map(({ spec }) => shifted(spec.template.spec, route));
  return members
    .filter(({ pool }) => route.pools.includes(pool))
    .flatMap((member) =>
      nodesByBlockingTaint(templates, member).flatMap(([taint, nodes]) =>
        about(nodes, "taintBlocksAddOn", { addOn: route.addOn, pool: member.pool.name, taint }),
      ),
    );
}

/** The nodes that a DaemonSet leaves, because its new list replaces a default that berth cannot restate. */
function findLostNodes(route: Planned, changes: readonly NodeChange[]): Findings {
  if (route.added.length === 0 || defaultsOf(route).lost.length === 0) return [];
  return route.workloads.flatMap((workload) => {
    const now = workload.spec.template.spec;
    const next = shifted(now, route);
    const nodes = changes.flatMap(({ after }) => (fits(now, after) && !fits(next, after) ? nodeSubject(after) : []));
    return about(nodes, "defaultTolerationLost", { addOn: route.addOn, daemonSet: fullName(workload) });
  });
}

/** Those that cannot run on the pool anyway need no toleration. */
function findOsdsOutOfReach(
  { osdsOnClaims = [], pools, object }: Planned,
  members: readonly PoolWithNodes[],
): Findings {
  return members
    .filter(({ pool }) => pools.includes(pool))
    .flatMap(({ pool, nodes }) =>
      taintsOf(pool).flatMap((taint) => {
        const shutOut = osdsOnClaims.filter(
          ({ spec: { template } }) =>
            !tolerates(template.spec.tolerations, taint) && nodes.some((node) => wantsNode(template.spec, node)),
        );
        const values = { cluster: fullName(object), taint: taintText(taint) };
        return about(shutOut.map(workloadSubject), "osdsIgnorePlacement", values);
      }),
    );
}

/** What a change of its list does beyond restarting its workloads. A destroy is told of it too. */
export function findHarm(route: Planned): Findings {
  return route.isChange || (route.lags && isLacking(route)) ? (route.hazards ?? []) : [];
}

export function findHazards(
  route: Planned,
  members: readonly PoolWithNodes[],
  changes: readonly NodeChange[],
): Findings {
  return [
    ...findUnmanaged(route),
    ...findDisksAtRisk(route, members, changes),
    ...findLostNodes(route, changes),
    ...findGaps(route, members),
    ...findOsdsOutOfReach(route, members),
  ];
}

function unknownOperator(daemonSet: Workload): Finding<KeptCode> {
  const [owner] = daemonSet.metadata.ownerReferences ?? [];
  const apiVersion = valueAt(owner, ["apiVersion"]) as string | undefined;
  return finding("operatorUnknown", {
    daemonSet: fullName(daemonSet),
    object: owner && { apiVersion, kind: owner.kind, namespace: namespaceOf(daemonSet), name: owner.name },
  });
}

/** Words that stand for nothing here, and DaemonSets that need a toleration which berth has nowhere to write. */
export function findUnkept(
  members: readonly PoolWithNodes[],
  { addons }: KeepConfig,
  snapshot: KeptSnapshot,
): Findings {
  const addOns = addOnsWith(addons);
  const reached = new Set([
    ...snapshot.ofOdf,
    ...snapshot.routes.flatMap((each) => (each.isFormer ? [] : each.workloads)),
  ]);
  return members.flatMap(({ pool, nodes }) =>
    pool.keep.flatMap((word): Findings => {
      const named = snapshot.named.get(word) ?? [];
      const isFound = word === STORAGE || named.some((each) => !snapshot.ofOdf.includes(each));
      if (!isFound && routesFor(word, snapshot).length === 0)
        return [finding("addOnNotFound", { word, pool: pool.name })];

      const isShutOut = ({ spec: { template } }: Workload): boolean =>
        taintsOf(pool).some((taint) => !tolerates(template.spec.tolerations, taint)) &&
        (nodes.length === 0 || nodes.some((node) => wantsNode(template.spec, node)));
      return named
        .filter(
          (each) => !reached.has(each) && isShutOut(each) && !pool.keepOff.some((off) => names(off, each, addOns)),
        )
        .map((daemonSet) => {
          if (isIngressCanary(daemonSet)) return finding("canaryCannotBeKept", { daemonSet: fullName(daemonSet) });
          const custom = addons.find(({ name }) => name === addOnOf(daemonSet, addOns)?.name);
          return custom
            ? finding("addOnObjectMissing", { addOn: custom.name, ...custom.object })
            : unknownOperator(daemonSet);
        });
    }),
  );
}
