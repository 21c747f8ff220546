import { nodeSubject, type Subject } from "../../../core/report/subject.ts";
import type { Run } from "../../../core/steps/run.ts";
import { waitFor } from "../../../core/steps/wait.ts";
import { namespaceOf, type Taint } from "../../../kube/objects.ts";
import { deniedPods } from "./denied-pods.ts";
import { lookAtNodes, type NodesNow, outstandingIn, type Rollout } from "./readiness.ts";

export const HELD_BACK = "No taint was applied. Fix the cause and run pulumi up again, which continues from here.";

const NO_NODES: NodesNow = { pods: [], newTaints: [], down: [] };

interface Awaited {
  /** Completes "Waiting for …". */
  what: string;
  stallTimeoutMs: number;
  look: () => Promise<Rollout>;
}

/** A DaemonSet rolls over all nodes in an order of its own, and may reach the awaited ones last. */
function headwayOf({ daemons }: Rollout): number {
  return daemons.reduce((sum, { daemonSet }) => sum + (daemonSet.status?.updatedNumberScheduled ?? 0), 0);
}

/** Only a NoExecute taint makes other pods than those of DaemonSets matter. */
function namespacesToWatch({ workloads, daemons }: Rollout, taints: readonly Taint[]): string[] {
  const evicts = taints.some(({ effect }) => effect === "NoExecute");
  return [...new Set((evicts ? workloads : daemons.map(({ daemonSet }) => daemonSet)).map(namespaceOf))];
}

/**
 * Holds back the taints until an add-on can live with them, and gives the nodes that were passed over as not Ready.
 * It waits for the pod templates first, because until those have changed it would list nodes and pods for nothing.
 */
export async function untilReadyFor(
  newTaints: ReadonlyMap<string, readonly Taint[]>,
  { what, stallTimeoutMs, look }: Awaited,
  run: Run,
): Promise<Subject[]> {
  async function until(lookFurther: () => Promise<NodesNow>): Promise<[Rollout, NodesNow]> {
    let seen!: [Rollout, NodesNow];
    async function outstanding(): Promise<string[]> {
      seen = await Promise.all([look(), lookFurther()]);
      const left = outstandingIn(...seen);
      const daemonSets = left.length > 0 ? seen[0].daemons.map(({ daemonSet }) => daemonSet) : [];
      return [...(await deniedPods(run.api, daemonSets)), ...left];
    }
    await waitFor({ what, stallTimeoutMs, outstanding, headway: () => headwayOf(seen[0]), advice: HELD_BACK }, run);
    return seen;
  }

  const [rollout] = await until(() => Promise.resolve(NO_NODES));
  if (newTaints.size === 0) return [];
  const namespaces = namespacesToWatch(rollout, [...newTaints.values()].flat());
  const [, { down }] = await until(() => lookAtNodes(run.api, namespaces, newTaints));
  return down.filter((name) => newTaints.has(name)).map(nodeSubject);
}
