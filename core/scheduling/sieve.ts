import { cached } from "../../base/cache.ts";
import { nameOf, type NodeSelector, type Requirement } from "../../kube/objects.ts";
import { taintText } from "../../kube/taints.ts";
import type { Host } from "./host.ts";
import type { NodeRule } from "./node-rules.ts";
import type { RuledOut } from "./verdicts.ts";

const MOST_REASONS = 5;

/** The hosts that pass some rules. All pods with those rules share it. */
export class Shortlist {
  readonly hosts: readonly Host[];
  /** What the last of the rules took away. */
  readonly lost: readonly RuledOut[];
  readonly narrower = new Map<string, Shortlist>();
  /** Where the next search starts. Going round spreads pods out, and passes a full node only once a round. */
  cursor = 0;
  #members?: Set<Host>;

  constructor(hosts: readonly Host[], lost: Shortlist["lost"] = []) {
    this.hosts = hosts;
    this.lost = lost;
  }

  has(host: Host): boolean {
    return (this.#members ??= new Set(this.hosts)).has(host);
  }
}

/** Finds the hosts that pass a pod's node rules, once for all pods that have the same. */
export class Sieve {
  readonly #all: Shortlist;
  readonly #byLabel = new Map<string, Map<string | undefined, Host[]>>();
  readonly #taintClasses = new Map<Host, string>();

  constructor(hosts: readonly Host[]) {
    this.#all = new Shortlist(hosts);
  }

  shortlist(rules: readonly NodeRule[]): Shortlist {
    return rules.reduce((list, rule) => this.#narrow(list, rule), this.#all);
  }

  /** The nodes that each rule is the first to turn down, the last rule first. */
  ruledOut(rules: readonly NodeRule[]): RuledOut[] {
    let list = this.#all;
    const byRule = rules.map((rule) => {
      list = this.#narrow(list, rule);
      return rule.subject ? list.lost.map((lost) => ({ ...lost, ...rule.subject })) : list.lost;
    });
    return byRule.reverse().flat();
  }

  #narrow(list: Shortlist, rule: NodeRule): Shortlist {
    rule.key ??= `${rule.kind} ${JSON.stringify(rule.basis)}`;
    return cached(list.narrower, rule.key, () =>
      rule.selector ? this.#byLabels(list, rule, rule.selector) : this.#byReason(list, rule),
    );
  }

  /** Looks only at the nodes that have a value which the selector names, so that a pinned pod costs one node. */
  #byLabels(list: Shortlist, rule: NodeRule, { nodeSelectorTerms = [] }: NodeSelector): Shortlist {
    const named = nodeSelectorTerms.flatMap(({ matchExpressions = [], matchFields = [] }) =>
      [...matchExpressions, ...matchFields].reduce((fewest, requirement, index) => {
        const hosts = this.#having(requirement, index >= matchExpressions.length) ?? fewest;
        return hosts.length < fewest.length ? hosts : fewest;
      }, list.hosts),
    );
    const kept = new Set(named.filter((host) => list.has(host) && !rule.obstacleOn(host.node)));
    const sample = list.hosts.find((host) => !kept.has(host))?.node;
    const obstacle = sample && rule.obstacleOn(sample);
    return new Shortlist([...kept], obstacle && [{ ...obstacle, nodes: list.hosts.length - kept.size }]);
  }

  #having({ key, operator, values = [] }: Requirement, isName: boolean): Host[] | undefined {
    if (operator !== "In") return undefined;
    const index = cached(this.#byLabel, isName ? "" : key, () =>
      Map.groupBy(this.#all.hosts, ({ node }) => (isName ? nameOf(node) : node.metadata.labels?.[key])),
    );
    return values.flatMap((value) => index.get(value) ?? []);
  }

  /** Nodes with the same taints are asked about taints only once. */
  #byReason(list: Shortlist, rule: NodeRule): Shortlist {
    const reasons = new Map<unknown, string>();
    const groups = Map.groupBy(list.hosts, (host) => {
      const alike = rule.kind === "csiTopology" ? host : this.#taintClassOf(host);
      return cached(reasons, alike, () => JSON.stringify(rule.obstacleOn(host.node) ?? null));
    });
    const lost = [...groups.values()].flatMap(([host, ...others]) => {
      const obstacle = host && rule.obstacleOn(host.node);
      return obstacle ? { ...obstacle, nodes: others.length + 1 } : [];
    });
    return new Shortlist(groups.get("null") ?? [], lost.sort((a, b) => b.nodes - a.nodes).slice(0, MOST_REASONS));
  }

  #taintClassOf(host: Host): string {
    const { taints = [], unschedulable = false } = host.node.spec ?? {};
    return cached(this.#taintClasses, host, () => `${unschedulable} ${taints.map(taintText).join()}`);
  }
}
