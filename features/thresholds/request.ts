import type { PodImage } from "../../core/settings/image.ts";
import type { StackContext } from "../../core/steps/stack-context.ts";
import type { Node } from "../../kube/objects.ts";
import type { BoundPod } from "./hosts/admission.ts";
import type { InEffect, Reading, Usage } from "./kubelets.ts";
import type { EvictionPool } from "./members.ts";
import type { KubeletConfig, MachineConfigPool } from "./openshift/objects.ts";

export interface ThresholdRequest {
  stack: StackContext;
  /** Empty on a destroy. */
  pools: readonly EvictionPool[];
  /** On an up, as the pools will leave them. On a destroy, as they are. */
  nodes: readonly Node[];
  image: PodImage;
  isDestroy: boolean;
  /** Whether the inventory in state lists claims on thresholds. */
  hasClaims: boolean;
}

/** What was read for one request. The maps go by node name, and have only the nodes that the plan depends on. */
export interface ThresholdSnapshot {
  /** Missing if the identity may not list them, which is no fault in a stack without thresholds. */
  machineConfigPools?: readonly MachineConfigPool[];
  kubeletConfigs: readonly KubeletConfig[];
  inEffect: ReadonlyMap<string, Reading<InEffect>>;
  usage: ReadonlyMap<string, Reading<Usage>>;
  pods: ReadonlyMap<string, readonly BoundPod[]>;
  /** The hosts where a run of this component was cut off during a change. */
  interrupted: readonly string[];
}
