import type { Pod } from "../../kube/objects.ts";
import type { WorkloadRef } from "./workloads.ts";

/** What keeps a pod off a node. `labels` are the requirements that it fails, and `taints`, as kubectl writes them. */
export type Obstacle =
  | { rule: "volume"; claim: string; volume: string; labels: string[] }
  | { rule: "storageClass"; storageClass: string; labels: string[] }
  | { rule: "csiTopology"; driver: string; key: string }
  | { rule: "namespaceSelector"; labels: string[] }
  | { rule: "nodeSelector"; labels: string[] }
  | { rule: "taints"; taints: string[] }
  | { rule: "passingTaints"; taints: string[] }
  | { rule: "hostPort"; port: string }
  | { rule: "affinity" | "antiAffinity" | "spread"; topologyKey: string };

/** An obstacle, and how many nodes it is the first to rule out, in the order above. A rule lists its five commonest. */
export type RuledOut = Obstacle & { nodes: number };

/** In cores, bytes or pieces: what one pod asks for, how many suitable nodes have less, and the most that one of those has. */
export interface Shortage {
  resource: string;
  requested: number;
  mostFree: number;
  nodes: number;
}

export type Stuck =
  | { verdict: "noRoom"; shortages: Shortage[] }
  /** The nearest miss comes first: taints that lead the list are on nodes that the pod's labels and volumes admit. */
  | { verdict: "nowhere"; obstacles: RuledOut[] };

export type Placement = { verdict: "fits"; node: string } | Stuck;

/** What a change means for some pods of one workload at their next restart. The details are those of the first. */
export type Outcome = {
  workload: WorkloadRef;
  pods: Pod[];
  /** Where the pod runs or, if that is not what it loses, where it could have started without the change. */
  node?: string;
  /** What keeps it off that node afterwards. Missing if it is only room. */
  cause?: Obstacle;
} & (
  | { verdict: "moves" }
  | Stuck
  /** They could not start without the change either. */
  | { verdict: "stuckAlready" }
  /** A DaemonSet's pods, whose nodes no longer admit them. A pod does not show its template's node affinity. */
  | { verdict: "leaves" }
);
