import type { Pool } from "../../features/pools/index.ts";
import type { Node, Taint } from "../../kube/objects.ts";
import { isTransient, taintId } from "../../kube/taints.ts";

/** Set for the time of a reboot, a drain or a node's start, by controllers that are not Kubernetes' own. */
const MAINTENANCE =
  /^(weave\.works\/kured-node-reboot|(kubevirt|medik8s)\.io\/drain|aws-node-termination-handler\/.*|.*\/agent-not-ready)$/;

/** The node as it is once maintenance is over. A taint that one of its pools lists is meant to stay, whatever its name. */
export function withLastingTaints(node: Node, pools: readonly Pool[]): Node {
  const isListed = (taint: Taint): boolean =>
    pools.some(({ taints, tolerate }) => [...taints, ...tolerate].map(taintId).includes(taintId(taint)));
  const { taints = [] } = node.spec ?? {};
  const lasting = taints.filter((taint) => !isTransient(taint) && (!MAINTENANCE.test(taint.key) || isListed(taint)));
  return lasting.length === taints.length ? node : { ...node, spec: { ...node.spec, taints: lasting } };
}
