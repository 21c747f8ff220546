import type { Lifecycle, Work } from "../../engine/lifecycle.ts";
import { packNames, unpackNames } from "../../engine/names.ts";
import { waitFor } from "../../engine/wait.ts";
import { NODES, PODS, within } from "../../kube/collections.ts";
import { isReady, nameOf, type Node, type Pod, type Taint } from "../../kube/objects.ts";
import { listNames } from "../../kube/text.ts";
import { claimantOf } from "../../overlay/claimant.ts";
import { merge } from "../../overlay/merge.ts";
import { rewriteAll } from "../../overlay/write.ts";
import { copiesOn } from "./copies.ts";
import { discoverOdf } from "./discover.ts";
import { PART } from "./entries.ts";
import { type Landing, lackingTolerations, unservedNodes } from "./readiness.ts";
import { routesOf } from "./routes.ts";
import type { Wanted } from "./wanted.ts";
import { listWorkloads } from "./workloads.ts";

interface WaitSpec {
  wanted: Wanted;
}

interface WaitPending {
  /** The nodes that the next step taints. */
  landings: { nodes: string; taints: Taint[] }[];
}

export type WaitWork = Work<WaitSpec & { patienceMs: number }, WaitPending>;

export function waitWork(
  wanted: Wanted,
  patienceMs: number,
  isAdding: boolean,
  landings: readonly { name: string; taints: Taint[] }[],
): WaitWork {
  const spec = { wanted, patienceMs };
  if (wanted.nodePlugins.length === 0 || (!isAdding && landings.length === 0)) return { spec };
  const alike = [...Map.groupBy(landings, ({ taints }) => JSON.stringify(taints)).values()];
  return {
    spec,
    pending: {
      landings: alike.map((group) => ({
        nodes: packNames(group.map(({ name }) => name)),
        taints: group[0]?.taints ?? [],
      })),
    },
  };
}

/** Holds back the taints until ODF can live with them. */
export const odfWait: Lifecycle<WaitWork["spec"], WaitPending> = {
  async apply({ spec: { wanted, patienceMs }, pending }, run) {
    if (wanted.nodePlugins.length === 0) return;
    const { api } = run;
    const { odf, workloads: first } = await discoverOdf(api);
    if (!odf) return;
    const { routes } = routesOf(odf, first);
    const taintsOf = new Map(
      pending?.landings.flatMap(({ nodes, taints }) => unpackNames(nodes).map((name) => [name, taints] as const)),
    );
    let down: string[] = [];

    async function outstanding(namespace: string): Promise<string[]> {
      const [workloads, nodes, pods] = await Promise.all([
        listWorkloads(api, namespace),
        taintsOf.size > 0 ? api.list<Node>(NODES) : [],
        api.list<Pod>(within(namespace, PODS), {
          keep: ({ spec }) => spec.nodeName === undefined || taintsOf.has(spec.nodeName),
        }),
      ]);
      const toTaint = nodes.filter((node) => taintsOf.has(nameOf(node)));
      down = toTaint.filter((node) => !isReady(node)).map(nameOf);
      const landings = toTaint
        .filter(isReady)
        .map((node): Landing => ({ node, taints: taintsOf.get(nameOf(node)) ?? [] }));
      const odfNow = { routes, wanted, workloads, pods, isRolloutBlocked: !nodes.every(isReady) };
      return [...lackingTolerations(odfNow), ...unservedNodes(odfNow, landings)];
    }

    const advice = "No taint was applied. Mend the cause and run pulumi up again: it goes on from here.";
    await waitFor({ what: "ODF", patienceMs, advice, outstanding: () => outstanding(odf.namespace) }, run);
    if (down.length > 0)
      run.warn(`These nodes are not Ready, so berth did not wait for their CSI plugins: ${listNames(down)}.`);
  },

  /** After an upgrade with no `up` since, copies of berth's entries are in no ledger, and the Overlay would miss them. */
  async remove({ spec }, run) {
    const { odf } = spec.wanted.nodePlugins.length > 0 ? await discoverOdf(run.api) : {};
    if (!odf) return;
    const claimant = claimantOf(run.site, PART);
    for (const { source, objects } of odf.live) {
      const copies = new Map(objects.map((object) => [nameOf(object), copiesOn(odf, object, claimant)]));
      await rewriteAll(run, source, objects, (object) => {
        const adoption = copies.get(nameOf(object));
        return merge(object, claimant, { ...adoption, release: Object.keys(adoption?.adopt ?? {}) }).after;
      });
    }
  },
};
