import assert from "node:assert/strict";
import { keeperName } from "../../features/keeper/contract/names.ts";
import { KubeApi } from "../../kube/api.ts";
import { stackOn } from "./in-process.js";
import { stackContext } from "./reports.js";

export const POLICIES = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies";
export const POLICY_BINDINGS = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings";

/** A stack in this process on a real cluster, with the name of its `keeper`. */
export function stackWithKeeper(cluster, { owner, kubeconfig = cluster.kubeconfig } = {}) {
  const stack = stackOn(new KubeApi({ kubeconfig }), owner, cluster.ended);
  return Object.assign(stack, {
    keeper: keeperName(stackContext(owner)),
    async assertSettled(settings) {
      const { changes, findings, isDue } = await stack.preview(settings);
      assert.deepEqual({ changes, findings, isDue }, { changes: [], findings: [], isDue: false });
    },
  });
}
