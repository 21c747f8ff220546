import { count } from "../../../base/text.ts";
import { driversUsedBy, readVolumes } from "../../../core/guards/volumes.ts";
import { type Finding, isRefusal } from "../../../core/report/finding.ts";
import { worded } from "../../../core/report/text.ts";
import { Checks } from "../../../core/steps/checks.ts";
import { discoverOdf, type Discovery, driverServedBy, releaseText } from "../../../features/addons/odf/index.ts";
import { RACK } from "../../../features/nodeservice/contract/keys.ts";
import type { Membership, Pool } from "../../../features/pools/index.ts";
import { thresholdsInEffect } from "../../../features/thresholds/index.ts";
import type { KubeApi } from "../../../kube/api.ts";
import { readNodes } from "../../../kube/cluster.ts";
import { PODS, within } from "../../../kube/collections.ts";
import { isReady, type KubeObject, nameOf, type Node, type Pod, type Workload } from "../../../kube/objects.ts";
import { isAlive, podsOn } from "../../../kube/pods.ts";
import { taintText } from "../../../kube/taints.ts";
import { progress } from "../terminal.ts";
import { coverageOf, isConfiguredFor, isGap, pluginsOf } from "./coverage.ts";
import { findDefaultsOff } from "./defaults-off.ts";
import { STATUS_FINDINGS } from "./findings.ts";
import { reportOn } from "./node-report.ts";
import { type Gap, gapFindings, matters, nodeFindings } from "./problems.ts";
import type { NodeStatus, Status } from "./status.ts";

export interface Snapshot {
  context: string;
  nodes: Node[];
  discovery: Discovery;
  /** Missing without the permission to list them. */
  pluginPods?: Pod[];
  checks: Checks;
}

export function ledgerHoldersIn({ nodes, discovery }: Snapshot): KubeObject[] {
  return [...nodes, ...discovery.live.flatMap(({ objects }) => objects)];
}

function podsOf(api: KubeApi, { metadata: { namespace = "" }, spec }: Workload): Promise<Pod[]> {
  const labelSelector = Object.entries(spec.selector.matchLabels ?? {}).map((pair) => pair.join("="));
  return api.list<Pod>(within(namespace, PODS), { labelSelector: labelSelector.join(), keep: isAlive });
}

export async function readSnapshot(api: KubeApi): Promise<Snapshot> {
  const checks = new Checks();
  async function readOdf(): Promise<Pick<Snapshot, "discovery" | "pluginPods">> {
    const discovery = await discoverOdf(api);
    const listing = Promise.all(discovery.workloads.filter(driverServedBy).map((plugin) => podsOf(api, plugin)));
    const pods = await checks.optional("the check that CSI plugins are Ready", listing);
    return { discovery, pluginPods: pods?.flat() };
  }
  const { context } = await api.identity();
  const [nodes, odf] = await Promise.all([readNodes(api), readOdf()]);
  return { context, nodes, ...odf, checks };
}

/** By node and driver: the pods that use its volumes there. Only nodes with a gap are looked at. */
async function readUsers(api: KubeApi, nodes: ReadonlySet<string>): Promise<(node: string, driver: string) => Pod[]> {
  const pods = await podsOn(api, nodes);
  const volumes = await readVolumes(api, pods);
  const byNode = Map.groupBy(pods, ({ spec }) => spec.nodeName);
  return (node, driver) => (byNode.get(node) ?? []).filter((pod) => driversUsedBy(pod, volumes).includes(driver));
}

async function readKubelets(api: KubeApi, nodes: readonly Node[]): Promise<Map<string, NodeStatus["kubelet"]>> {
  progress(`Asking ${count(nodes.length, "kubelet")}`);
  const readings = [...(await thresholdsInEffect(api, nodes))];
  return new Map(readings.map(([name, { value, whyNot }]) => [name, { evictionHard: value?.hard, whyNot }]));
}

function poolsByNode(memberships: readonly Membership[]): Map<string, Pool[]> {
  const pools = new Map<string, Pool[]>();
  for (const { pool, members } of memberships) {
    for (const { name } of members) pools.set(name, [...(pools.get(name) ?? []), pool]);
  }
  return pools;
}

export async function survey(
  api: KubeApi,
  { context, nodes, discovery, pluginPods, checks }: Snapshot,
  { memberships = [], kubelets = false }: { memberships?: readonly Membership[]; kubelets?: boolean } = {},
): Promise<Status> {
  const { odf, namespace, workloads, obstacle } = discovery;
  const plugins = pluginsOf(discovery, pluginPods);
  const poolsOf = poolsByNode(memberships);
  const covered = nodes.map((node) => ({ node, storage: plugins.map((plugin) => coverageOf(plugin, node)) }));

  const withGaps = new Set(covered.filter(({ storage }) => storage.some(isGap)).map(({ node }) => nameOf(node)));
  const [usersOf, thresholds] = await Promise.all([
    checks.optional("the check for volumes in use", readUsers(api, withGaps)),
    kubelets ? readKubelets(api, nodes) : undefined,
  ]);
  const gaps = covered.flatMap(({ node, storage }) =>
    storage.filter(isGap).map((coverage): Gap => ({
      node: nameOf(node),
      coverage,
      isConfigured: plugins.some((plugin) => plugin.driver === coverage.driver && isConfiguredFor(plugin, node)),
      pool: poolsOf.get(nameOf(node))?.find((pool) => pool.odf !== "none")?.name,
      users: usersOf?.(nameOf(node), coverage.driver) ?? [],
    })),
  );
  const stranded = new Set(gaps.filter(matters).map(({ node }) => node));

  const statuses = covered.map(({ node, storage }): NodeStatus => {
    const { name, labels = {}, annotations } = node.metadata;
    return {
      name,
      ready: isReady(node),
      pools: (poolsOf.get(name) ?? []).map((pool) => pool.name),
      rack: annotations?.[RACK],
      labels,
      taints: (node.spec?.taints ?? []).map(taintText),
      nodeservice: reportOn(node),
      storage,
      isStranded: stranded.has(name),
      kubelet: thresholds?.get(name),
    };
  });
  const findings: Finding[] = [
    ...gapFindings(gaps),
    // It would refuse an up, but no volume fails to mount for it.
    ...(obstacle ? [{ ...obstacle, level: "warning" } as const] : []),
    ...(odf ? findDefaultsOff(odf, workloads) : []),
    ...nodeFindings(statuses),
    ...checks.skipped,
  ];
  return {
    context,
    time: new Date().toISOString().replace(/\.\d+/, ""),
    odf: namespace === undefined ? undefined : { namespace, release: odf && releaseText(odf.release) },
    drivers: plugins.map(({ driver }) => driver),
    pools: memberships.map(({ pool, members }) => ({ name: pool.name, odf: pool.odf, nodes: members.length })),
    nodes: statuses,
    findings: findings
      .toSorted((a, b) => Number(isRefusal(b)) - Number(isRefusal(a)))
      .map((finding) => worded(finding, STATUS_FINDINGS)),
  };
}
