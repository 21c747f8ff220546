import { UserError } from "../../../../base/errors.ts";
import type { Run } from "../../../../core/steps/run.ts";
import { PODS, within } from "../../../../kube/collections.ts";
import type { Pod, Taint } from "../../../../kube/objects.ts";
import type { Rollout } from "../../apply/readiness.ts";
import { HELD_BACK, untilReadyFor } from "../../apply/wait.ts";
import { discoverOdf } from "../discover.ts";
import { about } from "../findings.ts";
import { namespacesOf } from "../objects.ts";
import { awaitedAmong } from "../reach.ts";
import { routesOf } from "../routes.ts";
import type { Wanted } from "../wanted.ts";
import { listWorkloads } from "../workloads.ts";
import { rolloutOf } from "./readiness.ts";

export interface OdfWait {
  wanted: Wanted;
  stallTimeoutMs: number;
}

/** Holds back the taints until ODF can live with them. */
export async function untilHeld(
  { wanted, stallTimeoutMs }: OdfWait,
  newTaints: ReadonlyMap<string, readonly Taint[]>,
  run: Run,
): Promise<void> {
  const { api } = run;
  const { odf, workloads: atFirst } = await discoverOdf(api);
  if (!odf) throw new UserError("refused", `ODF's Subscription was deleted after this run was planned.\n${HELD_BACK}`);
  const { routes } = routesOf(odf, atFirst);

  const look = async (): Promise<Rollout> => {
    const workloads = await listWorkloads(api, namespacesOf(odf), odf.release);
    const isBehind = awaitedAmong(workloads, routes, wanted).length > 0;
    const pendingPods = isBehind
      ? await api.list<Pod>(within(odf.namespace, PODS), { fieldSelector: "status.phase=Pending" })
      : [];
    return rolloutOf({ routes, wanted, workloads, pendingPods });
  };
  run.warn(about(await untilReadyFor(newTaints, { what: "ODF", stallTimeoutMs, look }, run), "odfNotWaitedFor"));
}
