import { UserError } from "../../base/errors.ts";
import type { Thresholds } from "./contract/signals.ts";
import { type EvictionSettings, evictionSchema } from "./schema.ts";

/** The `properties.kubeletConfig` of an AKS agent pool. Signals that it leaves out keep AKS's defaults. */
export interface AksKubeletConfig {
  hardEvictionThreshold: Thresholds;
}

/** What to give AKS for one pool, and whether its running nodes have it. */
export interface AksSetting {
  kubeletConfig: AksKubeletConfig;
  apiVersion: string;
  /** Makes an agent pool with the setting. The words in capitals are to be filled in. */
  command: string;
  /** The agent pools that the nodes are in now. */
  agentPools: string[];
  /** `applied` only if the kubelet of every node shows the values. */
  status: "applied" | "not applied" | "unknown";
}

/**
 * The `kubeletConfig` for a program that makes AKS agent pools, checked as a pool's `eviction` is.
 * AKS takes it only when an agent pool is created, so changing it replaces the pool.
 */
export function aksKubeletConfig(settings: EvictionSettings): AksKubeletConfig {
  const { data, error } = evictionSchema.safeParse(settings);
  if (data) return { hardEvictionThreshold: data };
  throw new UserError(
    "config",
    error.issues.map(({ path, message }) => `${["eviction", ...path].join(".")}: ${message}`).join("\n"),
  );
}

export function aksCommand(hardEvictionThreshold: Thresholds): string {
  const kubeletConfig: AksKubeletConfig = { hardEvictionThreshold };
  return (
    `echo '${JSON.stringify(kubeletConfig)}' > kubelet-config.json && az aks nodepool add ` +
    "--resource-group GROUP --cluster-name CLUSTER --name NEWPOOL --kubelet-config kubelet-config.json"
  );
}
