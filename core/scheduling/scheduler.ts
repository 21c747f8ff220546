import { cached } from "../../base/cache.ts";
import { fullName, nameOf, type Node, type Pod, type SpreadConstraint } from "../../kube/objects.ts";
import { ZONE_LABEL } from "../../kube/well-known.ts";
import { Resident } from "./census.ts";
import { Host } from "./host.ts";
import { defaultSelectorOf } from "./namespaces.ts";
import { anyOf, firstObstacle, labelRule, type NodeRule, selectorRules, taintRule } from "./node-rules.ts";
import { type PeerRule, PeerRules } from "./peer-rules.ts";
import { perReplicas } from "./replicas.ts";
import { Search } from "./search.ts";
import { type Shortlist, Sieve } from "./sieve.ts";
import type { ClusterState } from "./state.ts";
import type { Obstacle, Placement } from "./verdicts.ts";
import { volumeRules } from "./volumes.ts";

/** One of each zone in turn, as the scheduler has them, so that a pod that needs a certain zone soon meets it. */
function interleaved(nodes: readonly Node[]): Node[] {
  const zones = [...Map.groupBy(nodes, ({ metadata }) => metadata.labels?.[ZONE_LABEL]).values()];
  const ranked = zones.flatMap((zone) => zone.map((node, rank) => ({ node, rank })));
  return ranked.sort((a, b) => a.rank - b.rank).map(({ node }) => node);
}

/** Answers for one pod at a time, as if it were deleted and its successor were scheduled. Make one and ask it often. */
export class Scheduler {
  /** One for each pod of the state. To ask about a resident in place of its pod saves looking it up. */
  readonly residents: readonly Resident[];
  readonly #state: ClusterState;
  readonly #heedsPassingTaints: boolean;
  readonly #hosts: ReadonlyMap<string, Host>;
  readonly #sieve: Sieve;
  readonly #nodeLists = new Map<Shortlist, Node[]>();
  readonly #search = new Search();
  #peers?: PeerRules;
  #byPod?: Map<Pod, Resident>;
  #byName?: Map<string, Resident>;

  /** A cordon or an outage counts only with `heedsPassingTaints`, and then as the obstacle `passingTaints`. */
  constructor(state: ClusterState, nodes: readonly Node[], { heedsPassingTaints = false } = {}) {
    this.#state = state;
    this.#heedsPassingTaints = heedsPassingTaints;
    this.#hosts = new Map(interleaved(nodes).map((node) => [nameOf(node), new Host(node)]));
    this.#sieve = new Sieve([...this.#hosts.values()]);
    let resident: Resident | undefined;
    this.residents = state.pods.map((pod) => {
      resident = new Resident(pod, resident?.footprint.orFor(pod.spec));
      resident.moveTo(this.#hosts.get(pod.spec.nodeName ?? ""));
      return resident;
    });
  }

  /** What keeps the pod off this node, room aside. */
  obstacleOn(pod: Pod, node: Node): Obstacle | undefined {
    return this.ownObstacleOn(pod, node) ?? this.peerObstacleOn(pod, node);
  }

  /** What does so by the node's labels and taints, whatever else runs. */
  ownObstacleOn(pod: Pod, node: Node): Obstacle | undefined {
    return firstObstacle(this.#nodeRules(pod), node);
  }

  /** What does so by where other pods are. */
  peerObstacleOn(pod: Pod | Resident, node: Node): Obstacle | undefined {
    const resident = this.#residentOf(pod);
    const rules = this.#peerRules(resident);
    const host = rules.length > 0 ? this.#hosts.get(nameOf(node)) : undefined;
    return host && resident.whileAway(() => rules.find((rule) => !rule.admits(host))?.obstacle);
  }

  /** The nodes whose labels and taints admit the pod. Pods that ask the same of a node get the very same list. */
  nodesFor(pod: Pod): readonly Node[] {
    const list = this.#sieve.shortlist(this.#nodeRules(pod));
    return cached(this.#nodeLists, list, () => list.hosts.map(({ node }) => node));
  }

  /** Where the pod could start, or why it cannot. */
  placement(pod: Pod | Resident): Placement {
    const [resident, rules] = [this.#residentOf(pod), this.#nodeRules(pod instanceof Resident ? pod.pod : pod)];
    const found = this.#search.run(resident, this.#sieve.shortlist(rules), this.#peerRules(resident));
    if (found.verdict !== "nowhere") return found;
    return { verdict: "nowhere", obstacles: [...found.obstacles, ...this.#sieve.ruledOut(rules)] };
  }

  /** The same, and a pod that fits takes its new place, so that the next one is not promised it too. */
  move(pod: Pod | Resident): Placement {
    const placement = this.placement(pod);
    if (placement.verdict === "fits") this.#put(pod, this.#hosts.get(placement.node));
    return placement;
  }

  /** Takes the pod off its node. */
  remove(pod: Pod | Resident): void {
    this.#put(pod, undefined);
  }

  #put(pod: Pod | Resident, host: Host | undefined): void {
    this.#residentOf(pod).moveTo(host);
    this.#search.forget();
  }

  /** A pod that was read again is known by its name. One that the state lacks is nobody's peer. */
  #residentOf(pod: Pod | Resident): Resident {
    if (pod instanceof Resident) return pod;
    this.#byPod ??= new Map(this.residents.map((each) => [each.pod, each]));
    const resident = this.#byPod.get(pod);
    if (resident) return resident;
    this.#byName ??= new Map(this.residents.map((each) => [fullName(each.pod), each]));
    return this.#byName.get(fullName(pod)) ?? new Resident(pod);
  }

  #selectorRules({ metadata, spec }: Pod): NodeRule[] {
    return selectorRules(spec, defaultSelectorOf(this.#state, metadata.namespace));
  }

  #taintRules({ spec }: Pod): NodeRule[] {
    const lasting = taintRule(spec, "taints");
    return this.#heedsPassingTaints ? [lasting, taintRule(spec, "passingTaints")] : [lasting];
  }

  readonly #templateRules = perReplicas(({ pod }) => this.#selectorRules(pod).concat(this.#taintRules(pod)));

  #nodeRules(pod: Pod): readonly NodeRule[] {
    const [own, shared] = [volumeRules(pod, this.#state), this.#templateRules({ pod })];
    return own.length > 0 ? own.concat(shared) : shared;
  }

  #peerRules(resident: Resident): readonly PeerRule[] {
    this.#peers ??= new PeerRules(this.residents, this.#state.namespaces, (...of) => this.#spreadScope(...of));
    if (resident.footprint.ports.length === 0) return this.#peers.of(resident);
    const ports = resident.footprint.ports.map((port): PeerRule => ({
      obstacle: { rule: "hostPort", port: port.port },
      admits: (host) => !host.isTaken(port),
    }));
    return ports.concat(this.#peers.of(resident));
  }

  #spreadScope(pod: Pod, { nodeAffinityPolicy, nodeTaintsPolicy }: SpreadConstraint, keys: string[]): Shortlist {
    return this.#sieve.shortlist([
      labelRule(anyOf(keys.map((key) => ({ key, operator: "Exists" }))), { rule: "nodeSelector", labels: [] }),
      ...(nodeAffinityPolicy === "Ignore" ? [] : this.#selectorRules(pod)),
      ...(nodeTaintsPolicy === "Honor" ? this.#taintRules(pod) : []),
    ]);
  }
}
