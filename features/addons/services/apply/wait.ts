import { hasCode } from "../../../../base/errors.ts";
import type { KindedWorkload } from "../../../../core/guards/forecast.ts";
import type { Run } from "../../../../core/steps/run.ts";
import { waitFor } from "../../../../core/steps/wait.ts";
import type { KubeApi } from "../../../../kube/api.ts";
import { PODS, within } from "../../../../kube/collections.ts";
import { isReady, nameOf, type Pod, type Workload } from "../../../../kube/objects.ts";
import { isAlive, whyNotReady } from "../../../../kube/pods.ts";
import { isRolling } from "../../../../kube/workloads.ts";
import { isNamed, readWorkloads, type WorkloadName } from "../../apply/workloads.ts";
import { missingFrom } from "../../shift.ts";
import { isPodOf } from "../../workloads.ts";
import { about } from "../findings.ts";
import { lacks } from "../forecast.ts";
import type { Placement } from "../service.ts";

/** A workload that gets new pods. */
export interface Awaited extends WorkloadName {
  /** As the plan saw it. */
  generation: number;
  /** Missing if it goes back to where it was. */
  wanted?: Placement;
  dropped: Placement;
  /** Its stale tolerations go in a second write. */
  isLiftedLater?: boolean;
}

/** A service that was broken anyway must not keep a destroy from ending. The guards look again before the next step. */
const MOST_WAIT_ON_RETURN_MS = 5 * 60_000;

/** What was dropped may be the operator's default too. So a workload that goes back needs only a new template. */
function hasTakenChange(workload: Workload, { wanted, dropped, generation }: Awaited): boolean {
  const { nodeSelector = {}, tolerations = [] } = workload.spec.template.spec;
  const isRid =
    Object.entries(dropped.nodeSelector).every(([key, value]) => nodeSelector[key] !== value) &&
    missingFrom(tolerations, dropped.tolerations).length === dropped.tolerations.length;
  return wanted ? isRid && !lacks(workload, wanted) : isRid || (workload.metadata.generation ?? 0) > generation;
}

function troubleOf(awaited: Awaited, workload: Workload | undefined, pods: readonly Pod[]): string | undefined {
  if (!workload) return awaited.wanted && "it is gone";
  if (!hasTakenChange(workload, awaited)) return "its operator has not applied the change yet";
  const [{ replicas = 1 }, { updatedReplicas = 0, readyReplicas = 0 }] = [workload.spec, workload.status ?? {}];
  if (!isRolling(workload) && readyReplicas >= replicas) return undefined;
  const waiting = pods.find((pod) => isPodOf(workload, pod) && !isReady(pod));
  const why = waiting ? `; ${nameOf(waiting)}: ${whyNotReady(waiting)}` : "";
  return `${updatedReplicas} of ${replicas} replaced, ${readyReplicas} Ready${why}`;
}

async function readPods(api: KubeApi, awaited: readonly Awaited[]): Promise<Pod[]> {
  const namespaces = [...new Set(awaited.map(({ namespace }) => namespace))];
  return (await Promise.all(namespaces.map((each) => api.list(within(each, PODS), { keep: isAlive })))).flat();
}

/** Waits until every replica of these workloads is a new one, and Ready. */
export async function untilMoved(all: readonly Awaited[], stallTimeoutMs: number, run: Run): Promise<void> {
  let [live, behind]: [KindedWorkload[], readonly Awaited[]] = [[], []];
  function wait(awaited: readonly Awaited[], timeoutMs: number): Promise<void> {
    async function outstanding(): Promise<string[]> {
      live = await readWorkloads(run.api, awaited);
      behind = awaited.filter((each) => troubleOf(each, live.find(isNamed(each)), []));
      const pods = await readPods(run.api, behind);
      return behind.map(
        (each) => `${each.namespace}/${each.name} (${troubleOf(each, live.find(isNamed(each)), pods) ?? ""})`,
      );
    }
    const headway = (): number => live.reduce((sum, { status }) => sum + (status?.updatedReplicas ?? 0), 0);
    const advice =
      "Fix the cause and run pulumi up again, which continues from here. To move a service back, remove it from runs.";
    return waitFor({ what: "services", stallTimeoutMs: timeoutMs, outstanding, headway, advice }, run);
  }

  const { onPool = [], returning = [] } = Object.groupBy(all, ({ wanted }) => (wanted ? "onPool" : "returning"));
  await wait(onPool, stallTimeoutMs);
  await wait(returning, Math.min(stallTimeoutMs, MOST_WAIT_ON_RETURN_MS)).catch((error: unknown) => {
    if (!hasCode(error, "stalled")) throw error;
    run.warn(
      about(
        behind.map(({ kind, namespace, name }) => ({ type: "workload", kind, namespace, name })),
        "serviceNotBack",
      ),
    );
  });
}
