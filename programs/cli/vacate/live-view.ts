import { budgetFinder } from "../../../core/guards/budgets.ts";
import type { WorkloadRef } from "../../../core/scheduling/index.ts";
import type { Pool } from "../../../features/pools/index.ts";
import type { KubeApi } from "../../../kube/api.ts";
import { NODES } from "../../../kube/collections.ts";
import { nameOf, type Node, type Pod, type Workload } from "../../../kube/objects.ts";
import { podsOn } from "../../../kube/pods.ts";
import { endProgress, progressIfSlow } from "../terminal.ts";
import { type Cluster, readCluster } from "./cluster.ts";
import { judgeFor, type Verdict } from "./judge.ts";
import { isUnwelcome } from "./plan.ts";
import { isOf, readReplicas, type Replicas } from "./replicas.ts";

const FULL_READ_EVERY_MS = 60_000;

function withPods(cluster: Cluster, isStale: (pod: Pod) => boolean, fresh: readonly Pod[]): Cluster {
  const uids = new Set(fresh.map(({ metadata }) => metadata.uid));
  const kept = cluster.state.pods.filter((pod) => !isStale(pod) && !uids.has(pod.metadata.uid));
  return { ...cluster, state: { ...cluster.state, pods: [...kept, ...fresh] } };
}

/** The cluster with a few nodes, and the pods on them, read again. */
async function refreshed(api: KubeApi, cluster: Cluster, names: ReadonlySet<string>): Promise<Cluster> {
  const [fresh, pods] = await Promise.all([
    Promise.all([...names].map((name) => api.get<Node>(NODES, name))),
    podsOn(api, names),
  ]);
  const nodes = cluster.nodes.flatMap((node) =>
    names.has(nameOf(node)) ? (fresh.find((each) => each?.metadata.name === nameOf(node)) ?? []) : node,
  );
  return withPods({ ...cluster, nodes }, ({ spec }) => names.has(spec.nodeName ?? ""), pods);
}

/** The cluster, kept up to date where the next eviction depends on it. */
export class LiveView {
  readonly #api: KubeApi;
  readonly #pool: Pool;
  #cluster: Cluster;

  constructor(api: KubeApi, pool: Pool, cluster: Cluster) {
    this.#api = api;
    this.#pool = pool;
    this.#cluster = cluster;
  }

  /**
   * Judges a pod by the cluster as it is now. A large one takes seconds to read, so while the last read is recent it
   * is enough that the pod's node and the one that it can go to, read again, bear the verdict out.
   */
  async judge(pod: Pod, workload: Workload | undefined): Promise<Verdict> {
    const judge = (): Verdict => judgeFor(this.#cluster)(pod, workload);
    const former = Date.now() - this.#cluster.readAt < FULL_READ_EVERY_MS ? judge() : undefined;
    if (former && "node" in former) {
      this.#cluster = await refreshed(this.#api, this.#cluster, new Set([pod.spec.nodeName ?? "", former.node]));
      const verdict = judge();
      if ("node" in verdict && verdict.node === former.node) return verdict;
    }
    progressIfSlow("Reading the cluster again");
    this.#cluster = await readCluster(this.#api).finally(endProgress);
    return judge();
  }

  async replicas(workload: WorkloadRef): Promise<Replicas> {
    const replicas = await readReplicas(this.#api, workload);
    this.#cluster = withPods(this.#cluster, (pod) => isOf(workload, pod), replicas.pods);
    return replicas;
  }

  podsOf(workload: WorkloadRef): Pod[] {
    return this.#cluster.state.pods.filter((pod) => isOf(workload, pod));
  }

  isUnwelcome(pod: Pod): boolean {
    return isUnwelcome(
      pod,
      this.#cluster.nodes.find((node) => nameOf(node) === pod.spec.nodeName),
      this.#pool,
    );
  }

  budgetsOver(pod: Pod): string[] {
    return budgetFinder(this.#cluster.budgets)(pod).map(nameOf);
  }
}
