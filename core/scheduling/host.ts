import type { Node, PodSpec } from "../../kube/objects.ts";
import { parseQuantity } from "../../kube/quantity.ts";
import { requestOf, resourcesOf } from "../../kube/requests.ts";
import type { Shortage } from "./verdicts.ts";

/** An amount is in thousandths, so that sums of cores are exact. */
type Request = readonly [resource: string, amount: number];
const UNIT = 1000;

interface HostPort {
  /** `8080/TCP` */
  port: string;
  address: string;
}
const ANY_ADDRESS = "0.0.0.0";

/** What a pod takes of its node. Each part is worked out when it is first asked for. */
export class Footprint {
  readonly #spec: PodSpec;
  #requests?: Request[];
  #ports?: HostPort[];

  constructor(spec: PodSpec) {
    this.#spec = spec;
  }

  /** Itself, if it stands for this spec too. The pods of one list share what is equal, so a glance tells. */
  orFor(spec: PodSpec): Footprint {
    const parts = ["containers", "initContainers", "resources", "overhead"] as const;
    return parts.every((part) => spec[part] === this.#spec[part]) ? this : new Footprint(spec);
  }

  get requests(): readonly Request[] {
    return (this.#requests ??= ["pods", ...resourcesOf(this.#spec)]
      .map((resource): Request => [
        resource,
        resource === "pods" ? UNIT : Math.round(requestOf(this.#spec, resource) * UNIT),
      ])
      .filter(([, amount]) => amount > 0));
  }

  get ports(): readonly HostPort[] {
    if (this.#ports) return this.#ports;
    const { containers = [], initContainers = [] } = this.#spec;
    const lasting = containers.concat(initContainers.filter(({ restartPolicy }) => restartPolicy === "Always"));
    this.#ports = [];
    for (const { ports = [] } of lasting)
      for (const { hostPort, protocol = "TCP", hostIP = ANY_ADDRESS } of ports)
        if (hostPort) this.#ports.push({ port: `${hostPort}/${protocol}`, address: hostIP });
    return this.#ports;
  }
}

/** A node, and what the pods on it take. Nothing is added up for a node that no pod looks at. */
export class Host {
  readonly node: Node;
  readonly #pods: Footprint[] = [];
  #free?: Map<string, number>;
  #ports?: HostPort[];

  constructor(node: Node) {
    this.node = node;
  }

  /** Takes a pod on with 1, and off with -1. */
  count(pod: Footprint, sign: 1 | -1): void {
    if (sign > 0) this.#pods.push(pod);
    else this.#pods.splice(this.#pods.indexOf(pod), 1);
    if (this.#free) take(this.#free, pod, sign);
    if (this.#ports && pod.ports.length > 0) this.#ports = undefined;
  }

  free(resource: string): number {
    const allocatable = this.node.status?.allocatable;
    if (!allocatable) return Infinity;
    if (!this.#free) {
      this.#free = new Map(
        Object.entries(allocatable).map(([name, text]) => [name, Math.round((parseQuantity(text) ?? 0) * UNIT)]),
      );
      for (const pod of this.#pods) take(this.#free, pod, 1);
    }
    return this.#free.get(resource) ?? 0;
  }

  hasRoomFor({ requests }: Footprint): boolean {
    return requests.every(([resource, amount]) => amount <= this.free(resource));
  }

  isTaken({ port, address }: HostPort): boolean {
    this.#ports ??= this.#pods.flatMap(({ ports }) => ports);
    return this.#ports.some(
      (used) => used.port === port && (used.address === address || [used.address, address].includes(ANY_ADDRESS)),
    );
  }
}

function take(free: Map<string, number>, { requests }: Footprint, sign: number): void {
  for (const [resource, amount] of requests) free.set(resource, (free.get(resource) ?? 0) - sign * amount);
}

/** Each resource that some of these hosts have too little of. The one that most of them lack comes first. */
export function shortagesOf({ requests }: Footprint, hosts: readonly Host[]): Shortage[] {
  const shortages = requests.flatMap(([resource, amount]) => {
    const short = hosts.map((host) => host.free(resource)).filter((free) => free < amount);
    const mostFree = Math.max(0, ...short) / UNIT;
    return short.length > 0 ? { resource, requested: amount / UNIT, mostFree, nodes: short.length } : [];
  });
  return shortages.sort((a, b) => b.nodes - a.nodes);
}
