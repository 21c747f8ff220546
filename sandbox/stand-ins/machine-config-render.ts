import { createHash } from "node:crypto";
import type { KubernetesObject, V1LabelSelector, V1Node } from "@kubernetes/client-node";
import { GROUP } from "./machine-config-crds.ts";

// How the machine config operator gets from KubeletConfigs to the kubelet config of each node.

export const SUFFIX = `${GROUP}/mc-name-suffix`;

export type KubeletSettings = Record<string, unknown>;

export interface Pool extends KubernetesObject {
  spec: {
    nodeSelector?: V1LabelSelector;
    machineConfigSelector?: V1LabelSelector;
    paused?: boolean;
    configuration?: { name?: string };
  };
  status?: { configuration?: { name?: string } };
}

export interface Config {
  metadata: {
    name: string;
    annotations?: Record<string, string>;
    generation: number;
    resourceVersion: string;
    deletionTimestamp?: Date;
  };
  spec: { machineConfigPoolSelector?: V1LabelSelector; kubeletConfig?: KubeletSettings };
  status?: { observedGeneration?: number; conditions?: { type: string }[] };
}

export const nameOf = ({ metadata }: KubernetesObject): string => metadata?.name ?? "";

/** To the operator, an empty selector matches nothing. */
function matches(selector: V1LabelSelector | undefined, labels: Record<string, string> = {}): boolean {
  const tests = [
    ...Object.entries(selector?.matchLabels ?? {}).map(([key, value]) => labels[key] === value),
    ...(selector?.matchExpressions ?? []).map(({ key, operator, values }) => {
      const holds = operator.endsWith("In") ? values?.some((value) => labels[key] === value) : key in labels;
      return holds !== operator.includes("Not");
    }),
  ];
  return tests.length > 0 && tests.every(Boolean);
}

export function configsOf(pool: Pool, configs: Config[]): Config[] {
  return configs.filter(({ spec }) => matches(spec.machineConfigPoolSelector, pool.metadata?.labels));
}

export function poolOf(node: V1Node, pools: Pool[]): Pool | undefined {
  const precedence = (pool: Pool): number => ({ master: 0, worker: 2 })[nameOf(pool)] ?? 1;
  const own = pools.filter(({ spec }) => matches(spec.nodeSelector, node.metadata?.labels));
  if (own.filter((pool) => precedence(pool) === 1).length > 1) return undefined;
  return own.sort((a, b) => precedence(a) - precedence(b))[0];
}

/** Each KubeletConfig makes a MachineConfig with a whole file, and the last one wins: worker's first, then by name. */
export function render(pool: Pool, pools: Pool[], configs: Config[]): { name: string; settings: KubeletSettings } {
  const files = pools
    .filter((source) => matches(pool.spec.machineConfigSelector, { [`${GROUP}/role`]: nameOf(source) }))
    .flatMap((source) =>
      configsOf(source, configs).map(({ metadata, spec }) => ({
        order: `${Number(nameOf(source) !== "worker")} 99-${nameOf(source)}-generated-kubelet${metadata.annotations?.[SUFFIX] ?? ""}`,
        settings: spec.kubeletConfig,
      })),
    );
  const settings = { maxPods: 250, ...files.sort((a, b) => (a.order < b.order ? -1 : 1)).at(-1)?.settings };
  const digest = createHash("sha256").update(JSON.stringify(settings)).digest("hex");
  return { name: `rendered-${nameOf(pool)}-${digest.slice(0, 32)}`, settings };
}
