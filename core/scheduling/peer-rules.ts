import { cached } from "../../base/cache.ts";
import type { Pod, PodAffinityTerm, SpreadConstraint } from "../../kube/objects.ts";
import { requirementsOf } from "../../kube/selectors.ts";
import { Census, type PodQuery, type Resident, Tally } from "./census.ts";
import type { Host } from "./host.ts";
import { perReplicas } from "./replicas.ts";
import type { Shortlist } from "./sieve.ts";
import type { ClusterState } from "./state.ts";
import type { Obstacle } from "./verdicts.ts";

/** A demand of a pod that depends on where other pods are. */
export interface PeerRule {
  obstacle: Obstacle;
  admits(host: Host): boolean;
}

/** Undefined for a term with no selector, which is about no pod. */
function queryOf({ metadata }: Pod, term: PodAffinityTerm): PodQuery | undefined {
  const { labelSelector, namespaces = [], namespaceSelector, matchLabelKeys = [], mismatchLabelKeys = [] } = term;
  if (!labelSelector) return undefined;
  const labels = requirementsOf(labelSelector);
  for (const [operator, keys] of [
    ["In", matchLabelKeys],
    ["NotIn", mismatchLabelKeys],
  ] as const) {
    for (const key of keys) {
      // The API server writes these into a pod's selector: not into a template's, and for spread only from 1.34.
      const isMerged = labels.some(
        (other) => other.key === key && other.operator === operator && other.values?.length === 1,
      );
      const value = metadata.labels?.[key];
      if (value !== undefined && !isMerged) labels.push({ key, operator, values: [value] });
    }
  }
  if (namespaceSelector) return { namespaces, namespaceLabels: requirementsOf(namespaceSelector), labels };
  return { namespaces: namespaces.length > 0 ? namespaces : [metadata.namespace ?? ""], labels };
}

function termsOf({ spec }: Pod, kind: "podAffinity" | "podAntiAffinity"): PodAffinityTerm[] {
  return spec.affinity?.[kind]?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
}

function apartFrom(tally: Tally): PeerRule {
  return { obstacle: { rule: "antiAffinity", topologyKey: tally.topologyKey }, admits: (host) => !tally.around(host) };
}

/** The hosts whose pods count for a spread constraint of a pod. */
export type SpreadScope = (pod: Pod, constraint: SpreadConstraint, topologyKeys: string[]) => Shortlist;

/** Required pod affinity and anti-affinity, and hard topology spread. Pods with equal terms share one count. */
export class PeerRules {
  readonly #census: Census;
  readonly #scopeOf: SpreadScope;
  readonly #tallies = new Map<Shortlist | undefined, Map<string, Tally>>();
  readonly #domains = new Map<Shortlist, Map<string, number>>();

  constructor(residents: readonly Resident[], namespaces: ClusterState["namespaces"], scopeOf: SpreadScope) {
    this.#census = new Census(residents, namespaces);
    this.#scopeOf = scopeOf;

    // Anti-affinity works both ways: it also keeps the pods that it names away from the pod that has it.
    const holders = new Map<string, Tally>();
    const held = perReplicas(({ pod }: Resident) =>
      termsOf(pod, "podAntiAffinity").flatMap((term) => {
        const query = queryOf(pod, term);
        if (!query) return [];
        return cached(holders, JSON.stringify([term.topologyKey, query]), () => {
          const tally = new Tally(term.topologyKey);
          for (const named of this.#census.find(query)) named.shunnedBy = named.shunnedBy.concat(tally);
          return tally;
        });
      }),
    );
    for (const resident of residents)
      if (resident.pod.spec.affinity) for (const tally of held(resident)) resident.join(tally);
  }

  /** They hold while the resident itself is on no host. */
  readonly of = perReplicas((resident: Resident): readonly PeerRule[] => {
    const { pod, shunnedBy } = resident;
    const shunned = termsOf(pod, "podAntiAffinity").map((term) => this.#tally(term.topologyKey, [queryOf(pod, term)]));
    return [...this.#affinity(resident), ...[...shunned, ...shunnedBy].map(apartFrom), ...this.#spread(resident)];
  });

  /** Only a pod that matches all terms counts. The first of a group that wants to be together may go anywhere. */
  #affinity(resident: Resident): PeerRule[] {
    const terms = termsOf(resident.pod, "podAffinity");
    const queries = terms.map((term) => queryOf(resident.pod, term));
    const tallies = terms.map(({ topologyKey }) => this.#tally(topologyKey, queries));
    const isOneOfThem = tallies.every((tally) => resident.tallies.includes(tally));
    return tallies.map((tally) => ({
      obstacle: { rule: "affinity", topologyKey: tally.topologyKey },
      admits(host) {
        const peers = tally.around(host);
        if (peers === undefined) return false;
        return peers > 0 || (isOneOfThem && tallies.every((other) => other.domainsWith(1) === 0));
      },
    }));
  }

  #spread(resident: Resident): PeerRule[] {
    const { pod } = resident;
    const hard =
      pod.spec.topologySpreadConstraints?.filter(({ whenUnsatisfiable }) => whenUnsatisfiable === "DoNotSchedule") ??
      [];
    const keys = hard.map(({ topologyKey }) => topologyKey);
    return hard.map((constraint) => {
      const { topologyKey, maxSkew, minDomains = 1 } = constraint;
      const [scope, query] = [this.#scopeOf(pod, constraint, keys), queryOf(pod, constraint)];
      // Here an empty selector counts no pod.
      const tally = this.#tally(topologyKey, [query?.labels.length ? query : undefined], scope);
      const [domains, itself] = [this.#domainsIn(scope, topologyKey), resident.tallies.includes(tally) ? 1 : 0];
      return {
        obstacle: { rule: "spread", topologyKey },
        admits(host) {
          const peers = tally.around(host);
          if (peers === undefined) return false;
          const neededEverywhere = peers + itself - maxSkew;
          return neededEverywhere <= 0 || (domains >= minDomains && tally.domainsWith(neededEverywhere) === domains);
        },
      };
    });
  }

  #domainsIn(scope: Shortlist, key: string): number {
    const counts = cached(this.#domains, scope, () => new Map<string, number>());
    return cached(counts, key, () => new Set(scope.hosts.map(({ node }) => node.metadata.labels?.[key])).size);
  }

  /** Of the pods that all these queries find. */
  #tally(topologyKey: string, queries: readonly (PodQuery | undefined)[], scope?: Shortlist): Tally {
    const tallies = cached(this.#tallies, scope, () => new Map<string, Tally>());
    return cached(tallies, JSON.stringify([topologyKey, queries]), () => {
      const tally = new Tally(topologyKey, scope && ((host) => scope.has(host)));
      const found = queries.map((query) => new Set(query && this.#census.find(query)));
      for (const resident of found.reduce((all, some) => all.intersection(some))) resident.join(tally);
      return tally;
    });
  }
}
