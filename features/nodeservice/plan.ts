import { planDeployment } from "./deployment.ts";
import type { NodeServiceRequest, NodeServiceSnapshot } from "./read.ts";
import { planRemoval } from "./removal.ts";
import { type NodeServicePlan, noWork } from "./work.ts";

/** The snapshot must have been read for the same request. */
export function planNodeService(request: NodeServiceRequest, snapshot: NodeServiceSnapshot): NodeServicePlan {
  if (snapshot.goal === "remove") return planRemoval(request, snapshot);
  if (snapshot.goal === "deploy" && request.config) return planDeployment(request.config, request, snapshot);
  return noWork(request.isKnown);
}
