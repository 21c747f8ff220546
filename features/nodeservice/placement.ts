import type * as z from "zod";
import { UserError } from "../../base/errors.ts";
import type { Toleration } from "../../kube/objects.ts";
import { listOf } from "../../core/settings/values.ts";
import { plainName, toleration, type TolerationSetting } from "../../core/settings/syntax.ts";
import { COMPUTE, DATA_PLATFORM, EXCLUSIVE_CLUSTER, USE_NODE } from "./contract/keys.ts";

interface Term {
  matchExpressions: { key: string; operator: "In"; values: string[] }[];
}

/** Fields of a pod's spec: spread them into it. */
export interface Placement {
  affinity: {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: Term[] };
      preferredDuringSchedulingIgnoredDuringExecution: { weight: number; preference: Term }[];
    };
  };
  tolerations: Toleration[];
}

export interface PlacementOptions {
  /** The taints of the pools that the workload is meant for, as they are written there. */
  tolerate?: TolerationSetting | TolerationSetting[];
}

const LONGEST_NAME = 63;

function checked<Schema extends z.ZodType>(name: string, schema: Schema, value: unknown): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new UserError("config", `${name}: ${result.error.issues.map(({ message }) => message).join("; ")}`);
}

function term(values: Record<string, string[]>): Term {
  return {
    matchExpressions: Object.entries(values).map(([key, allowed]) => ({ key, operator: "In", values: allowed })),
  };
}

function placement(hint: string, clusters: string[], taint: string, { tolerate = [] }: PlacementOptions): Placement {
  // HPE's charts tolerate a taint of this name. One that is too long for a key is on no node.
  const conventional: Toleration[] =
    taint.length > LONGEST_NAME ? [] : [{ key: `hpe.com/${taint}`, operator: "Exists" }];
  const rules = term({ [USE_NODE]: ["true"], [EXCLUSIVE_CLUSTER]: [...new Set(["none", ...clusters])] });
  return {
    affinity: {
      nodeAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [rules] },
        preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, preference: term({ [hint]: ["true"] }) }],
      },
    },
    tolerations: [...conventional, ...checked("tolerate", listOf(toleration), tolerate)],
  };
}

/**
 * Places a compute engine: never on a node that is ruled out or kept for a storage cluster, and on one with
 * `compute: false` only when no other has room.
 */
export function computePlacement(options: PlacementOptions = {}): Placement {
  return placement(COMPUTE, [], "compute", options);
}

/**
 * Places a pod of one storage cluster: never on a node that is ruled out or kept for another cluster, and on one with
 * `dataplatform: false` only when no other has room.
 */
export function storagePlacement(cluster: string, options: PlacementOptions = {}): Placement {
  const name = checked("The storage cluster's name", plainName, cluster);
  return placement(DATA_PLATFORM, [name], `storage-${name}`, options);
}
