import type { Finding } from "../../../core/report/finding.ts";
import { type RuledOut, Scheduler, workloadOf } from "../../../core/scheduling/index.ts";
import { reaches, routesOf } from "../../../features/addons/odf/index.ts";
import { fullName, type Pod } from "../../../kube/objects.ts";
import { obstaclesText } from "../obstacles.ts";
import { aboutPods } from "../workloads.ts";
import { routeText } from "./coverage.ts";
import { finding, type Holdup } from "./findings.ts";
import { NODE_RULES, unadmitted } from "./misplaced.ts";
import type { Snapshot } from "./snapshot.ts";
import type { Status } from "./status.ts";

/** Ceph's and NooBaa's, whether ODF runs them or Rook alone. A canary only tries a node out for a mon. */
const STORAGE_DAEMON = /^(rook-ceph-(mon|mgr|osd|mds|rgw|nfs)-(?!prepare-|.*-canary$)|noobaa-(core|db))/;

type Waiting = Holdup & { pod: Pod; isStorageDaemon: boolean };

/** The scheduler's own words, if it has tried the pod and found no node. */
function refusalOf({ status }: Pod): string | undefined {
  return status?.conditions?.find(({ reason }) => reason === "Unschedulable")?.message;
}

/** The list in ODF's settings that a daemon takes its tolerations from. */
function sourceFinder({ discovery: { odf, workloads } }: Snapshot): (pod: Pod) => string | undefined {
  const routes = odf ? routesOf(odf, workloads).routes : [];
  const named = new Map(workloads.map((each) => [fullName(each), each]));
  return (pod) => {
    const workload = named.get(fullName({ metadata: workloadOf(pod) }));
    const route = workload && routes.find((each) => reaches(each, workload));
    return route && routeText(route);
  };
}

/**
 * The pods that taints or labels keep Pending, and the storage daemons that are Pending for any reason. `scheduler`
 * goes by lasting taints alone.
 */
export function findWaiting(snapshot: Snapshot, scheduler: Scheduler): Waiting[] {
  const { state, nodes } = snapshot;
  const unplaced = state.pods.filter(({ spec }) => !spec.nodeName);
  if (unplaced.length === 0) return [];
  const asItIs = new Scheduler(state, nodes, { heedsPassingTaints: true });
  const sourceOf = sourceFinder(snapshot);
  const obstaclesFor = (pod: Pod, by: Scheduler): RuledOut[] => {
    const placement = by.placement(pod);
    return placement.verdict === "nowhere" ? placement.obstacles : [];
  };

  function holdupOf(pod: Pod, isStorageDaemon: boolean): Holdup | undefined {
    const lasting = obstaclesFor(pod, scheduler);
    const [nearest] = lasting;
    if (nearest?.rule === "taints") return { cause: "taints", reason: obstaclesText(lasting), object: sourceOf(pod) };
    if (nearest && NODE_RULES.includes(nearest.rule)) return { cause: "labels", reason: obstaclesText(lasting) };
    const passing = nearest ? [] : obstaclesFor(pod, asItIs);
    if (passing.length > 0)
      return { cause: "maintenance", reason: "the nodes that they can run on are cordoned, down or in maintenance" };
    if (nearest && (isStorageDaemon || lasting.some(({ rule }) => rule === "taints")))
      return { cause: "other", reason: obstaclesText(lasting) };
    const refusal = isStorageDaemon ? refusalOf(pod) : undefined;
    return refusal === undefined ? undefined : { cause: "other", reason: `the scheduler finds no node ("${refusal}")` };
  }
  return unplaced.flatMap((pod) => {
    const isStorageDaemon = STORAGE_DAEMON.test(workloadOf(pod).name);
    const holdup = holdupOf(pod, isStorageDaemon);
    return holdup ? { ...holdup, pod, isStorageDaemon } : [];
  });
}

export function pendingOf(waiting: readonly Waiting[]): Status["pending"] {
  return [true, false].flatMap((isStorageDaemon) =>
    unadmitted(waiting.filter((each) => each.isStorageDaemon === isStorageDaemon)).map((each) => ({
      ...each,
      isStorageDaemon,
    })),
  );
}

export function pendingFindings(waiting: readonly Waiting[]): Finding[] {
  return aboutPods(
    waiting.map(({ pod, isStorageDaemon, ...holdup }) => ({
      pod,
      finding: finding(isStorageDaemon ? "storageDaemonsPending" : "podsPending", holdup),
    })),
  );
}
