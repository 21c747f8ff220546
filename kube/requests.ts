import type { Labels, PodSpec } from "./objects.ts";
import { parseQuantity } from "./quantity.ts";

/** As Kubernetes counts it: init containers run one by one, beside the sidecars that started before them. */
export function requestOf(
  { containers = [], initContainers = [], resources, overhead }: PodSpec,
  resource: string,
): number {
  const amountIn = (amounts?: Labels): number => (amounts?.[resource] ? (parseQuantity(amounts[resource]) ?? 0) : 0);
  let [sidecars, peak] = [0, 0];
  for (const { restartPolicy, resources } of initContainers) {
    peak = Math.max(peak, sidecars + amountIn(resources?.requests));
    if (restartPolicy === "Always") sidecars += amountIn(resources?.requests);
  }
  const running = containers.reduce((sum, { resources }) => sum + amountIn(resources?.requests), sidecars);
  return (amountIn(resources?.requests) || Math.max(peak, running)) + amountIn(overhead);
}

/** The resources that a pod names. */
export function resourcesOf(spec: PodSpec): Set<string> {
  const names = new Set(Object.keys(spec.overhead ?? {}));
  for (const { resources } of [spec, ...(spec.containers ?? []), ...(spec.initContainers ?? [])])
    for (const name in resources?.requests) names.add(name);
  return names;
}
