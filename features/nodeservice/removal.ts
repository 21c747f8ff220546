import { slotOf } from "../../base/slot.ts";
import { reportOverlay } from "../../core/overlay/report.ts";
import type { Change } from "../../core/report/change.ts";
import type { StackContext } from "../../core/steps/stack-context.ts";
import { NAMESPACES, PODS, refTo, within } from "../../kube/collections.ts";
import type { Permission } from "../../kube/permissions.ts";
import { withoutFootprint } from "./contract/footprint.ts";
import { COMPONENT_ANNOTATION, NAMESPACE, OWNER_ANNOTATION, ownerOf } from "./contract/names.ts";
import { finding } from "./findings.ts";
import { reasonsToKeep } from "./namespace-contents.ts";
import { removalChanges } from "./node-changes.ts";
import { deletion } from "./object-changes.ts";
import { type LiveObject, objectAt, OBJECTS } from "./objects.ts";
import { onNamespace, PATCH_NODES, permissionTo } from "./permissions.ts";
import { planPodSecurityRemoval } from "./pod-security.ts";
import type { NodeServiceRequest, RemovalSnapshot } from "./read.ts";
import { type NodeServicePlan, noWork, type Removal } from "./work.ts";

/** Where one of these is somebody else's, so are the agents. */
export const RUNS_AGENTS = [OBJECTS.daemonSet, OBJECTS.nodesBinding];

/**
 * Whether another component of this stack has taken the objects over, as after a rename. The last of them decides,
 * because a takeover writes it last. So even after one that was cut off, exactly one component has them all.
 */
function hasSuccessor(own: readonly LiveObject[], { component }: StackContext): boolean {
  return (own.at(-1)?.object.metadata.annotations?.[COMPONENT_ANNOTATION] ?? component) !== component;
}

function namespaceChanges({ namespace }: Removal, { owner }: StackContext): Change[] {
  if (namespace === "delete") return deletion({ collection: NAMESPACES, name: NAMESPACE });
  const [object, slot] = [refTo(NAMESPACES, NAMESPACE), slotOf(["metadata", "annotations", OWNER_ANNOTATION])];
  return namespace === "disown" ? [{ object, slot, from: owner, cause: "released", isSecret: false }] : [];
}

function permissionsFor({ objects, stopsAgents, podSecurity, namespace }: Removal): Permission[] {
  return [
    ...objects.map(permissionTo("delete")),
    ...(stopsAgents ? [{ verb: "delete", collection: within(NAMESPACE, PODS) }, PATCH_NODES] : []),
    ...(podSecurity.length > 0 || namespace === "disown" ? [onNamespace("patch")] : []),
    ...(namespace === "delete" ? [onNamespace("delete")] : []),
  ];
}

interface Ownership {
  own: LiveObject[];
  isHandedOver: boolean;
  isReplaced: boolean;
  stopsAgents: boolean;
}

/** What of the nodeservice on the cluster is still this component's to remove. */
export function ownershipOf({ stack, nodes }: NodeServiceRequest, snapshot: RemovalSnapshot): Ownership {
  const ofStack = snapshot.objects.filter(({ object }) => ownerOf(object) === stack.owner);
  const isHandedOver = hasSuccessor(ofStack, stack);
  const own = isHandedOver ? [] : ofStack;
  const isReplaced = RUNS_AGENTS.some((address) => {
    const object = objectAt(snapshot.objects, address);
    return object !== undefined && ownerOf(object) !== stack.owner;
  });
  const hasFootprint = (): boolean => nodes.some((node) => withoutFootprint(node) !== node);
  const stopsAgents = !isHandedOver && !isReplaced && (own.length > 0 || hasFootprint());
  return { own, isHandedOver, isReplaced, stopsAgents };
}

/** Takes off whatever is left of this component's nodeservice, however far an earlier up or removal got. */
export function planRemoval(request: NodeServiceRequest, snapshot: RemovalSnapshot): NodeServicePlan {
  const { stack, nodes, isKnown } = request;
  const { own, isHandedOver, isReplaced, stopsAgents } = ownershipOf(request, snapshot);
  const contents = isHandedOver ? undefined : snapshot.contents;
  const podSecurity = planPodSecurityRemoval(stack, snapshot.namespace, isHandedOver ? "handOver" : "release");
  const keeping = contents ? reasonsToKeep(contents, stack.owner) : [];

  const work: Removal = {
    action: "remove",
    objects: own.toReversed().map(({ collection, name }) => ({ collection, name })),
    stopsAgents,
    podSecurity: podSecurity.writes,
    namespace: !contents ? "leave" : keeping.length > 0 ? "disown" : "delete",
  };
  const permissions = permissionsFor(work);
  if (permissions.length === 0) return { ...noWork(false), overlays: [podSecurity] };

  const unlabelled = reportOverlay(podSecurity);
  return {
    changes: [
      ...work.objects.flatMap(deletion),
      ...(work.stopsAgents ? nodes.flatMap(removalChanges) : []),
      ...unlabelled.changes,
      ...namespaceChanges(work, stack),
    ],
    findings: [
      ...(isKnown ? [] : [finding("nodeserviceLeftOver", { owner: stack.owner })]),
      ...(work.stopsAgents ? [finding("nodeserviceStops")] : []),
      ...(isReplaced && own.length > 0 ? [finding("nodeserviceReplaced")] : []),
      ...unlabelled.findings,
      ...keeping,
    ],
    overlays: [podSecurity],
    permissions,
    work,
    isDue: true,
    isOnCluster: true,
  };
}
