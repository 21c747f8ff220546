import pMap from "p-map";
import type { KubeApi } from "../../../kube/api.ts";
import { pathOf, PODS } from "../../../kube/collections.ts";
import { type Labels, nameOf } from "../../../kube/objects.ts";
import { UNFINISHED } from "../../../kube/pods.ts";
import { parseQuantity } from "../../../kube/quantity.ts";
import { about, type Finding } from "../../report.ts";
import { type Case, shrunkMemory } from "../limits.ts";

const READS_IN_FLIGHT = 16;

interface Container {
  restartPolicy?: string;
  resources?: { requests?: Labels };
}

interface Demands {
  containers: Container[];
  initContainers?: Container[];
  resources?: { requests?: Labels };
  overhead?: Labels;
}

const memoryIn = (amounts?: Labels): number => parseQuantity(amounts?.["memory"] ?? "") ?? 0;

/** As the kubelet counts it: init containers run one by one, beside the sidecars that started before them. */
export function memoryRequestOf({ containers, initContainers = [], resources, overhead }: Demands): number {
  let [sidecars, peak] = [0, 0];
  for (const { restartPolicy, resources } of initContainers) {
    peak = Math.max(peak, sidecars + memoryIn(resources?.requests));
    if (restartPolicy === "Always") sidecars += memoryIn(resources?.requests);
  }
  const running = containers.reduce((sum, { resources }) => sum + memoryIn(resources?.requests), sidecars);
  return (memoryIn(resources?.requests) || Math.max(peak, running)) + memoryIn(overhead);
}

/** A kubelet that restarts admits its pods anew, and ends those whose requests no longer fit. */
export async function findOvercommitted(api: KubeApi, cases: readonly Case[]): Promise<Finding[]> {
  async function ifOvercommitted(item: Case): Promise<string[]> {
    const allocatable = shrunkMemory(item);
    if (allocatable === undefined) return [];
    // From the server's cache, which has an index by node. Otherwise each request reads every pod.
    const query = { fieldSelector: `${UNFINISHED},spec.nodeName=${nameOf(item.node)}`, resourceVersion: "0" };
    const { items } = await api.request<{ items: { spec: Demands }[] }>({ path: pathOf(PODS), query });
    return items.reduce((sum, { spec }) => sum + memoryRequestOf(spec), 0) > allocatable ? [nameOf(item.node)] : [];
  }
  return about((await pMap(cases, ifOvercommitted, { concurrency: READS_IN_FLIGHT })).flat(), {
    level: "refusal",
    topic: "evictions",
    consent: "evictions",
    message: "Pods request more memory than will be allocatable, so the restarted kubelet will end some of them, on",
    cure: "Move pods away first, or choose a smaller memoryAvailable.",
  });
}
