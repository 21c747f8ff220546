import pMap from "p-map";
import type { Lifecycle, Run } from "../../engine/lifecycle.ts";
import { waitFor } from "../../engine/wait.ts";
import { unlessMissing } from "../../kube/api.ts";
import { type Collection, DAEMON_SETS, NODES, pathOf, within } from "../../kube/collections.ts";
import { UserError } from "../../kube/errors.ts";
import { isReady, nameOf, type Node } from "../../kube/objects.ts";
import { rewriteAll } from "../../overlay/write.ts";
import { claimsRecorder, listLocalVolumes } from "./claims.ts";
import { withoutFootprint } from "./footprint.ts";
import { DAEMON_SET, IDENTITY, NAMESPACE, ownerOf } from "./names.ts";
import { deleteAgent, listAgents, nodeOf } from "./pods.ts";

const BINDINGS: Collection = { apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRoleBinding" };
const STOP_PATIENCE_MS = 30_000;

/** Pulumi has deleted these by now, unless a run was cut off before it could record them. */
const WHAT_KEEPS_AGENTS_WRITING = [
  { collection: within(NAMESPACE, DAEMON_SETS), name: DAEMON_SET },
  { collection: BINDINGS, name: IDENTITY },
];

/** An agent on a node that is down cannot be stopped, but it has lost its rights and its token. */
async function stopAgents(run: Run): Promise<void> {
  const { api } = run;
  const up = new Set<unknown>((await api.list<Node>(NODES, { keep: isReady })).map(nameOf));
  const outstanding = async (): Promise<string[]> =>
    (await listAgents(api)).filter((pod) => up.has(nodeOf(pod))).map(nameOf);
  await waitFor({ what: "the agents to stop", patienceMs: STOP_PATIENCE_MS, outstanding, advice: "" }, run).catch(
    (error: unknown) => {
      if (run.signal.aborted || !(error instanceof UserError)) throw error;
      run.warn(`${error.message}They can write nothing any more, so berth goes on.`);
    },
  );
  await pMap(await listAgents(api), (pod) => deleteAgent(api, pod, { gracePeriodSeconds: 0 }), { concurrency: 16 });
}

/** Before the agents start, tells each node of its volumes. After they have stopped, takes off all that they wrote. */
export const nodeServiceNodes: Lifecycle<object, { nodesToWrite: number }> = {
  async apply(_, run) {
    const [volumes, nodes] = await Promise.all([listLocalVolumes(run.api), run.api.list<Node>(NODES)]);
    await rewriteAll(run, NODES, nodes, claimsRecorder(volumes, nodes));
  },

  async remove(_, run) {
    const { api, site } = run;
    for (const { collection, name } of WHAT_KEEPS_AGENTS_WRITING) {
      const object = await api.get(collection, name);
      if (!object) continue;
      if (ownerOf(object) !== site.owner) {
        run.warn("Another nodeservice has taken this one's place, so the nodes keep their labels and lists.");
        return;
      }
      await unlessMissing(api.request({ method: "DELETE", path: pathOf(collection, name) }));
    }
    await stopAgents(run);
    await rewriteAll(run, NODES, await api.list<Node>(NODES), withoutFootprint);
  },
};
