import { type ClusterState, readClusterState } from "../../../core/scheduling/index.ts";
import { Checks } from "../../../core/steps/checks.ts";
import { readStorageObjects, type StorageObjects } from "../../../core/storage/index.ts";
import { discoverOdf, type Discovery } from "../../../features/addons/odf/index.ts";
import type { KubeApi } from "../../../kube/api.ts";
import { readNodes } from "../../../kube/cluster.ts";
import type { KubeObject, Node } from "../../../kube/objects.ts";

export interface Snapshot {
  context: string;
  nodes: Node[];
  state: ClusterState;
  storage: StorageObjects;
  discovery: Discovery;
  checks: Checks;
}

export function ledgerHoldersIn({ nodes, discovery }: Snapshot): KubeObject[] {
  return [...nodes, ...discovery.live.flatMap(({ objects }) => objects)];
}

export async function readSnapshot(api: KubeApi): Promise<Snapshot> {
  const checks = new Checks();
  const { context } = await api.identity();
  const [nodes, state, storage, discovery] = await Promise.all([
    readNodes(api),
    readClusterState(api, checks),
    readStorageObjects(api, checks),
    discoverOdf(api),
  ]);
  return { context, nodes, state, storage, discovery, checks };
}
