import { cached } from "../../base/cache.ts";
import type { Pod, Requirement } from "../../kube/objects.ts";
import { matchesAll } from "../../kube/selectors.ts";
import { Footprint, type Host } from "./host.ts";
import type { ClusterState } from "./state.ts";

/** How many of some pods run in each domain of a topology, such as in each zone. */
export class Tally {
  readonly topologyKey: string;
  readonly #includes?: (host: Host) => boolean;
  readonly #pods = new Map<string, number>();
  readonly #domainsWith: number[] = [];

  /** Pods on a host that it does not include are not counted. */
  constructor(topologyKey: string, includes?: (host: Host) => boolean) {
    this.topologyKey = topologyKey;
    this.#includes = includes;
  }

  count(host: Host, sign: 1 | -1): void {
    const domain = host.node.metadata.labels?.[this.topologyKey];
    if (domain === undefined || this.#includes?.(host) === false) return;
    const before = this.#pods.get(domain) ?? 0;
    const level = Math.max(before, before + sign);
    this.#pods.set(domain, before + sign);
    this.#domainsWith[level] = this.domainsWith(level) + sign;
  }

  /** The pods in the host's domain. Undefined if it is in none. */
  around(host: Host): number | undefined {
    const domain = host.node.metadata.labels?.[this.topologyKey];
    return domain === undefined ? undefined : (this.#pods.get(domain) ?? 0);
  }

  /** How many domains have at least so many pods, from 1 up. */
  domainsWith(pods: number): number {
    return this.#domainsWith[pods] ?? 0;
  }
}

const NONE: readonly Tally[] = [];

/** A pod, where it is for now, and all that has to hear when it moves. */
export class Resident {
  readonly pod: Pod;
  readonly footprint: Footprint;
  /** Those that it is counted in. */
  tallies = NONE;
  /** Those of the pods whose anti-affinity is to this one. */
  shunnedBy = NONE;
  host?: Host;

  constructor(pod: Pod, footprint = new Footprint(pod.spec)) {
    this.pod = pod;
    this.footprint = footprint;
  }

  join(tally: Tally): void {
    this.tallies = this.tallies.concat(tally);
    if (this.host) tally.count(this.host, 1);
  }

  moveTo(host: Host | undefined): void {
    this.#count(-1);
    this.host = host;
    this.#count(1);
  }

  /** Answers a question as if the pod were gone. */
  whileAway<T>(ask: () => T): T {
    const { host } = this;
    this.moveTo(undefined);
    const answer = ask();
    this.moveTo(host);
    return answer;
  }

  #count(sign: 1 | -1): void {
    if (!this.host) return;
    this.host.count(this.footprint, sign);
    for (const tally of this.tallies) tally.count(this.host, sign);
  }
}

/** The pods in `namespaces`, or in those whose labels meet `namespaceLabels`, whose own labels meet `labels`. */
export interface PodQuery {
  namespaces: readonly string[];
  namespaceLabels?: readonly Requirement[];
  labels: readonly Requirement[];
}

/** Finds pods by namespace and label, without a look at all of them. */
export class Census {
  readonly #namespaces: ClusterState["namespaces"];
  readonly #byNamespace: Map<string, Resident[]>;
  readonly #byLabel = new Map<string, Map<string | undefined, Resident[]>>();
  readonly #scopes = new Map<string, Resident[]>();

  constructor(residents: Iterable<Resident>, namespaces: ClusterState["namespaces"]) {
    this.#namespaces = namespaces;
    this.#byNamespace = Map.groupBy(residents, ({ pod }) => pod.metadata.namespace ?? "");
  }

  find({ labels, ...where }: PodQuery): Resident[] {
    const scope = JSON.stringify(where);
    const all = cached(this.#scopes, scope, () => this.#within(where));
    const candidates = labels.reduce((fewest, { key, operator, values = [] }) => {
      if (operator !== "In") return fewest;
      const index = cached(this.#byLabel, scope + key, () => Map.groupBy(all, ({ pod }) => pod.metadata.labels?.[key]));
      const groups = [...new Set(values)].map((value) => index.get(value) ?? []);
      return groups.reduce((sum, { length }) => sum + length, 0) < fewest.length ? groups.flat() : fewest;
    }, all);
    return candidates.filter(({ pod }) => matchesAll(pod.metadata.labels, labels));
  }

  #within({ namespaces, namespaceLabels }: Omit<PodQuery, "labels">): Resident[] {
    const selected = namespaceLabels
      ? [...this.#byNamespace.keys()].filter((name) =>
          matchesAll(this.#namespaces.get(name)?.metadata.labels, namespaceLabels),
        )
      : [];
    return [...new Set([...namespaces, ...selected])].flatMap((name) => this.#byNamespace.get(name) ?? []);
  }
}
