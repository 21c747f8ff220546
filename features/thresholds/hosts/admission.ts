import type { Pod } from "../../../kube/objects.ts";
import { requestOf } from "../../../kube/requests.ts";

// A model of the kubelet's admission by resources: HandlePodAdditions in pkg/kubelet, and pkg/kubelet/preemption.

const MIRROR_ANNOTATION = "kubernetes.io/config.mirror";
const CRITICAL_PRIORITY = 2_000_000_000;
/** A critical pod spares the first class as far as the later ones make room for it. */
const MOST_SPARED_FIRST = ["Guaranteed", "Burstable", "BestEffort"];

export type BoundPod = Pod & {
  metadata: { creationTimestamp?: string };
  spec: { priority?: number };
  status?: { qosClass?: string };
};

/** By resource. */
type Amounts = Readonly<Record<string, number>>;

export interface Rejection {
  pod: BoundPod;
  /** What there was too little of. */
  resources: string[];
}

function isStatic({ metadata }: BoundPod): boolean {
  return metadata.annotations?.[MIRROR_ANNOTATION] !== undefined;
}

function isCritical(pod: BoundPod): boolean {
  return isStatic(pod) || (pod.spec.priority ?? 0) >= CRITICAL_PRIORITY;
}

function mayPreempt(pod: BoundPod, victim: BoundPod): boolean {
  if (!isCritical(pod) || isStatic(victim)) return false;
  return !isCritical(victim) || (pod.spec.priority ?? 0) > (victim.spec.priority ?? 0);
}

function totalOf(pods: readonly BoundPod[], resource: string): number {
  return pods.reduce((sum, { spec }) => sum + requestOf(spec, resource), 0);
}

/** What is still lacking once these pods have gone. */
function without(shortage: Amounts, pods: readonly BoundPod[]): Amounts {
  const left = Object.entries(shortage).map(
    ([resource, amount]) => [resource, amount - totalOf(pods, resource)] as const,
  );
  return Object.fromEntries(left.filter(([, amount]) => amount > 0));
}

function isCovered(shortage: Amounts): boolean {
  return Object.keys(shortage).length === 0;
}

/** Picks pods until they cover a shortage: each time the one that comes closest, and of those that do, the smallest. */
function fewestCovering(shortage: Amounts, pods: readonly BoundPod[]): BoundPod[] {
  const distance = (pod: BoundPod): number =>
    Object.entries(without(shortage, [pod])).reduce(
      (sum, [name, left]) => sum + (left / (shortage[name] ?? 1)) ** 2,
      0,
    );
  const excess = (a: BoundPod, b: BoundPod, resource: string): number =>
    totalOf([a], resource) - totalOf([b], resource);
  if (isCovered(shortage)) return [];
  const [best, ...rest] = pods.toSorted(
    (a, b) => distance(a) - distance(b) || excess(a, b, "memory") || excess(a, b, "cpu"),
  );
  return best ? [best, ...fewestCovering(without(shortage, [best]), rest)] : [];
}

/** The pods that are preempted to cover a shortage, or undefined if all of them together would not. */
function victimsFor(shortage: Amounts, candidates: readonly BoundPod[]): BoundPod[] | undefined {
  if (!isCovered(without(shortage, candidates))) return undefined;
  const classes = MOST_SPARED_FIRST.map((name) => candidates.filter(({ status }) => status?.qosClass === name));
  return classes.reduce<BoundPod[]>((victims, pods, index) => {
    const others = [...victims, ...classes.slice(index + 1).flat()];
    return [...victims, ...fewestCovering(without(shortage, others), pods)];
  }, []);
}

/**
 * The pods that a starting kubelet ends for want of room. It admits static pods, and then the others from the oldest
 * on. A pod that does not fit is rejected, whatever its priority, unless it is critical and can preempt others.
 */
export function rejectedAtStart(pods: readonly BoundPod[], allocatable: Amounts): Rejection[] {
  const turnOf = (pod: BoundPod): string => (isStatic(pod) ? "" : (pod.metadata.creationTimestamp ?? ""));
  const rejections: Rejection[] = [];
  let admitted: BoundPod[] = [];
  for (const pod of pods.toSorted((a, b) => turnOf(a).localeCompare(turnOf(b)))) {
    const overrun = Object.entries(allocatable)
      .map(([resource, amount]) => [resource, totalOf([...admitted, pod], resource) - amount] as const)
      .filter(([, amount]) => amount > 0);
    const shortage = Object.fromEntries(overrun);
    const ended = victimsFor(
      shortage,
      admitted.filter((other) => mayPreempt(pod, other)),
    ) ?? [pod];
    rejections.push(...ended.map((each) => ({ pod: each, resources: Object.keys(shortage) })));
    admitted = [...admitted, pod].filter((each) => !ended.includes(each));
  }
  return rejections;
}
