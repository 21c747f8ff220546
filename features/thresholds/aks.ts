import { gather } from "../../core/report/finding.ts";
import { nodeSubject } from "../../core/report/subject.ts";
import { nameOf } from "../../kube/objects.ts";
import { AKS_POOL_LABEL } from "../../kube/well-known.ts";
import { aksCommand, type AksSetting } from "./aks-setting.ts";
import { signalsOf, unmet } from "./contract/signals.ts";
import { about, finding, type ThresholdFinding } from "./findings.ts";
import type { InEffect, Reading } from "./kubelets.ts";
import type { EvictionPool } from "./members.ts";

/** The first version of `Microsoft.ContainerService` that has the setting. No stable one has it. */
const API_VERSION = "2026-03-02-preview";

export function planAks(
  { name: pool, eviction: wanted = {}, nodes }: EvictionPool,
  readings: ReadonlyMap<string, Reading<InEffect>>,
): { setting: AksSetting; findings: ThresholdFinding[] } {
  const unread = nodes.filter((node) => !readings.get(nameOf(node))?.value);
  const lacking = nodes.flatMap((node) => {
    const inEffect = readings.get(nameOf(node))?.value?.hard;
    if (!inEffect || unmet(signalsOf(wanted), inEffect).length === 0) return [];
    return about([nodeSubject(node)], "aksThresholdsNotApplied", { pool, wanted, inEffect });
  });
  const status = lacking.length > 0 ? "not applied" : unread.length > 0 || nodes.length === 0 ? "unknown" : "applied";

  const findings: ThresholdFinding[] = [
    ...gather(lacking),
    ...about(unread.map(nodeSubject), "aksThresholdsNotRead", { pool, wanted }),
  ];
  if (status !== "applied" && Object.values(wanted).some((value) => value.includes("."))) {
    findings.push(finding("aksThresholdHasDecimals", { pool }));
  }
  const agentPools = [...new Set(nodes.flatMap(({ metadata }) => metadata.labels?.[AKS_POOL_LABEL] ?? []))].sort();
  const kubeletConfig = { hardEvictionThreshold: wanted };
  return {
    setting: { kubeletConfig, apiVersion: API_VERSION, command: aksCommand(wanted), agentPools, status },
    findings,
  };
}
