import type { KindedWorkload } from "../../../../core/guards/forecast.ts";
import type { Run } from "../../../../core/steps/run.ts";
import { DAEMON_SETS } from "../../../../kube/collections.ts";
import type { PodSpec, Taint } from "../../../../kube/objects.ts";
import { notPassedOn, type Rollout } from "../../apply/readiness.ts";
import { untilReadyFor } from "../../apply/wait.ts";
import { isNamed, readWorkloads } from "../../apply/workloads.ts";
import { shifted } from "../../shift.ts";
import { lackedBy } from "../../workloads.ts";
import { about } from "../findings.ts";
import { isReachedBy, rollsOut } from "../forecast.ts";
import type { Awaited, KeptWait } from "./awaited.ts";

function lackingTolerations({ from, workloads: names, wanted }: Awaited, live: readonly KindedWorkload[]): string[] {
  return names.flatMap((name) => {
    const workload = live.find(isNamed(name));
    const label = `${name.kind} ${name.namespace}/${name.name}`;
    // An operator may replace a Deployment by one of another name.
    if (!workload) return name.kind === DAEMON_SETS.kind ? `${label} (it is gone)` : [];
    const lacking = lackedBy(workload, wanted);
    return lacking.length > 0 ? `${label} (${notPassedOn(lacking, from)})` : [];
  });
}

function rolloutOf(awaited: readonly Awaited[], live: readonly KindedWorkload[]): Rollout {
  const routes = awaited.map((each) => ({
    ...each,
    workloads: live.filter((workload) => each.workloads.some((name) => isNamed(name)(workload))),
    after: (spec: PodSpec): PodSpec => shifted(spec, { wanted: each.wanted, lifted: [], isChange: false }),
  }));
  return {
    workloads: live,
    lacking: awaited.flatMap((each) => lackingTolerations(each, live)),
    daemons: routes.flatMap((route) =>
      route.workloads
        .filter((each) => each.kind === DAEMON_SETS.kind && rollsOut(each, route))
        .map((daemonSet) => ({ daemonSet, spec: route.after(daemonSet.spec.template.spec) })),
    ),
    specAfter: (pod) => routes.find((route) => isReachedBy(pod, route))?.after(pod.spec) ?? pod.spec,
  };
}

/** Holds back the taints until every kept add-on can live with them. */
export async function untilHeld(
  { awaited: all, stallTimeoutMs }: KeptWait,
  newTaints: ReadonlyMap<string, readonly Taint[]>,
  run: Run,
): Promise<void> {
  const awaited = all.filter(({ lags }) => !lags || newTaints.size > 0);
  const names = awaited.flatMap(({ workloads }) => workloads);
  if (names.length === 0) return;
  const look = async (): Promise<Rollout> => rolloutOf(awaited, await readWorkloads(run.api, names));
  run.warn(about(await untilReadyFor(newTaints, { what: "add-ons", stallTimeoutMs, look }, run), "addOnsNotWaitedFor"));
}
