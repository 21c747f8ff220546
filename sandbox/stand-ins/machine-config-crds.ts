import { type Api, ignoring } from "../cluster/api.ts";
import { until } from "../cluster/until.ts";

export const GROUP = "machineconfiguration.openshift.io";
export const POOLS = `/apis/${GROUP}/v1/machineconfigpools`;
export const KUBELET_CONFIGS = `/apis/${GROUP}/v1/kubeletconfigs`;

/** Gives the whole CRD of a kind, in place of one that takes anything. */
export type CrdSource = (kind: string) => object | undefined;

function smallCrd(kind: string): object {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  const versions = [{ name: "v1", served: true, storage: true, subresources: { status: {} }, schema }];
  return {
    metadata: { name: `${plural}.${GROUP}` },
    spec: { group: GROUP, scope: "Cluster", names: { kind, plural }, versions },
  };
}

export async function createMachineConfigCrds(api: Api, crdOf?: CrdSource): Promise<void> {
  for (const [kind, path] of [
    ["MachineConfigPool", POOLS],
    ["KubeletConfig", KUBELET_CONFIGS],
  ] as const) {
    await api.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", crdOf?.(kind) ?? smallCrd(kind));
    await until(`${kind} to be served`, () => api.get(path).catch(ignoring(404, 429)));
  }
}

/** A pool as OpenShift's manual has people write it. Only `worker` and `master` come with a label. */
export function machineConfigPool(name: string, spec: object = {}): object {
  const isBuiltIn = ["worker", "master"].includes(name);
  const roles = { key: `${GROUP}/role`, operator: "In", values: isBuiltIn ? [name] : ["worker", name] };
  return {
    apiVersion: `${GROUP}/v1`,
    kind: "MachineConfigPool",
    metadata: { name, labels: isBuiltIn ? { [`pools.operator.${GROUP}/${name}`]: "" } : undefined },
    spec: {
      machineConfigSelector: { matchExpressions: [roles] },
      nodeSelector: { matchLabels: { [`node-role.kubernetes.io/${name}`]: "" } },
      ...spec,
    },
  };
}
