import type { Work } from "../../core/steps/lifecycle.ts";
import type { StackContext } from "../../core/steps/stack-context.ts";
import { NAMESPACES } from "../../kube/collections.ts";
import { isReady, type KubeObject, nameOf, type Node } from "../../kube/objects.ts";
import { type OverlayPlan, planOverlay } from "../../core/overlay/plan.ts";
import { slotOf } from "../../core/overlay/slot.ts";
import type { OverlayWork } from "../../core/overlay/work.ts";
import type { Permission } from "../../kube/cluster.ts";
import { reportOverlay } from "../../core/overlay/report.ts";
import { about, combine, type Finding, ifPermitted } from "../../core/report/report.ts";
import { agentBundle } from "./bundle.ts";
import { agentChanges, byNode, claimChanges, defaultChanges, lacksDefault, podFacts } from "./changes.ts";
import { claimsRecorder } from "./claims.ts";
import { getsAgent } from "./daemon-set.ts";
import { nodeFindings } from "./findings.ts";
import { RESULTS } from "./contract/keys.ts";
import { type Live, readLive } from "./live.ts";
import { addressOf, type Manifest, manifestsOf } from "./manifests.ts";
import { DAEMON_SET, NAMESPACE, OWN_NAMESPACE, ownerOf, PART } from "./contract/names.ts";
import type { NodesSpec } from "./apply/nodes.ts";
import type { NodeServiceContext, NodeServicePlan } from "./plan.ts";
import { type PoolTable, poolTable, SECTIONS } from "./contract/pool-table.ts";
import { namespaceMetadata } from "./privileges.ts";
import { readPublished } from "./contract/published.ts";
import { findRepairs } from "./repairs.ts";
import type { RolloutPending, RolloutSpec } from "./apply/rollout.ts";
import type { NodeServiceConfig } from "./schema.ts";

const ROLLOUT_STALL_TIMEOUT_MS = 5 * 60_000;

export interface Deployment {
  stages: Record<string, Manifest>[];
  steps: {
    namespace: Work<object, { isMissing: true }>;
    podSecurity: OverlayWork;
    nodes: Work<NodesSpec, { nodesToWrite: number }>;
    rollout: Work<RolloutSpec, RolloutPending>;
  };
}

function rivalIn({ daemonSet, role }: Live, { owner }: StackContext): Finding | undefined {
  const rival = [daemonSet, role].find((object) => object && ownerOf(object) !== owner);
  if (!rival) return undefined;
  const stack = ownerOf(rival);
  const pools = "Pools work with berth:nodeservice: false.";
  return {
    level: "refusal",
    topic: "nodeservice",
    message: stack
      ? `Stack ${stack} already runs the nodeservice, and only one stack can.`
      : `A nodeservice that is not berth's already runs as ${NAMESPACE}/${DAEMON_SET}, and berth will not replace it.`,
    cure: stack ? `${pools} If that is this stack under a former name, set berth:owner to it.` : pools,
  };
}

function oversized(table: PoolTable): Finding | undefined {
  const kibibytes = Math.ceil(Buffer.byteLength(JSON.stringify(table)) / 1024);
  if (kibibytes < 1024) return undefined;
  return {
    level: "refusal",
    topic: "nodeservice",
    message: `The pools that set hpe.com/ values take ${kibibytes} KiB, and the agents' ConfigMap holds less than 1024.`,
    cure: "Give the largest pools a selector in place of their lists of nodes.",
  };
}

/** An overlay, so that a namespace which was there before gets its own labels back. */
function planPodSecurity({ namespace, isOpenShift }: Live, site: StackContext): OverlayPlan<KubeObject> {
  const metadata = namespaceMetadata(isOpenShift);
  const entries = SECTIONS.flatMap((section) =>
    Object.entries(metadata[section]).map(([key, value]) => [slotOf(["metadata", section, key]), value] as const),
  );
  return planOverlay(site, {
    part: PART,
    live: [{ source: OWN_NAMESPACE, objects: [namespace ?? { metadata: { name: NAMESPACE } }] }],
    groups: { namespace: { kind: NAMESPACES.kind, names: NAMESPACE, set: Object.fromEntries(entries) } },
  });
}

