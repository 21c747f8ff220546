import { packNames } from "../../core/steps/names.ts";
import { NODES } from "../../kube/collections.ts";
import { byName, type KubeObject, nameOf, type Node } from "../../kube/objects.ts";
import { claimantOf } from "../../core/overlay/claimant.ts";
import { type PlannedObject, planOverlay } from "../../core/overlay/plan.ts";
import type { Permission } from "../../kube/cluster.ts";
import { MACHINE_CONFIG_POOLS } from "../../core/guards/machine-config-pools.ts";
import { reportOverlay } from "../../core/overlay/report.ts";
import { about, combine, gather, isRefusal, type Report } from "../../core/report/report.ts";
import { planAks } from "./aks.ts";
import { assign } from "./assign.ts";
import { isClaimedBy, PART, signalsOn } from "./claims.ts";
import { HOST_PODS, interruptedNodes } from "./hosts/pods.ts";
import { findEndedByRestart } from "./hosts/readmission.ts";
import { thresholdsInEffect } from "./kubelets.ts";
import { checkDiskFloor, checkNode } from "./limits.ts";
import { type EvictionPool, membersOf } from "./members.ts";
import { type NodesByPool, nodesByPool } from "./openshift/match.ts";
import { KUBELET_CONFIGS, type MachineConfiguration, readMachineConfiguration } from "./openshift/objects.ts";
import { planKubeletConfigs } from "./openshift/plan.ts";
import type { EvictionPlan, EvictionPlanning } from "./plan.ts";
import { unmet } from "./contract/signals.ts";
import { isBehind, skippedChecks, type Subject, survey } from "./survey.ts";
import type { EvictionSpec } from "./work.ts";

/** A Node or a MachineConfigPool that this stack claims or will claim, and the nodes that it stands for. */
type Holder = PlannedObject<KubeObject> & { subjects: Subject[] };

interface RoutePlan {
  report: Partial<Report>;
  due: string[];
  permissions: Permission[];
}

const CONFIRMING: Permission = { verb: "get", collection: NODES, subresource: "proxy" };

const isDue = ({ writes, subjects }: Holder): boolean => writes.both || subjects.some(isBehind);

async function planHosts(holders: readonly Holder[], { api, site, read }: EvictionPlanning): Promise<RoutePlan> {
  if (holders.length === 0) return { report: {}, due: [], permissions: [] };
  const changing = holders.filter(isDue).flatMap(({ subjects }) => subjects);
  const restarting = changing.filter((it) => isBehind(it) || !it.isRecorded || Object.keys(it.dropped).length > 0);
  const [interrupted = [], ended = []] = await Promise.all([
    read("the check for a change of thresholds that was cut off", interruptedNodes(api, claimantOf(site, PART))),
    read("the check that restarted kubelets keep their pods", findEndedByRestart(api, restarting)),
  ]);
  const due = [...new Set([...interrupted, ...changing.map(({ node }) => nameOf(node))])];
  const findings = [
    ...ended,
    ...about(interrupted, {
      level: "warning",
      topic: "drift",
      message: "A change of thresholds was cut off, and is made again, on",
    }),
    ...about(due, {
      level: "note",
      topic: "kubelet-restarts",
      message: "Where its config changes, the kubelet restarts with its pods running, one node at a time, on",
    }),
  ];
  const permissions = [
    ...["create", "get", "delete"].map((verb) => ({ verb, collection: HOST_PODS })),
    { verb: "patch", collection: NODES },
  ];
  return { report: { findings }, due, permissions: due.length > 0 ? permissions : [] };
}

function planOpenShift(holders: readonly Holder[], state: MachineConfiguration, members: NodesByPool): RoutePlan {
  const holderOf = new Map(holders.map((holder) => [nameOf(holder.before), holder]));
  const targets = state.pools.flatMap((pool) => {
    const holder = holderOf.get(nameOf(pool));
    return holder ? { pool, wanted: signalsOn(holder.after), isBehind: isDue(holder), subjects: holder.subjects } : [];
  });
  const { report, due } = planKubeletConfigs(targets, state, members);
  const permissions = [
    ...["create", "patch", "delete"].map((verb) => ({ verb, collection: KUBELET_CONFIGS })),
    { verb: "patch", collection: MACHINE_CONFIG_POOLS },
  ];
  return { report, due, permissions: due.length > 0 ? permissions : [] };
}

