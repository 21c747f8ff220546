import type { Site } from "../../engine/site.ts";
import type { KubeApi } from "../../kube/api.ts";
import type { Node } from "../../kube/objects.ts";
import type { Right } from "../cluster.ts";
import type { PodImage } from "../image.ts";
import { combine, type Report } from "../report.ts";
import type { Deployment } from "./deployment.ts";
import { RESULTS } from "./keys.ts";
import type { TablePool } from "./pool-table.ts";
import type { Leaving } from "./removal.ts";
import type { NodeServiceConfig } from "./schema.ts";

export interface NodeServiceContext {
  api: KubeApi;
  site: Site;
  /** As the pools will leave them. */
  nodes: readonly Node[];
  pools: readonly TablePool[];
  image: PodImage;
}

export interface NodeServicePlan {
  report: Report;
  /** What a first deployment takes. */
  rights: Right[];
  /** Missing when the nodeservice is off or refused. */
  deployment?: Deployment;
  leaving?: Leaving;
}

/** Only reads. When the nodeservice is off and no node shows a trace of one, it reads and loads nothing. */
export async function planNodeService(
  config: NodeServiceConfig | undefined,
  context: NodeServiceContext,
): Promise<NodeServicePlan> {
  if (config) return (await import("./deployment.ts")).planDeployment(config, context);
  const hasTrace = context.nodes.some(({ metadata }) => metadata.annotations?.[RESULTS.scan] !== undefined);
  return hasTrace ? (await import("./removal.ts")).planRemoval(context) : { report: combine([]), rights: [] };
}
