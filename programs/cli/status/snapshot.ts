import { count } from "../../../base/text.ts";
import { type ClusterState, readClusterState } from "../../../core/scheduling/index.ts";
import { Checks } from "../../../core/steps/checks.ts";
import { readStorageObjects, type StorageObjects } from "../../../core/storage/index.ts";
import { discoverOdf, type Discovery, NO_ODF } from "../../../features/addons/odf/index.ts";
import type { KeeperTable } from "../../../features/keeper/contract/table.ts";
import { readHoldsOn } from "../../../features/keeper/index.ts";
import type { KubeApi } from "../../../kube/api.ts";
import { readNodes } from "../../../kube/cluster.ts";
import { NODES } from "../../../kube/collections.ts";
import type { KubeObject, Node } from "../../../kube/objects.ts";

export interface Snapshot {
  context: string;
  nodes: Node[];
  state: ClusterState;
  storage: StorageObjects;
  discovery: Discovery;
  /** The tables of the keepers that hold nodes. They are read only if a node is Ready and closed. */
  holds?: KeeperTable[];
  checks: Checks;
}

export function sizeOf({ nodes, state }: Snapshot): string {
  return `${count(nodes.length, "node")} and ${count(state.pods.length, "pod")}`;
}

export function ledgerHoldersIn({ nodes, discovery }: Snapshot): KubeObject[] {
  return [...nodes, ...discovery.live.flatMap(({ objects }) => objects)];
}

/** With `needsOdf`, it is an error that ODF's objects may not be read, and not a skipped check. */
export async function readSnapshot(api: KubeApi, { needsOdf = false, nodesFrom = NODES } = {}): Promise<Snapshot> {
  const checks = new Checks();
  const { context } = await api.identity();
  const [nodes, state, storage, discovery = NO_ODF] = await Promise.all([
    readNodes(api, nodesFrom),
    readClusterState(api, checks),
    readStorageObjects(api, checks),
    needsOdf ? discoverOdf(api) : checks.optional("the checks of ODF", discoverOdf(api)),
  ]);
  return { context, nodes, state, storage, discovery, holds: await readHoldsOn(api, nodes, checks), checks };
}
