import { type Budget, readBudgets } from "../../../core/guards/budgets.ts";
import { type ClusterState, readClusterState } from "../../../core/scheduling/index.ts";
import { assertNoSafetyCheckSkipped, Checks } from "../../../core/steps/checks.ts";
import { readStorageObjects, type StorageObjects } from "../../../core/storage/index.ts";
import type { KubeApi } from "../../../kube/api.ts";
import { readNodes } from "../../../kube/cluster.ts";
import type { Node } from "../../../kube/objects.ts";

/** What decides whether a pod may be evicted. */
export interface Cluster {
  nodes: readonly Node[];
  state: ClusterState;
  storage: StorageObjects;
  budgets: readonly Budget[];
  /** When all of it was last read. */
  readAt: number;
}

/** No check may be skipped, but that of the budgets: the API server holds to those anyway. */
export async function readCluster(api: KubeApi): Promise<Cluster> {
  const checks = new Checks();
  const [nodes, state, storage, budgets] = await Promise.all([
    readNodes(api),
    readClusterState(api, checks),
    readStorageObjects(api, checks),
    readBudgets(api, checks),
  ]);
  assertNoSafetyCheckSkipped(checks.skipped);
  return { nodes, state, storage, budgets, readAt: Date.now() };
}
