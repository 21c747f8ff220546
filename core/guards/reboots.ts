import { machineConfigPoolOf } from "../../kube/machine-config-pools.ts";
import { type Finding, gather } from "../report/finding.ts";
import { nodeSubject } from "../report/subject.ts";
import { about, type GuardCode } from "./findings.ts";
import type { ImpactInput } from "./impact-input.ts";

/** Nodes that a label moves to another MachineConfigPool, or out of all. */
export function findReboots({ narrowed, machineConfigPools }: ImpactInput): Finding<GuardCode>[] {
  const findings = [...narrowed.values()].flatMap(({ before, after }): Finding<GuardCode>[] => {
    const [from, to] = [before, after].map((node) => machineConfigPoolOf(node, machineConfigPools)?.metadata.name);
    if (from === to) return [];
    const node = [nodeSubject(before)];
    return to === undefined ? about(node, "labelsLeaveUnmanaged", { from }) : about(node, "labelsReboot", { from, to });
  });
  return gather(findings);
}
