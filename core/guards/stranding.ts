import type { Node, Pod, PodSpec, Taint, Workload } from "../../kube/objects.ts";
import { blockingTaints, fits } from "../../kube/scheduling.ts";
import { selects } from "../../kube/selectors.ts";
import { taintText } from "../../kube/taints.ts";
import { type Finding, gather } from "../report/finding.ts";
import { nodeSubject, podSubject } from "../report/subject.ts";
import { about, type GuardCode, type Obstacle } from "./findings.ts";
import type { Forecast } from "./forecast.ts";
import type { ImpactInput } from "./impact-input.ts";
import type { NodeChange } from "./node-changes.ts";
import { driversUsedBy } from "./volumes.ts";

/** A CSI node plugin, with the spec of its pods now and after the change. */
interface Plugin {
  forecast: Forecast;
  workload: Workload;
  driver: string;
  now: PodSpec;
  next: PodSpec;
}

function pluginsIn({ forecasts }: ImpactInput): Plugin[] {
  return forecasts.flatMap((forecast) =>
    forecast.workloads.flatMap((workload) => {
      const [driver, now] = [forecast.driverOf(workload), workload.spec.template.spec];
      return driver === undefined ? [] : { forecast, workload, driver, now, next: forecast.templateAfter(workload) };
    }),
  );
}

export function obstacleFor(spec: PodSpec, node: Node, poolSetting: string): Obstacle {
  return { taints: blockingTaints(spec, node).map(taintText), poolSetting };
}

/** Running pods whose volumes could no longer be mounted or unmounted. */
export function findLostPlugins(input: ImpactInput): Finding<GuardCode>[] {
  const podsByNode = Map.groupBy(input.pods, ({ spec }) => spec.nodeName ?? "");
  const findings = pluginsIn(input).flatMap(({ forecast, workload, driver, now, next }) => {
    const isPluginPod = ({ metadata }: Pod): boolean =>
      metadata.namespace === workload.metadata.namespace && selects(workload.spec.selector, metadata.labels);

    return [...podsByNode].flatMap(([name, pods]) => {
      const node = input.nodes.get(name);
      if (!node || fits(next, node.after)) return [];
      // A plugin from before a NoSchedule taint keeps running, until a rollout takes it away for good.
      if (!fits(now, node.before) && !(next !== now && pods.some(isPluginPod))) return [];
      const users = pods.filter((pod) => driversUsedBy(pod, input.volumes).includes(driver));
      const obstacle = obstacleFor(next, node.after, forecast.poolSettings.mount);
      return about(
        users.map((pod) => podSubject(pod, name)),
        "volumesLosePlugin",
        { driver, ...obstacle },
      );
    });
  });
  return gather(findings);
}

/** The taints that a node has before and after a change, and that a pod tolerates only before it. */
export function taintsLeftUntolerated(now: PodSpec, next: PodSpec, { before, after }: NodeChange): Taint[] {
  if (next === now || !fits(now, before)) return [];
  const present = new Set(before.spec?.taints?.map(taintText));
  return blockingTaints(next, after).filter((taint) => present.has(taintText(taint)));
}

/** Nodes that lose a CSI plugin because a toleration is lifted from under a taint that is not berth's to take off. */
export function findTaintsLeftUntolerated(input: ImpactInput): Finding<GuardCode>[] {
  const findings = pluginsIn(input).flatMap(({ forecast, now, next }) =>
    [...input.nodes].flatMap(([name, change]) =>
      taintsLeftUntolerated(now, next, change).flatMap((taint) => {
        const values = { addOn: forecast.title, taint: taintText(taint), key: taint.key };
        return about([nodeSubject(name)], "taintOutlivesToleration", values);
      }),
    ),
  );
  return gather(findings);
}
