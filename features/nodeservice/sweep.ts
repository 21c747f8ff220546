import type { Run } from "../../core/steps/lifecycle.ts";
import { sweep } from "../../planner/sweep.ts";
import { OWN_NAMESPACE, PART } from "./contract/names.ts";
import { nodeServiceNamespace } from "./apply/namespace.ts";
import { nodeServiceNodes, type NodesSpec } from "./apply/nodes.ts";

/** Does what deleting the nodeservice's steps would do, for a stack whose state has lost them. */
export async function sweepNodeService(spec: NodesSpec, run: Run): Promise<void> {
  await nodeServiceNodes.remove?.({ spec }, run);
  await sweep(run, PART, [OWN_NAMESPACE]);
  await nodeServiceNamespace.remove?.({ spec: {} }, run);
}
