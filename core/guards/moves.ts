import { cached } from "../../base/cache.ts";
import { STATEFUL_SETS } from "../../kube/collections.ts";
import { byName, nameOf, type Node, type Pod } from "../../kube/objects.ts";
import { type Finding, gather } from "../report/finding.ts";
import { nodeSubject } from "../report/subject.ts";
import { type Placement, replicasOf, Scheduler, workloadKey, workloadOf } from "../scheduling/index.ts";
import { driversUsedBy, type Servers } from "../storage/index.ts";
import { type Cause, detailsOf } from "./causes.ts";
import { about, type GuardCode } from "./findings.ts";
import { type Forecast, keyOf, type KindedWorkload } from "./forecast.ts";
import type { ImpactInput } from "./impact-input.ts";
import { nodesServedBy } from "./plugins.ts";
import { byValues, byWorkload } from "./subjects.ts";

/** A replica of a service that the run moves. */
interface Mover {
  forecast: Forecast;
  /** Missing for one that has no pod just now. */
  pod?: Pod;
  successor: Pod;
}

/** Just as many as the workload has replicas. A live pod is the better model, because admission has added to it. */
function moversOf(workload: KindedWorkload, pods: readonly Pod[], forecast: Forecast): Mover[] {
  const named = byName(pods);
  return replicasOf(workload).map((replica, index) => {
    const pod = workload.kind === STATEFUL_SETS.kind ? named.get(nameOf(replica)) : pods[index];
    const model = pod ?? replica;
    return { forecast, pod, successor: { ...model, spec: { ...forecast.specAfter(model), nodeName: undefined } } };
  });
}

function causesOn(nodes: readonly Node[], pod: Pod, scheduler: Scheduler): Cause[] {
  const obstacles = nodes.flatMap((node) => scheduler.obstacleOn(pod, node) ?? []);
  const causes = obstacles.map((each): [Cause, []] => [{ rule: each.rule, details: detailsOf(each) }, []]);
  return byValues(causes).map(([cause]) => cause);
}

function findNoPlace({ forecast, successor }: Mover, placement: Placement, scheduler: Scheduler): Finding<GuardCode>[] {
  const to = forecast.move?.to;
  if (!to || placement.verdict === "fits") return [];
  const { kind, namespace, name } = workloadOf(successor);
  return about([{ type: "workload", kind, namespace, name }], "serviceHasNoPlace", {
    service: forecast.title,
    pool: to.pool,
    causes: causesOn(to.nodes, successor, scheduler),
    shortages: placement.verdict === "noRoom" ? placement.shortages : [],
  });
}

/** The scheduler does not look for CSI plugins. So on a pool, every node that it could choose must have them. */
function findMissingPlugins(
  movers: readonly Mover[],
  scheduler: Scheduler,
  input: ImpactInput,
  plugins: Servers,
): Finding<GuardCode>[] {
  const served = new Map<string, Map<string, Node>>();
  return movers.flatMap(({ forecast: { title: service, move }, pod, successor }) =>
    driversUsedBy(pod ?? successor, input.state).flatMap((driver): Finding<GuardCode>[] => {
      const own = plugins.get(driver);
      if (!own) return [];
      const nodes = cached(served, driver, () => byName(nodesServedBy(own, input).after));
      const admits = (node: Node): boolean => !scheduler.ownObstacleOn(successor, node);
      if (!move?.to)
        return nodes.values().some(admits) ? [] : about(byWorkload([successor]), "volumesMountNowhere", { driver });
      const lacking = move.to.nodes.filter((node) => !nodes.has(nameOf(node)) && admits(node));
      return about(lacking.map(nodeSubject), "serviceLacksPlugin", { service, driver, pool: move.to.pool });
    }),
  );
}

/**
 * Plays through the moves of services, which come before any new taint. Unlike a restart at some later time, they find
 * all other pods where they are now, and cordons count. Gives the cluster as they leave it, for the other guards.
 */
export function playMoves(
  input: ImpactInput,
  plugins: Servers,
): { moved: ImpactInput; findings: Finding<GuardCode>[] } {
  const { state, forecasts, changes } = input;
  const moving = forecasts.flatMap((forecast) =>
    (forecast.move?.workloads ?? []).map((workload) => ({ forecast, workload, key: keyOf(workload) })),
  );
  if (moving.length === 0) return { moved: input, findings: [] };

  const keys = new Set(moving.map(({ key }) => key));
  const podsOf = Map.groupBy(state.pods, (pod) => {
    const key = workloadKey(workloadOf(pod));
    return keys.has(key) ? key : undefined;
  });
  const others = podsOf.get(undefined) ?? [];
  const movers = moving.flatMap(({ forecast, workload, key }) => moversOf(workload, podsOf.get(key) ?? [], forecast));
  const scheduler = new Scheduler(
    { ...state, pods: others.concat(movers.map(({ successor }) => successor)) },
    changes.map(({ after }) => after),
    { heedsPassingTaints: true },
  );

  const findings: Finding<GuardCode>[] = [];
  const [placed, pods]: [Mover[], Pod[]] = [[], []];
  for (const mover of movers) {
    const { forecast, pod, successor } = mover;
    const placement = scheduler.move(successor);
    findings.push(...findNoPlace(mover, placement, scheduler));
    if (placement.verdict === "fits") {
      placed.push(mover);
      pods.push({ ...successor, spec: { ...successor.spec, nodeName: placement.node } });
    }
    // One that leaves its pool and finds no place is for the other guards, where consent can let it through.
    else if (pod && !forecast.move?.to) pods.push(pod);
  }
  return {
    moved: { ...input, state: { ...state, pods: others.concat(pods) } },
    findings: gather([...findings, ...findMissingPlugins(placed, scheduler, input, plugins)]),
  };
}
