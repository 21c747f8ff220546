import type { StackContext } from "../../core/steps/stack-context.ts";
import type { KubeApi } from "../../kube/api.ts";
import type { Node } from "../../kube/objects.ts";
import type { Permission } from "../../kube/cluster.ts";
import type { PodImage } from "../../core/settings/image.ts";
import { combine, type Report } from "../../core/report/report.ts";
import type { Deployment } from "./deployment.ts";
import { RESULTS } from "./contract/keys.ts";
import type { TablePool } from "./contract/pool-table.ts";
import type { Leaving } from "./removal.ts";
import type { NodeServiceConfig } from "./schema.ts";

export interface NodeServiceContext {
  api: KubeApi;
  site: StackContext;
  /** As the pools will leave them. */
  nodes: readonly Node[];
  pools: readonly TablePool[];
  image: PodImage;
}

export interface NodeServicePlan {
  report: Report;
  /** What a first deployment takes. */
  permissions: Permission[];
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
  return hasTrace ? (await import("./removal.ts")).planRemoval(context) : { report: combine([]), permissions: [] };
}
