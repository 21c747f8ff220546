import { nameOf, type Workload } from "../../kube/objects.ts";
import type { Finding } from "../report/finding.ts";
import { findPlugins, serversOf } from "../storage/index.ts";
import { findOverriddenBudgets } from "./budgets.ts";
import { findExcludedDaemonSets } from "./daemon-sets.ts";
import { evictionsOf, findEvictions } from "./evictions.ts";
import { findMovedFailureDomains } from "./failure-domains.ts";
import type { GuardCode } from "./findings.ts";
import { forecastFor } from "./forecast.ts";
import type { ImpactInput } from "./impact-input.ts";
import { findUnmountable } from "./mounts.ts";
import { playMoves } from "./moves.ts";
import { findReboots } from "./reboots.ts";
import { findLostPlugins, type Loss, lossesOf } from "./stranding.ts";
import { findLostTopology, findUnreachableVolumes, findVolumesBehindTaints } from "./volume-labels.ts";
import { findDisplaced, findStuckWorkloads, outcomesOf, podsThat } from "./workloads.ts";

function strandsOn(losses: readonly Loss[]): (daemonSet: Workload, node: string) => boolean {
  const grave = losses.filter(({ users }) => users.length > 0);
  const byNode = Map.groupBy(grave, ({ change }) => nameOf(change.before));
  return (daemonSet, node) =>
    byNode.get(node)?.some(({ plugin }) => "daemonSet" in plugin && plugin.daemonSet === daemonSet) ?? false;
}

/** What a change of labels, taints and tolerations does to the cluster's pods and volumes, the gravest first. */
export function assessImpact(given: ImpactInput | undefined): Finding<GuardCode>[] {
  if (!given) return [];
  const { storage, state, forecasts, budgets } = given;
  const plugins = findPlugins(storage, state, (daemonSet) => forecastFor(daemonSet, forecasts)?.driverOf(daemonSet));
  const servers = serversOf(plugins, state);
  const { moved: input, findings: unmoved } = playMoves(given, servers);
  const [losses, outcomes, evictions] = [lossesOf(input, servers), outcomesOf(input), evictionsOf(input)];
  return [
    ...unmoved,
    ...findLostPlugins(losses, input),
    ...findUnmountable(input, servers, losses, outcomes),
    ...findUnreachableVolumes(input, podsThat("nowhere", outcomes)),
    ...findLostTopology(input),
    ...findStuckWorkloads(outcomes, input),
    ...findEvictions(evictions),
    ...findReboots(input),
    ...findVolumesBehindTaints(input),
    ...findMovedFailureDomains(input),
    ...findOverriddenBudgets(evictions.keys(), budgets),
    ...findExcludedDaemonSets(input, plugins, strandsOn(losses)),
    ...findDisplaced(outcomes, evictions),
  ];
}
