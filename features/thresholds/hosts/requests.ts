import type { Labels } from "../../../kube/objects.ts";
import { parseQuantity } from "../../../kube/quantity.ts";

interface Container {
  restartPolicy?: string;
  resources?: { requests?: Labels };
}

export interface Demands {
  containers: Container[];
  initContainers?: Container[];
  resources?: { requests?: Labels };
  overhead?: Labels;
}

/** As the kubelet counts it: init containers run one by one, beside the sidecars that started before them. */
export function requestOf({ containers, initContainers = [], resources, overhead }: Demands, resource: string): number {
  const amountIn = (amounts?: Labels): number => parseQuantity(amounts?.[resource] ?? "") ?? 0;
  let [sidecars, peak] = [0, 0];
  for (const { restartPolicy, resources } of initContainers) {
    peak = Math.max(peak, sidecars + amountIn(resources?.requests));
    if (restartPolicy === "Always") sidecars += amountIn(resources?.requests);
  }
  const running = containers.reduce((sum, { resources }) => sum + amountIn(resources?.requests), sidecars);
  return (amountIn(resources?.requests) || Math.max(peak, running)) + amountIn(overhead);
}
