import type { Run } from "../../engine/lifecycle.ts";
import { sweep } from "../guards/sweep.ts";
import { OWN_NAMESPACE, PART } from "./names.ts";
import { nodeServiceNamespace } from "./namespace-step.ts";
import { nodeServiceNodes, type NodesSpec } from "./nodes-step.ts";

/** Does what deleting the nodeservice's steps would do, for a stack whose state has lost them. */
export async function sweepNodeService(spec: NodesSpec, run: Run): Promise<void> {
  await nodeServiceNodes.remove?.({ spec }, run);
  await sweep(run, PART, [OWN_NAMESPACE]);
  await nodeServiceNamespace.remove?.({ spec: {} }, run);
}
