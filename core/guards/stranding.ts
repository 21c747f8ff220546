import { nameOf, type Pod } from "../../kube/objects.ts";
import { wantsNode } from "../../kube/scheduling.ts";
import type { Finding } from "../report/finding.ts";
import type { Obstacle } from "../scheduling/index.ts";
import {
  type DriverPlugins,
  driversUsedBy,
  type NodePlugin,
  ownerText,
  type PluginPod,
  type Servers,
} from "../storage/index.ts";
import { causeOf } from "./causes.ts";
import { type Reach, reachOf } from "./daemon-sets.ts";
import { about, type GuardCode } from "./findings.ts";
import type { ImpactInput } from "./impact-input.ts";
import { evictingTaintFor, type NodeChange } from "./node-changes.ts";
import { podObstacle } from "./plugins.ts";
import { byValues, byWorkload, nodeOfPod } from "./subjects.ts";

/** A driver's node plugin that leaves one node, with nothing to take its place. */
export interface Loss {
  plugin: NodePlugin | PluginPod;
  change: NodeChange;
  obstacle: Obstacle;
  /** The pods on that node that use the driver's volumes. */
  users: Pod[];
}

/** A plugin from before a NoSchedule taint keeps running, until a rollout, an eviction or a label ends it for good. */
function losesLeftoverPod({ pods, daemonSet }: NodePlugin, { rolls }: Reach, change: NodeChange): boolean {
  const [pod] = pods?.get(nameOf(change.before)) ?? [];
  if (!pod) return false;
  return rolls || !!evictingTaintFor(pod.spec, change) || !wantsNode(daemonSet.spec.template.spec, change.after);
}

function departuresOf({ daemonSets, pods }: DriverPlugins, input: ImpactInput): Omit<Loss, "users">[] {
  const podsOn = ({ before }: NodeChange): readonly PluginPod[] => pods.get(nameOf(before)) ?? [];
  const all = daemonSets.map((plugin) => ({ plugin, reach: reachOf(plugin.daemonSet, input) }));
  // Another plugin of the driver may take the node over. An inferred one may not be the driver's at all.
  const isTakenOver = (change: NodeChange): boolean =>
    all.some(({ plugin, reach }) => !plugin.isInferred && !reach.obstacleAfter(change)) ||
    podsOn(change).some((plugin) => !plugin.isInferred && !podObstacle(plugin, change, input));

  const ofDaemonSets = all.flatMap(({ plugin, reach }) =>
    reach.changes.flatMap((change) => {
      const obstacle = reach.obstacleAfter(change);
      const wasThere = obstacle && (!reach.obstacleBefore(change) || losesLeftoverPod(plugin, reach, change));
      return wasThere ? { plugin, change, obstacle } : [];
    }),
  );
  const ofPods = input.changes.flatMap((change) =>
    podsOn(change).flatMap((plugin) => {
      const obstacle = podObstacle(plugin, change, input);
      return obstacle ? { plugin, change, obstacle } : [];
    }),
  );
  return [...ofDaemonSets, ...ofPods].filter(({ change }) => !isTakenOver(change));
}

export function lossesOf(input: ImpactInput, plugins: Servers): Loss[] {
  const departures = [...plugins.values()].flatMap((own) => departuresOf(own, input));
  const losses = departures.map((departure): Loss => ({ ...departure, users: [] }));
  const byNode = Map.groupBy(losses, ({ change }) => nameOf(change.before));
  for (const pod of input.state.pods) {
    const here = byNode.get(pod.spec.nodeName ?? "");
    const drivers = here ? driversUsedBy(pod, input.state) : [];
    for (const { plugin, users } of here ?? []) if (drivers.includes(plugin.driver)) users.push(pod);
  }
  return losses;
}

/** Running pods whose volumes could no longer be mounted or unmounted. An evicted pod needs its plugin too. */
export function findLostPlugins(losses: readonly Loss[], input: ImpactInput): Finding<GuardCode>[] {
  const stranded = losses.map(({ plugin, obstacle, users }) => {
    const { driver, isInferred } = plugin;
    const object = "pod" in plugin ? plugin.pod : plugin.daemonSet;
    const values = { driver, workload: ownerText(plugin), isInferred, ...causeOf(obstacle, object, input) };
    return [values, users] as const;
  });
  return byValues(stranded).flatMap(([values, pods]) =>
    about(byWorkload(pods, nodeOfPod), "volumesLosePlugin", values),
  );
}
