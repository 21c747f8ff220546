import pMap from "p-map";
import type { Lifecycle, Run } from "../../../core/steps/lifecycle.ts";
import { waitFor } from "../../../core/steps/wait.ts";
import { unlessMissing } from "../../../kube/api.ts";
import { NODES, pathOf } from "../../../kube/collections.ts";
import { UserError } from "../../../base/errors.ts";
import { isReady, nameOf, type Node } from "../../../kube/objects.ts";
import { rewriteAll } from "../../../core/overlay/write.ts";
import { claimsRecorder, listLocalVolumes } from "../claims.ts";
import { withoutFootprint } from "../contract/footprint.ts";
import type { Address } from "../manifests.ts";
import { ownerOf } from "../contract/names.ts";
import { deleteAgent, listAgents, nodeOf } from "./pods.ts";

const STOP_STALL_TIMEOUT_MS = 30_000;

export interface NodesSpec {
  /** In the order in which they are made. They are in state before they exist, so no cut-off run loses one. */
  objects: Address[];
}

/** Deletes the pods first and their limits last. Gives the kinds of which somebody else's has taken the name. */
async function deleteOwn({ objects }: NodesSpec, { api, site }: Run): Promise<string[]> {
  const foreign: string[] = [];
  for (const { name, ...collection } of objects.toReversed()) {
    const object = await api.get(collection, name);
    if (!object) continue;
    if (ownerOf(object) === site.owner) {
      const body = { preconditions: { uid: object.metadata.uid } };
      await unlessMissing(api.request({ method: "DELETE", path: pathOf(collection, name), body }));
    } else foreign.push(collection.kind);
  }
  return foreign;
}

/** An agent on a node that is down cannot be stopped, but it has lost its permissions and its token. */
async function stopAgents(run: Run): Promise<void> {
  const { api } = run;
  const up = new Set<unknown>((await api.list<Node>(NODES, { keep: isReady })).map(nameOf));
  const outstanding = async (): Promise<string[]> =>
    (await listAgents(api)).filter((pod) => up.has(nodeOf(pod))).map(nameOf);
  await waitFor({ what: "the agents to stop", patienceMs: STOP_STALL_TIMEOUT_MS, outstanding, advice: "" }, run).catch(
    (error: unknown) => {
      if (run.signal.aborted || !(error instanceof UserError)) throw error;
      run.warn(`${error.message}They can write nothing any more, so berth goes on.`);
    },
  );
  await pMap(await listAgents(api), (pod) => deleteAgent(api, pod, { gracePeriodSeconds: 0 }), { concurrency: 16 });
}

/** Before the agents start, tells each node of its volumes. On removal, stops them and takes off all that they wrote. */
export const nodeServiceNodes: Lifecycle<NodesSpec, { nodesToWrite: number }> = {
  async apply(_, run) {
    const [volumes, nodes] = await Promise.all([listLocalVolumes(run.api), run.api.list<Node>(NODES)]);
    await rewriteAll(run, NODES, nodes, claimsRecorder(volumes, nodes));
  },

  async remove({ spec }, run) {
    const { api } = run;
    const foreign = await deleteOwn(spec, run);
    if (foreign.includes("DaemonSet") || foreign.includes("ClusterRoleBinding")) {
      run.warn("Another nodeservice has taken this one's place. It stays, and the nodes keep their labels and lists.");
      return;
    }
    await stopAgents(run);
    await rewriteAll(run, NODES, await api.list<Node>(NODES), withoutFootprint);
  },
};
