import { valueAt } from "../../base/json.ts";
import { isAt, objectAt, onNamespace } from "../../core/installs/address.ts";
import { planObjects } from "../../core/installs/deployment.ts";
import { reportOverlay } from "../../core/overlay/report.ts";
import { nameSubject, nodeSubject } from "../../core/report/subject.ts";
import { isReady, type KubeObject, type Node } from "../../kube/objects.ts";
import type { NodeServiceConfig } from "./contract/config.ts";
import { getsAgent } from "./contract/hosts.ts";
import { RESULTS } from "./contract/keys.ts";
import { NAMESPACE } from "./contract/names.ts";
import { type PoolTable, poolTable } from "./contract/pool-table.ts";
import { readPublished } from "./contract/published.ts";
import { about, finding, nodeFindings, type NodeServiceFinding, rivalFindings } from "./findings.ts";
import { manifestsOf } from "./manifests.ts";
import { defaultChanges, lacksDefault } from "./node-changes.ts";
import { INSTALL, OBJECTS } from "./objects.ts";
import { planPodSecurity } from "./pod-security.ts";
import type { DeploymentSnapshot, NodeServiceRequest } from "./read.ts";
import { type Deployment, type NodeServicePlan, noWork } from "./work.ts";

const ROLLOUT_STALL_TIMEOUT_MS = 5 * 60_000;

function sizeFindings(table: PoolTable): NodeServiceFinding[] {
  const kibibytes = Math.ceil(Buffer.byteLength(JSON.stringify(table)) / 1024);
  return kibibytes < 1024 ? [] : [finding("poolTableTooLarge", { kibibytes })];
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

export function planDeployment(
  config: NodeServiceConfig,
  { stack, nodes, pools, image, keeper, isKnown }: NodeServiceRequest,
  snapshot: DeploymentSnapshot,
): NodeServicePlan {
  const { namespace, objects, bundle, platform } = snapshot;
  const daemonSet = objectAt(objects, OBJECTS.daemonSet);
  const table = poolTable(stack.owner, pools);
  const rivals = rivalFindings([daemonSet, objectAt(objects, OBJECTS.nodesRole)], stack.owner);
  const refusals = [...rivals, ...sizeFindings(table)];
  if (refusals.length > 0) return { ...noWork(isKnown), findings: refusals };

  const manifests = manifestsOf({
    pod: { config, image, bundle },
    table,
    component: stack.component,
    keeper,
    platform,
  });
  const planned = planObjects(INSTALL, manifests, snapshot, stack.owner);
  const podSecurity = planPodSecurity(stack, namespace, platform.isOpenShift);
  const labelled = reportOverlay(podSecurity);

  const hosts = nodes.filter(getsAgent);
  const unreported = new Set(hosts.filter((node) => readPublished(node) === undefined));
  // The keeper fills in again when the pools change, or let go of a key.
  const poolsChange = planned.work.manifests.some((manifest) => isAt(manifest, OBJECTS.pools));
  const willFill = (node: Node): boolean => poolsChange || lacksDefault(node) || unreported.has(node);

  const writes = [...planned.changes, ...labelled.changes];
  const isDue = writes.length > 0 || [...unreported].some(isReady) || isRollingOut(daemonSet, hosts);
  const work: Deployment = {
    action: "deploy",
    isDue,
    ...planned.work,
    podSecurity: podSecurity.writes,
    table,
    stallTimeoutMs: ROLLOUT_STALL_TIMEOUT_MS,
  };
  return {
    changes: [...writes, ...hosts.filter(willFill).flatMap((node) => defaultChanges(node, table))],
    // Where there is a rollout, it says what holds once it is over.
    findings: [
      ...about(snapshot.missingSecrets.map(nameSubject), "agentPullSecretsMissing"),
      ...labelled.findings,
      ...firstRunFindings(snapshot, [...unreported]),
      ...(isDue ? [] : nodeFindings(hosts)),
    ],
    overlays: [podSecurity],
    permissions: [...planned.permissions, ...(work.podSecurity.length > 0 ? [onNamespace("patch", NAMESPACE)] : [])],
    work,
    isDue,
    isOnCluster: true,
  };
}
