import { isDeepStrictEqual } from "node:util";
import { nameOf } from "../../kube/objects.ts";
import type { Resident } from "./census.ts";
import { type Host, shortagesOf } from "./host.ts";
import type { PeerRule } from "./peer-rules.ts";
import type { Shortlist } from "./sieve.ts";
import type { Placement, RuledOut, Stuck } from "./verdicts.ts";

function isSameList(a: readonly unknown[], b: readonly unknown[]): boolean {
  return a.length === b.length && a.every((item, index) => item === b[index]);
}

/** Whether the pod, where it is now, takes up room on these hosts or counts for a rule about other pods. */
function isInOwnWay({ host, tallies }: Resident, list: Shortlist): boolean {
  return host !== undefined && (tallies.length > 0 || list.has(host));
}

/** Whether two pods ask the same of other pods and of room. */
function areAlike(a: Resident, b: Resident): boolean {
  const demands = ({ pod: { metadata, spec }, footprint }: Resident): unknown[] => [
    [metadata.namespace, spec.affinity, spec.topologySpreadConstraints],
    [footprint.requests, footprint.ports],
  ];
  return (
    isSameList(a.tallies, b.tallies) &&
    isSameList(a.shunnedBy, b.shunnedBy) &&
    isDeepStrictEqual(demands(a), demands(b))
  );
}

function firstFit({ footprint }: Resident, list: Shortlist, rules: readonly PeerRule[]): Placement {
  const { hosts } = list;
  const full: Host[] = [];
  const refusals = rules.map(() => 0);
  for (let tried = 0; tried < hosts.length; tried++) {
    const host = hosts[list.cursor++ % hosts.length] as Host;
    const broken = rules.findIndex((rule) => !rule.admits(host));
    if (broken >= 0) refusals[broken] = (refusals[broken] ?? 0) + 1;
    else if (host.hasRoomFor(footprint)) return { verdict: "fits", node: nameOf(host.node) };
    else full.push(host);
  }
  if (full.length > 0) return { verdict: "noRoom", shortages: shortagesOf(footprint, full) };
  const obstacles = rules.map(({ obstacle }, index): RuledOut => ({ ...obstacle, nodes: refusals[index] ?? 0 }));
  return { verdict: "nowhere", obstacles: obstacles.filter(({ nodes }) => nodes > 0).reverse() };
}

/** Looks for a host on a shortlist. Replicas that come in a row and all find none cost one search. */
export class Search {
  readonly #lastFailures = new Map<Shortlist, { resident: Resident; stuck: Stuck }>();

  run(resident: Resident, list: Shortlist, rules: readonly PeerRule[]): Placement {
    if (list.hosts.length === 0 || isInOwnWay(resident, list))
      return resident.whileAway(() => firstFit(resident, list, rules));
    const last = this.#lastFailures.get(list);
    if (last && areAlike(last.resident, resident)) return last.stuck;
    const placement = firstFit(resident, list, rules);
    if (placement.verdict !== "fits") this.#lastFailures.set(list, { resident, stuck: placement });
    return placement;
  }

  /** To be called when a pod has moved. */
  forget(): void {
    if (this.#lastFailures.size > 0) this.#lastFailures.clear();
  }
}
