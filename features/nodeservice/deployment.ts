import { valueAt } from "../../base/json.ts";
import { reportOverlay } from "../../core/overlay/report.ts";
import type { Change } from "../../core/report/change.ts";
import { nodeSubject } from "../../core/report/subject.ts";
import { NAMESPACES } from "../../kube/collections.ts";
import { isReady, type KubeObject, type Node } from "../../kube/objects.ts";
import type { Permission } from "../../kube/permissions.ts";
import { bundleName } from "./bundle.ts";
import { claimsRecorder } from "./claims.ts";
import type { NodeServiceConfig } from "./contract/config.ts";
import { RESULTS } from "./contract/keys.ts";
import { NAMESPACE, ownerOf } from "./contract/names.ts";
import { type PoolTable, poolTable } from "./contract/pool-table.ts";
import { readPublished } from "./contract/published.ts";
import { getsAgent } from "./daemon-set.ts";
import { differingFields, type Field, isWithin } from "./fields.ts";
import { about, finding, nodeFindings, type NodeServiceFinding, rivalFindings } from "./findings.ts";
import { type Manifest, manifestsOf, VARIABLE } from "./manifests.ts";
import { claimChanges, defaultChanges, lacksDefault } from "./node-changes.ts";
import { creation, formerBundleChanges, missingObjectChanges, objectChanges } from "./object-changes.ts";
import { type Address, isAt, isBundle, objectAt, OBJECTS } from "./objects.ts";
import { onNamespace, PATCH_NODES, permissionTo } from "./permissions.ts";
import { planPodSecurity } from "./pod-security.ts";
import type { DeploymentSnapshot, NodeServiceRequest } from "./read.ts";
import { type Deployment, type NodeServicePlan, noWork } from "./work.ts";

const ROLLOUT_STALL_TIMEOUT_MS = 5 * 60_000;

/** They differ only where somebody has deleted an object and made it anew, or in a new version's manifest. */
const IMMUTABLE: readonly Field[] = [VARIABLE.code, ["value"], ["preemptionPolicy"], ["roleRef"], ["spec", "selector"]];

interface ObjectPlan {
  manifest: Manifest;
  action: "create" | "update" | "replace";
  changes: Change[];
}

const addressOf = ({ collection, name }: Address): Address => ({ collection, name });

function sizeFindings(table: PoolTable): NodeServiceFinding[] {
  const kibibytes = Math.ceil(Buffer.byteLength(JSON.stringify(table)) / 1024);
  return kibibytes < 1024 ? [] : [finding("poolTableTooLarge", { kibibytes })];
}

/** The objects that are missing or differ. One that could not be read counts as missing only if the DaemonSet is. */
function planObjects(manifests: readonly Manifest[], { objects, hasAllObjects }: DeploymentSnapshot): ObjectPlan[] {
  const daemonSet = objectAt(objects, OBJECTS.daemonSet);
  return manifests.flatMap((manifest): ObjectPlan[] => {
    const live = objectAt(objects, manifest);
    if (!live && daemonSet && !hasAllObjects) return [];
    if (!live) return [{ manifest, action: "create", changes: missingObjectChanges(manifest, daemonSet) }];
    const changes = objectChanges(manifest, live);
    const isImmutable = (field: Field): boolean => IMMUTABLE.some((each) => isWithin(field, each));
    const action = differingFields(manifest.object, live).some(isImmutable) ? "replace" : "update";
    return changes.length > 0 ? [{ manifest, action, changes }] : [];
  });
}

/** Whether the DaemonSet's status shows a Ready node without a current pod, as after a run that was killed. */
function isRollingOut(daemonSet: KubeObject | undefined, hosts: readonly Node[]): boolean {
  const status = (field: string): number => Number(valueAt(daemonSet, ["status", field]) ?? 0);
  const isObserved = status("observedGeneration") === daemonSet?.metadata.generation;
  return !isObserved || status("updatedNumberScheduled") < hosts.filter(isReady).length;
}

