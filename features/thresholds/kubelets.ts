import pMap from "p-map";
import type { KubeApi } from "../../kube/api.ts";
import { NODES, pathOf } from "../../kube/collections.ts";
import { hasStatus, UserError } from "../../base/errors.ts";
import { isReady, nameOf, type Node } from "../../kube/objects.ts";
import type { Signals } from "./contract/signals.ts";

const READS_IN_FLIGHT = 32;
/** When this many have failed and none has answered, the cause is not the nodes, and the rest are not asked. */
const FAILURES_TO_GIVE_UP = 32;

/** What a kubelet said, or why it could not be asked. */
export type Reading<T> = { value: T; whyNot?: undefined } | { value?: undefined; whyNot: string };

export interface InEffect {
  hard: Signals;
  soft: Signals;
}

/** The part of a kubelet's summary that its thresholds are compared with. */
export interface Usage {
  memory?: { availableBytes?: number };
  systemContainers?: { name: string; memory?: { availableBytes?: number; workingSetBytes?: number } }[];
  fs?: { availableBytes?: number; capacityBytes?: number; inodesFree?: number; inodes?: number };
}

export function kubeletMinorOf({ status }: Node): number {
  return Number(status?.nodeInfo?.kubeletVersion?.split(".")[1]);
}

async function ask<T>(api: KubeApi, node: Node, endpoint: string): Promise<Reading<T>> {
  if (!isReady(node)) return { whyNot: "the node is not Ready" };
  try {
    const path = `${pathOf(NODES, nameOf(node))}/proxy/${endpoint}`;
    return { value: await api.request<T>({ path, isProxied: true }) };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    if (hasStatus(error, 403)) return { whyNot: "this identity has no permission to get nodes/proxy" };
    return { whyNot: hasStatus(error, 405) ? "the kubelet has enableDebuggingHandlers off" : error.message.trim() };
  }
}

async function askAll<T>(
  nodes: readonly Node[],
  read: (node: Node) => Promise<Reading<T>>,
): Promise<Map<string, Reading<T>>> {
  const failures: Reading<T>[] = [];
  let answers = 0;
  async function visit(node: Node): Promise<[string, Reading<T>]> {
    const givenUp = answers === 0 && failures.length >= FAILURES_TO_GIVE_UP;
    const reading = givenUp
      ? { whyNot: `berth stopped asking after other nodes failed (${failures[0]?.whyNot ?? ""})` }
      : await read(node);
    if (reading.value) answers++;
    else if (isReady(node)) failures.push(reading);
    return [nameOf(node), reading];
  }
  return new Map(await pMap(nodes, visit, { concurrency: READS_IN_FLIGHT }));
}

export async function thresholdsOn(api: KubeApi, node: Node): Promise<Reading<InEffect>> {
  type Configz = { kubeletconfig?: { evictionHard?: Signals; evictionSoft?: Signals } };
  const { value, whyNot } = await ask<Configz>(api, node, "configz");
  if (!value?.kubeletconfig) return { whyNot: whyNot ?? "/configz shows no kubelet config" };
  return { value: { hard: value.kubeletconfig.evictionHard ?? {}, soft: value.kubeletconfig.evictionSoft ?? {} } };
}

export async function usageOn(api: KubeApi, node: Node): Promise<Reading<Usage>> {
  const { value, whyNot } = await ask<{ node?: Usage }>(api, node, "stats/summary");
  return value?.node ? { value: value.node } : { whyNot: whyNot ?? "the kubelet has no usage statistics yet" };
}

/** By node name: the thresholds that its kubelet's `/configz` shows, or why they could not be read. */
export function thresholdsInEffect(api: KubeApi, nodes: readonly Node[]): Promise<Map<string, Reading<InEffect>>> {
  return askAll(nodes, (node) => thresholdsOn(api, node));
}

export function usageOf(api: KubeApi, nodes: readonly Node[]): Promise<Map<string, Reading<Usage>>> {
  return askAll(nodes, (node) => usageOn(api, node));
}
