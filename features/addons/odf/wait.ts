import type { Lifecycle, Work } from "../../../core/steps/lifecycle.ts";
import { packNames, unpackNames } from "../../../core/steps/names.ts";
import { waitFor } from "../../../core/steps/wait.ts";
import { nameOf, type Taint } from "../../../kube/objects.ts";
import { listNames } from "../../../base/text.ts";
import { claimantOf } from "../../../core/overlay/claimant.ts";
import { merge } from "../../../core/overlay/merge.ts";
import { rewriteAll } from "../../../core/overlay/write.ts";
import { checkNewcomers } from "../../../core/guards/check.ts";
import type { NodeChange } from "../../../core/guards/node-changes.ts";
import { sweepNodes } from "../../../planner/sweep.ts";
import { enforce } from "../../../core/guards/verdict.ts";
import { copiesOn } from "./copies.ts";
import { discoverOdf } from "./discover.ts";
import { PART } from "./entries.ts";
import { forecastOf, type NewTaints, lookAt, type OdfNow, outstandingIn } from "./readiness.ts";
import { routesOf } from "./routes.ts";
import type { Wanted } from "./wanted.ts";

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

function withTaints({ node, taints }: NewTaints): NodeChange {
  return {
    before: node,
    after: { ...node, spec: { ...node.spec, taints: [...taints, ...(node.spec?.taints ?? [])] } },
  };
}

/** Holds back the taints until ODF can live with them. */
export const odfWait: Lifecycle<WaitWork["spec"], WaitPending> = {
  async apply({ spec: { wanted, patienceMs }, pending }, run) {
    const { odf, workloads } = wanted.nodePlugins.length > 0 ? await discoverOdf(run.api) : {};
    if (!odf) return;
    const taintsOf = new Map(
      pending?.landings.flatMap(({ nodes, taints }) => unpackNames(nodes).map((name) => [name, taints] as const)),
    );
    const look = (): Promise<OdfNow> =>
      lookAt(run.api, { namespace: odf.namespace, wanted, ...routesOf(odf, workloads ?? []) }, taintsOf);

    let now: OdfNow | undefined;
    const wait = {
      what: "ODF",
      patienceMs,
      outstanding: async () => outstandingIn((now = await look())),
      // A DaemonSet rolls over all nodes in an order of its own, and may reach these last.
      headway: () => now?.workloads.reduce((sum, { status }) => sum + (status?.updatedNumberScheduled ?? 0), 0) ?? 0,
      advice: "No taint was applied. Fix the cause and run pulumi up again: it goes on from here.",
    };
    await waitFor(wait, run);
    if (!now) return;

    const skipped = now.down.filter((name) => taintsOf.has(name));
    if (skipped.length > 0)
      run.warn(`These nodes are not Ready, so berth did not wait for their CSI plugins: ${listNames(skipped)}.`);
    // The wait can take an hour, and pods come and go meanwhile.
    const harm = await checkNewcomers(run.api, now.landings.map(withTaints), forecastOf(now));
    enforce(harm, "Pods have come to these nodes while berth waited, so no taint was applied.", {
      ...run,
      warn: () => undefined,
    });
  },

  /** After an upgrade with no `up` since, copies of berth's entries are in no ledger, and the Overlay would miss them. */
  async remove({ spec }, run) {
    await sweepNodes(run);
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