function firstRunFindings({ daemonSet, hasAdmissionPolicies }: Live, unreported: readonly Node[]): Finding[] {
  const withOldLists = unreported.filter(({ metadata }) => metadata.annotations?.[RESULTS.allDisks] !== undefined);
  const findings = about(withOldLists.map(nameOf), {
    level: "warning",
    topic: "nodeservice",
    message: "The disk lists and validation results of an earlier nodeservice will be replaced for good on",
  });
  if (daemonSet || hasAdmissionPolicies) return findings;
  const message = "Before Kubernetes 1.30, no admission policy can hold an agent to its own keys on its own Node.";
  return [...findings, { level: "warning", topic: "nodeservice", message }];
}

function permissionsToCreate(objects: NodesSpec["objects"], live: Live): Permission[] {
  const collections = objects.map(({ apiVersion, kind, namespace }) => ({ apiVersion, kind, namespace }));
  const distinct = new Map(collections.map((collection) => [JSON.stringify(collection), collection]));
  return [...(live.namespace ? [] : [NAMESPACES]), ...distinct.values()].map((collection) => ({
    verb: "create",
    collection,
  }));
}

export async function planDeployment(config: NodeServiceConfig, context: NodeServiceContext): Promise<NodeServicePlan> {
  const { api, site, nodes, pools, image } = context;
  const [found, bundle] = [await readLive(api), agentBundle()];
  const live = found.namespace?.metadata.deletionTimestamp ? { ...found, namespace: undefined } : found;
  const table = poolTable(site.owner, pools);
  const refusal = rivalIn(live, site) ?? oversized(table);
  if (refusal) return { report: { changes: [], findings: [refusal] }, permissions: [] };

  const pod = { config, image, bundle };
  const stages = manifestsOf({ ...live, pod, table, scope: site.scope });
  const manifests = stages.flatMap((stage) => Object.values(stage));
  const objects = manifests.map(addressOf);
  const searching = findRepairs(api, live.daemonSet || live.role ? manifests : []);
  const edits = await ifPermitted("the search for edits to the nodeservice", searching, live.skipped);
  const { repairs = [], changes: repaired = [] } = edits ?? {};
  const hosts = nodes.filter(getsAgent);
  const unreported = hosts.filter((node) => readPublished(node) === undefined);
  const podSecurity = planPodSecurity(live, site);

  const recordClaims = live.volumes ? claimsRecorder(live.volumes, nodes) : (node: Node) => node;
  const claims = byNode(nodes, (node) => claimChanges(node, recordClaims(node)));
  const nodesToWrite = claims.reduce((sum, { names }) => sum + names.length, 0);
  const agents = agentChanges(live, pod, table);
  const awaited = { objects: agents.length + repairs.length, nodes: nodesToWrite + unreported.filter(isReady).length };
  const willWait = awaited.objects + awaited.nodes > 0;

  // An agent that has reported fills in again when the pools change, or let go of a key.
  const willFill = (node: Node): boolean =>
    isReady(node) && (agents.length > 0 || lacksDefault(node) || readPublished(node) === undefined);
  const defaults = byNode(hosts.filter(willFill), (node) => defaultChanges(node, table));

  const report = combine([
    live.namespace ? reportOverlay(podSecurity.objects, site) : {},
    { changes: [...agents, ...repaired, ...claims, ...defaults] },
    // The rollout says what holds once it is over.
    { findings: [...live.skipped, ...firstRunFindings(live, unreported), ...(willWait ? [] : nodeFindings(hosts))] },
  ]);
  const steps: Deployment["steps"] = {
    namespace: { spec: {}, ...(!live.namespace && { pending: { isMissing: true } }) },
    podSecurity: podSecurity.work("both"),
    nodes: { spec: { objects }, ...(nodesToWrite > 0 && { pending: { nodesToWrite } }) },
    rollout: {
      spec: { pod: JSON.stringify(podFacts(pod)), table, patienceMs: ROLLOUT_STALL_TIMEOUT_MS },
      ...(willWait && { pending: { ...awaited, repairs } }),
    },
  };
  return {
    report,
    permissions: live.daemonSet ? [] : permissionsToCreate(objects, live),
    deployment: { stages, steps },
  };
}
