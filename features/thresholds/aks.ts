import { UserError } from "../../base/errors.ts";
import { nameOf } from "../../kube/objects.ts";
import { about, type Finding, gather } from "../../core/report/report.ts";
import type { InEffect, Reading } from "./kubelets.ts";
import type { EvictionPool } from "./members.ts";
import { AGENT_POOL_LABEL } from "./platforms.ts";
import { type EvictionSettings, evictionSchema } from "./schema.ts";
import { signalsOf, signalsText, type Thresholds, unmet } from "./contract/signals.ts";

/** The first version of `Microsoft.ContainerService` that has the setting. No stable one has it. */
const API_VERSION = "2026-03-02-preview";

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
    error.issues.map(({ path, message }) => `${["eviction", ...path].join(".")}: ${message}`).join("\n"),
  );
}

function commandFor(kubeletConfig: AksKubeletConfig): string {
  return (
    `echo '${JSON.stringify(kubeletConfig)}' > kubelet-config.json && az aks nodepool add ` +
    "--resource-group GROUP --cluster-name CLUSTER --name NEWPOOL --kubelet-config kubelet-config.json"
  );
}

export function planAks(
  { name, eviction = {}, nodes }: EvictionPool,
  readings: ReadonlyMap<string, Reading<InEffect>>,
): { setting: AksSetting; findings: Finding[] } {
  const kubeletConfig = { hardEvictionThreshold: eviction };
  const command = commandFor(kubeletConfig);
  const inEffectOn = (node: string): InEffect | undefined => readings.get(node)?.value;
  const names = nodes.map(nameOf);
  const unread = names.filter((node) => !inEffectOn(node));
  const lacking = names.filter(
    (node) => inEffectOn(node) && unmet(signalsOf(eviction), inEffectOn(node)?.hard ?? {})[0],
  );
  const status = lacking.length > 0 ? "not applied" : unread.length > 0 || names.length === 0 ? "unknown" : "applied";

  const cure =
    "AKS fixes thresholds when an agent pool is made. With the aks-preview extension and the CustomNodeConfigPreview " +
    `feature, make a new one and move the pods there: ${command}`;
  const findings: Finding[] = [
    ...gather(
      lacking.map((node) => ({
        level: "warning",
        topic: "drift",
        message: `Pool ${name} has ${signalsText(inEffectOn(node)?.hard ?? {})} in effect now. ${signalsText(signalsOf(eviction))} is not applied on`,
        names: [node],
        cure,
      })),
    ),
    ...about(unread, {
      level: "warning",
      topic: "skipped",
      message: `The thresholds of pool ${name} are not applied by berth, and it could not check whether AKS has set them on`,
      cure,
    }),
  ];
  if (status !== "applied" && Object.values(eviction).some((value) => value.includes("."))) {
    const message = `Pool ${name} has a threshold with decimals. The kubelet takes those, but AKS does not say that it does.`;
    findings.push({ level: "warning", topic: "thresholds", message });
  }
  const agentPools = [...new Set(nodes.flatMap(({ metadata }) => metadata.labels?.[AGENT_POOL_LABEL] ?? []))].sort();
  return { setting: { kubeletConfig, apiVersion: API_VERSION, command, agentPools, status }, findings };
}