function firstRunFindings(
  { objects, platform }: DeploymentSnapshot,
  unreported: readonly Node[],
): NodeServiceFinding[] {
  const withOldLists = unreported.filter(({ metadata }) => metadata.annotations?.[RESULTS.allDisks] !== undefined);
  const isUnconfined = !objectAt(objects, OBJECTS.daemonSet) && !platform.hasAdmissionPolicies;
  return [
    ...about(withOldLists.map(nodeSubject), "diskListsReplaced"),
    ...(isUnconfined ? [finding("agentsUnconfined")] : []),
  ];
}

function permissionsFor(work: Deployment, planned: readonly ObjectPlan[]): Permission[] {
  const created = planned.filter(({ action }) => action !== "update").map(({ manifest }) => manifest);
  return [
    ...(work.createsNamespace ? [{ verb: "create", collection: NAMESPACES }] : []),
    ...(work.podSecurity.length > 0 ? [onNamespace("patch")] : []),
    ...(work.recordsVolumes ? [PATCH_NODES] : []),
    ...created.map(permissionTo("create")),
    ...work.manifests.map(permissionTo("patch")),
    ...[...work.replaced, ...work.formerBundles].map(permissionTo("delete")),
  ];
}

export function planDeployment(
  config: NodeServiceConfig,
  { stack, nodes, pools, image, isKnown }: NodeServiceRequest,
  snapshot: DeploymentSnapshot,
): NodeServicePlan {
  const { namespace, objects, bundle, platform, volumes } = snapshot;
  const daemonSet = objectAt(objects, OBJECTS.daemonSet);
  const table = poolTable(stack.owner, pools);
  const rivals = rivalFindings([daemonSet, objectAt(objects, OBJECTS.nodesRole)], stack.owner);
  const refusals = [...rivals, ...sizeFindings(table)];
  if (refusals.length > 0) return { ...noWork(isKnown), findings: refusals };

  const manifests = manifestsOf({ pod: { config, image, bundle }, table, component: stack.component, platform });
  const planned = planObjects(manifests, snapshot);
  const formerBundles = objects.filter(
    (live) => isBundle(live) && live.name !== bundleName(bundle) && ownerOf(live.object) === stack.owner,
  );
  const podSecurity = planPodSecurity(stack, namespace, platform.isOpenShift);
  const labelled = reportOverlay(podSecurity);

  const hosts = nodes.filter(getsAgent);
  const unreported = new Set(hosts.filter((node) => readPublished(node) === undefined));
  const recordClaims = volumes && claimsRecorder(volumes, nodes);
  const claims = recordClaims ? nodes.flatMap((node) => claimChanges(node, recordClaims(node))) : [];
  // An agent that has reported fills in again when the pools change, or let go of a key.
  const agentsChange = planned.some(
    ({ manifest }) => isAt(manifest, OBJECTS.pools) || isAt(manifest, OBJECTS.daemonSet),
  );
  const willFill = (node: Node): boolean =>
    isReady(node) && (agentsChange || lacksDefault(node) || unreported.has(node));

  const writes = [
    ...(namespace ? [] : creation({ collection: NAMESPACES, name: NAMESPACE })),
    ...labelled.changes,
    ...planned.flatMap(({ changes }) => changes),
    ...formerBundles.flatMap(formerBundleChanges),
    ...claims,
  ];
  const isDue = writes.length > 0 || [...unreported].some(isReady) || isRollingOut(daemonSet, hosts);
  const work: Deployment = {
    action: "deploy",
    isDue,
    createsNamespace: !namespace,
    podSecurity: podSecurity.writes,
    recordsVolumes: claims.length > 0,
    replaced: planned.flatMap(({ manifest, action }) => (action === "replace" ? addressOf(manifest) : [])),
    manifests: planned.map(({ manifest }) => manifest),
    formerBundles: formerBundles.map(addressOf),
    table,
    stallTimeoutMs: ROLLOUT_STALL_TIMEOUT_MS,
  };
  return {
    changes: [...writes, ...hosts.filter(willFill).flatMap((node) => defaultChanges(node, table))],
    // Where there is a rollout, it says what holds once it is over.
    findings: [
      ...labelled.findings,
      ...firstRunFindings(snapshot, [...unreported]),
      ...(isDue ? [] : nodeFindings(hosts)),
    ],
    overlays: [podSecurity],
    permissions: permissionsFor(work, planned),
    work,
    isDue,
    isOnCluster: true,
  };
}