/** The plan of a stack that has thresholds, or has had some. */
export async function planRoutes(
  pools: readonly EvictionPool[],
  bare: EvictionSpec,
  planning: EvictionPlanning,
): Promise<EvictionPlan> {
  const { api, site, nodes } = planning;
  const state = await readMachineConfiguration(api);
  const byMachineConfigPool = nodesByPool(nodes, state.pools);
  const { members, findings: overlaps } = membersOf(pools);
  const isHeld = (pool: KubeObject): boolean =>
    isClaimedBy(site, pool) && !pools.some(({ name }) => name === nameOf(pool));
  const {
    groups,
    onAks,
    findings: misfits,
  } = assign(pools, nodes, { pools: state.pools, members: byMachineConfigPool, isHeld });
  const spec = { ...bare, groups };
  if ([...overlaps, ...misfits].some(isRefusal)) {
    return {
      report: { changes: [], findings: [...overlaps, ...misfits] },
      work: { spec },
      objects: [],
      permissions: [],
    };
  }

  const live = [
    { source: NODES, objects: nodes },
    { source: MACHINE_CONFIG_POOLS, objects: state.pools },
  ];
  const overlay = planOverlay<KubeObject>(site, { part: PART, live, groups });
  const claimed = overlay.objects.filter(
    ({ after, writes, conflicts }) => writes.both || conflicts.length > 0 || isClaimedBy(site, after),
  );
  const nodeNamed = byName(nodes);
  const nodesOf = ({ kind, before }: PlannedObject<KubeObject>): Node[] =>
    [(kind === NODES.kind ? nodeNamed : byMachineConfigPool).get(nameOf(before)) ?? []].flat();

  const readings = await thresholdsInEffect(api, [
    ...new Set([...claimed.flatMap(nodesOf), ...onAks.flatMap((pool) => pool.nodes)]),
  ]);
  const memberNamed = new Map(members.map((member) => [nameOf(member.node), member]));
  const memberFor = (node: Node): Omit<Subject, "dropped" | "isRecorded"> => ({
    ...(memberNamed.get(nameOf(node)) ?? { node, pools: [], wanted: {} }),
    inEffect: readings.get(nameOf(node))?.value,
  });
  const holders = claimed.map((holder): Holder => {
    const [before, after] = [signalsOn(holder.before), signalsOn(holder.after)];
    const dropped = Object.fromEntries(Object.entries(before).filter(([signal]) => after[signal] === undefined));
    const subjects = nodesOf(holder)
      .map(memberFor)
      .map((member) => ({ ...member, dropped, isRecorded: unmet(member.wanted, before).length === 0 }));
    return { ...holder, subjects };
  });

  const ofKind = ({ kind }: { kind: string }): Holder[] => holders.filter((holder) => holder.kind === kind);
  const [surveyed, hosts] = await Promise.all([
    survey(
      api,
      holders.flatMap(({ subjects }) => subjects),
    ),
    planHosts(ofKind(NODES), planning),
  ]);
  const openShift = planOpenShift(ofKind(MACHINE_CONFIG_POOLS), state, byMachineConfigPool);
  const aks = new Map(onAks.map((pool) => [pool.name, planAks(pool, readings)]));
  const aksCases = onAks.flatMap((pool) => pool.nodes).map(memberFor);

  const report = combine([
    { findings: misfits },
    surveyed,
    reportOverlay(claimed, site),
    hosts.report,
    openShift.report,
    ...aks.values(),
    { findings: [...checkDiskFloor(aksCases), ...gather(aksCases.flatMap(checkNode))] },
    { findings: skippedChecks("reading the thresholds in effect, and the checks that need them", readings) },
  ]);
  const isDueAndWanted = Object.keys(groups).length > 0 && hosts.due.length + openShift.due.length > 0;
  const { pending = { objectsToWrite: 0, chores: [] } } = overlay.work("both");
  const due = { [NODES.kind]: packNames(hosts.due), [MACHINE_CONFIG_POOLS.kind]: packNames(openShift.due) };
  return {
    report,
    work: hosts.due.length + openShift.due.length > 0 ? { spec, pending: { ...pending, due } } : { spec },
    objects: claimed,
    ...(aks.size > 0 && { aks: Object.fromEntries([...aks].map(([name, { setting }]) => [name, setting])) }),
    permissions: [...hosts.permissions, ...openShift.permissions, ...(isDueAndWanted ? [CONFIRMING] : [])],
  };
}
