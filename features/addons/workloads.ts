import { valueAt } from "../../base/json.ts";
import type { KubeObject, Pod, Toleration, Workload } from "../../kube/objects.ts";
import { selects } from "../../kube/selectors.ts";
import { keepsOldPods } from "../../kube/workloads.ts";
import { uncovered } from "./shift.ts";

/** The library that OpenShift's own operators share puts it on each workload that they apply. */
const OPENSHIFT_SPEC_HASH = "operator.openshift.io/spec-hash";

export function isPodOf({ metadata, spec }: Workload, pod: Pod): boolean {
  return metadata.namespace === pod.metadata.namespace && selects(spec.selector, pod.metadata.labels);
}

export function isShortOfPods({ status }: Workload): boolean {
  return (status?.currentNumberScheduled ?? 0) < (status?.desiredNumberScheduled ?? 0);
}

export function lackedBy({ spec }: Workload, wanted: readonly Toleration[]): Toleration[] {
  return uncovered(spec.template.spec.tolerations ?? [], wanted);
}

/** OpenShift's ingress operator has no setting for its tolerations, and undoes any edit. */
export function isIngressCanary({ metadata }: Workload): boolean {
  return metadata.labels?.["ingress.openshift.io/canary"] !== undefined;
}

/** Whether an operator would undo a change to the workload itself. Not all of them set an owner reference. */
export function hasOperator(workload: Workload): boolean {
  const { ownerReferences = [], labels = {}, annotations = {} } = workload.metadata;
  const managers = Object.entries(labels).filter(([key]) => key.endsWith("/managed-by"));
  return (
    ownerReferences.length > 0 ||
    managers.some(([, name]) => /operator|controller|manager/i.test(name)) ||
    OPENSHIFT_SPEC_HASH in annotations ||
    isIngressCanary(workload)
  );
}

/** Whether the operator that reads this object has been told to stand still. */
export function isUnmanaged(object: KubeObject): boolean {
  return valueAt(object, ["spec", "managementState"]) === "Unmanaged";
}

/** Whether a new pod template gets to all replicas with nobody's help. */
export function rollsByItself(workload: Workload): boolean {
  const { paused, updateStrategy } = workload.spec;
  return !keepsOldPods(workload) && !paused && !updateStrategy?.rollingUpdate?.partition;
}
