import type { StackContext } from "../../core/steps/stack-context.ts";
import type { KubeApi } from "../../kube/api.ts";
import { NODES } from "../../kube/collections.ts";
import { hasStatus } from "../../base/errors.ts";
import type { KubeObject, Node } from "../../kube/objects.ts";
import type { PlannedObject } from "../../core/overlay/plan.ts";
import type { Permission } from "../../kube/cluster.ts";
import { MACHINE_CONFIG_POOLS } from "../../core/guards/machine-config-pools.ts";
import type { Reader } from "../../core/guards/impact-input.ts";
import type { PodImage } from "../../core/settings/image.ts";
import type { Report } from "../../core/report/report.ts";
import type { AksSetting } from "./aks.ts";
import { isClaimedBy, PART } from "./claims.ts";
import type { EvictionPool } from "./members.ts";
import type { EvictionSpec, EvictionWork } from "./work.ts";

const TRIAL_SECONDS = 120;

export interface EvictionPlanning {
  api: KubeApi;
  site: StackContext;
  /** All nodes, as they will be once the pools' labels are on. */
  nodes: readonly Node[];
  image: PodImage;
  read: Reader;
}

export interface EvictionPlan {
  report: Report;
  work: EvictionWork;
  /** The Nodes and MachineConfigPools that this stack claims, or will. */
  objects: PlannedObject<KubeObject>[];
  /** By pool, if any is on AKS. */
  aks?: Record<string, AksSetting>;
  /** What applying the plan takes. */
  permissions: Permission[];
}

/** Whether the cluster records thresholds of this component's. */
async function hasClaims({ api, site, nodes }: EvictionPlanning): Promise<boolean> {
  const isClaimed = (object: KubeObject): boolean => isClaimedBy(site, object);
  if (nodes.some(isClaimed)) return true;
  try {
    return (await api.list(MACHINE_CONFIG_POOLS)).some(isClaimed);
  } catch (error) {
    // A stack with no thresholds needs no such permission.
    if (hasStatus(error, 403)) return false;
    throw error;
  }
}

/** Reads the cluster and its kubelets, and works out what the pools' thresholds take. Writes nothing. */
export async function planEviction(pools: readonly EvictionPool[], planning: EvictionPlanning): Promise<EvictionPlan> {
  const sources = [NODES, MACHINE_CONFIG_POOLS];
  const { image, imagePullSecrets } = planning.image;
  const spec: EvictionSpec = {
    part: PART,
    phase: "both",
    sources,
    groups: {},
    image,
    imagePullSecrets,
    trialSeconds: TRIAL_SECONDS,
  };
  const wanting = pools.filter(({ eviction = {} }) => Object.keys(eviction).length > 0);
  if (wanting.length === 0 && !(await hasClaims(planning))) {
    return { report: { changes: [], findings: [] }, work: { spec }, objects: [], permissions: [] };
  }
  return (await import("./plan-routes.ts")).planRoutes(wanting, spec, planning);
}
