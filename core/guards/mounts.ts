import { cached } from "../../base/cache.ts";
import { fullName, nameOf, type Node, type Pod } from "../../kube/objects.ts";
import type { Finding } from "../report/finding.ts";
import { type Outcome, Scheduler } from "../scheduling/index.ts";
import { driversUsedBy, type Servers } from "../storage/index.ts";
import { about, type GuardCode } from "./findings.ts";
import { specAfter } from "./forecast.ts";
import type { ImpactInput } from "./impact-input.ts";
import { nodesServedBy, type Served } from "./plugins.ts";
import type { Loss } from "./stranding.ts";
import { byValues, byWorkload } from "./subjects.ts";
import { podsThat } from "./workloads.ts";

function podsToSchedule({ state, idle, nextPods }: ImpactInput): Pod[] {
  const next = [...nextPods.specsAfter].map(([pod, spec]) => ({ ...pod, spec: { ...spec, nodeName: undefined } }));
  return state.pods.filter(({ spec }) => !spec.nodeName).concat(idle.users, next);
}

/**
 * Pods that will or may get a node without their CSI plugin, which the scheduler does not look for. They are those
 * that have to move, and those that are yet to be scheduled while a node loses its plugin, as after a drain.
 */
export function findUnmountable(
  input: ImpactInput,
  plugins: Servers,
  losses: readonly Loss[],
  outcomes: readonly Outcome[],
): Finding<GuardCode>[] {
  const { state, changes, forecasts } = input;
  const moving = [...podsThat("moves", outcomes), ...podsThat("noRoom", outcomes)];
  const waiting = losses.length > 0 ? podsToSchedule(input) : [];
  const stranded = new Set(losses.flatMap(({ users }) => users.map(fullName)));
  const uses = [...new Set([...moving, ...waiting])].flatMap((pod) =>
    stranded.has(fullName(pod)) ? [] : driversUsedBy(pod, state).map((driver) => [driver, [pod]] as const),
  );

  const successorOf = (pod: Pod): Pod => ({ ...pod, spec: specAfter(pod, forecasts) });
  let scheduler: Scheduler | undefined;
  /** A node that fits goes to the front of `nodes`, because it will probably do for the next pod too. */
  function fitsOneOf(nodes: Node[], pod: Pod): boolean {
    scheduler ??= new Scheduler(
      state,
      changes.map(({ after }) => after),
    );
    const next = successorOf(pod);
    const index = nodes.findIndex((node) => !scheduler?.obstacleOn(next, node));
    if (index > 0) nodes.unshift(...nodes.splice(index, 1));
    return index >= 0;
  }

  /** The pods that fit one of these nodes, each with those that admit it. Pods that are alike share one list. */
  function admittedBy(nodes: readonly Node[], pods: readonly Pod[]): { pod: Pod; nodes: Node[] }[] {
    if (pods.length === 0) return [];
    const [among, lists] = [new Scheduler({ ...state, pods: [] }, nodes), new Map<readonly Node[], Node[]>()];
    return pods.flatMap((pod) => {
      const admitting = among.nodesFor(successorOf(pod));
      const own = cached(lists, admitting, () => [...admitting]);
      return fitsOneOf(own, pod) ? { pod, nodes: own } : [];
    });
  }

  /** A pod that waits already is worse off only on a node that has the plugin today. */
  function findAtRisk(driver: string, pods: readonly Pod[], served: Served): Finding<GuardCode>[] {
    const hasPlugin = new Set(served.after);
    const lacking = changes.flatMap(({ after }) => (hasPlugin.has(after) ? [] : after));
    const losing = lacking.filter((node) => served.before.has(nameOf(node)));
    const { placed = [], unplaced = [] } = Object.groupBy(pods, ({ spec }) => (spec.nodeName ? "placed" : "unplaced"));
    const risks = [...admittedBy(lacking, placed), ...admittedBy(losing, unplaced)];
    const lists = new Set(risks.map(({ nodes }) => nodes));
    const nodes = [...new Set([...lists].flat().map(nameOf))].sort();
    return about(byWorkload(risks.map(({ pod }) => pod)), "volumesMayNotMount", { driver, nodes });
  }

  return byValues(uses).flatMap(([driver, pods]) => {
    const own = plugins.get(driver);
    const served = own && nodesServedBy(own, input);
    if (!served || served.after.length === changes.length) return [];
    const lost = losses.filter(({ plugin }) => plugin.driver === driver).map(({ change }) => change.after);
    const couldMount = (pod: Pod): boolean =>
      pod.spec.nodeName ? served.before.has(pod.spec.nodeName) : fitsOneOf(lost, pod);
    const { stuck = [], free = [] } = Object.groupBy(pods.filter(couldMount), (pod) =>
      fitsOneOf(served.after, pod) ? "free" : "stuck",
    );
    return [...about(byWorkload(stuck), "volumesMountNowhere", { driver }), ...findAtRisk(driver, free, served)];
  });
}
