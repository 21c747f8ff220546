import { cached } from "../../../base/cache.ts";
import type { Finding } from "../../../core/report/finding.ts";
import type { Scheduler } from "../../../core/scheduling/index.ts";
import {
  coverageOf,
  driversUsedBy,
  findPlugins,
  type Plugins,
  type Servers,
  serversOf,
} from "../../../core/storage/index.ts";
import { nameOf, type Node, type Pod } from "../../../kube/objects.ts";
import type { Cluster } from "./cluster.ts";
import { finding } from "./findings.ts";

/**
 * Gives the function that finds a node where a pod might be scheduled, but could not mount its volumes. The scheduler
 * does not look at plugins, so every node that it might choose has to have them. Pods with the same rules share one
 * list of nodes, which is searched once for each driver.
 */
export function mountCheckFor({ state, storage }: Cluster, scheduler: Scheduler): (pod: Pod) => Finding | undefined {
  const unserved = new Map<readonly Node[], Map<string, Node[]>>();
  let plugins: Plugins | undefined;
  let servers: Servers | undefined;

  function lacksPlugin(node: Node, driver: string): boolean {
    const daemonSets = (plugins ??= findPlugins(storage, state)).get(driver);
    if (!daemonSets) return false; // a provisioner that is no CSI driver
    const pods = (servers ??= serversOf(plugins, state)).get(driver)?.pods.get(nameOf(node)) ?? [];
    const coverage = coverageOf([...daemonSets, ...pods], node, state);
    if (coverage.state !== "missing") return coverage.state !== "ready";
    return !state.csiNodes.get(nameOf(node))?.spec.drivers?.some(({ name }) => name === driver);
  }

  return (pod) => {
    for (const driver of driversUsedBy(pod, state)) {
      const open = scheduler.nodesFor(pod);
      const byDriver = cached(unserved, open, () => new Map<string, Node[]>());
      const lacking = cached(byDriver, driver, () => open.filter((node) => lacksPlugin(node, driver)));
      const node = lacking.find((each) => !scheduler.peerObstacleOn(pod, each));
      if (node) return finding("noPlugin", { driver, node: nameOf(node) });
    }
    return undefined;
  };
}
