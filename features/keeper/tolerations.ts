import { secretsOn } from "../../core/overlay/views.ts";
import type { StackContext } from "../../core/steps/stack-context.ts";
import { isReady, type Node, type Taint, type Toleration } from "../../kube/objects.ts";
import { blockingTaints, fits } from "../../kube/scheduling.ts";
import { isTransient, minimalTolerations, NOT_READY, taintText, tolerationId } from "../../kube/taints.ts";
import { ROLE_PREFIX } from "../../kube/well-known.ts";
import { getsAgent, PLACEMENT } from "../nodeservice/contract/hosts.ts";
import { secretTeller } from "./table.ts";

// The keeper has to start where every node is tainted or held. But a toleration of all taints would cover a cordon too,
// and a pod that a drain evicts could come back to its node for ever. So each taint is named.

export interface TaintedPool {
  taints: readonly Taint[];
  tolerate: readonly Taint[];
}

/** Those of a node that has yet to open, and of the nodes that are set aside for the system. */
const USUAL_TAINTS = [
  NOT_READY.key,
  "node.cloudprovider.kubernetes.io/uninitialized",
  `${ROLE_PREFIX}control-plane`,
  `${ROLE_PREFIX}master`,
  "CriticalAddonsOnly",
].map((key): Taint => ({ key, effect: "NoSchedule" }));

/** These match no taint. They only stop Kubernetes from adding its own, with which a node that is down could be chosen. */
const NOT_WHEN_DOWN = ["not-ready", "unreachable"].map((state): Toleration => ({
  key: `node.kubernetes.io/${state}`,
  operator: "Equal",
  value: "never",
  effect: "NoExecute",
}));

const ANY_NO_SCHEDULE: Toleration = { operator: "Exists", effect: "NoSchedule" };

/** In an order that does not depend on the taints', so that no pod is replaced for nothing. */
export function tolerationsFor(taints: readonly Taint[]): Toleration[] {
  const tolerations = minimalTolerations(taints.map(({ key, effect }) => ({ key, operator: "Exists", effect })));
  return tolerations.sort((a, b) => (tolerationId(a) < tolerationId(b) ? -1 : 1));
}

/** The pools' taints that the keeper's pods tolerate. A secret one cannot be in their spec. */
export function toleratedPoolTaints(stack: StackContext, pools: readonly TaintedPool[]): Taint[] {
  const isSecret = secretTeller(stack);
  return pools
    .flatMap(({ taints, tolerate }) => [...taints, ...tolerate])
    .filter((taint) => taint.effect !== "PreferNoSchedule" && !isTransient(taint) && !isSecret(taintText(taint)));
}

/** Whether a pod of the keeper could be scheduled on one of these nodes now. */
export function hasNodeFor(tolerations: Toleration[], nodes: readonly Node[]): boolean {
  const spec = { ...PLACEMENT, tolerations };
  return nodes.some((node) => isReady(node) && !node.spec?.unschedulable && fits(spec, node));
}

/** Other owners' taints come and go. So they are tolerated only where the keeper would have no node otherwise. */
export function keeperTolerations(
  stack: StackContext,
  pools: readonly TaintedPool[],
  nodes: readonly Node[],
): Toleration[] {
  const tolerations = [...NOT_WHEN_DOWN, ...tolerationsFor([...USUAL_TAINTS, ...toleratedPoolTaints(stack, pools)])];
  if (hasNodeFor(tolerations, nodes)) return tolerations;

  const blocking = nodes.filter(getsAgent).flatMap((node) => blockingTaints({ tolerations }, node));
  const others = blocking.filter(({ effect }) => effect === "NoSchedule");
  const [isOwnSecret, secrets] = [secretTeller(stack), secretsOn(nodes).certain];
  const hasSecret = [...new Set(others.map(taintText))].some((text) => isOwnSecret(text) || secrets.includes(text));
  return [...tolerations, ...(hasSecret ? [ANY_NO_SCHEDULE] : tolerationsFor(others))];
}
