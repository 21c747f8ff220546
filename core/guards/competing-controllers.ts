import { valueAt } from "../../base/json.ts";
import type { KubeApi } from "../../kube/api.ts";
import { applierOf, type Tool } from "../../kube/appliers.ts";
import { collection, NODES } from "../../kube/collections.ts";
import { fullName, type KubeObject, nameOf } from "../../kube/objects.ts";
import { AKS_POOL_LABEL } from "../../kube/well-known.ts";
import { isSame, read } from "../overlay/access.ts";
import type { Edit } from "../overlay/merge.ts";
import type { PlannedObject } from "../overlay/plan.ts";
import { type Finding, gather } from "../report/finding.ts";
import { objectSubject } from "../report/subject.ts";
import type { Checks } from "../steps/checks.ts";
import { about, type GuardCode } from "./findings.ts";

// Other controllers that keep a node in step with a source of their own. For add-ons' objects, see core/syncs.

export const MACHINES = collection("machine.openshift.io/v1beta1", "Machine", "machines");
export const MACHINE_ANNOTATION = "machine.openshift.io/machine";

const GIT_OPS_TOOLS: Partial<Record<Tool, string>> = { argo: "Argo CD", kustomization: "Flux", helmRelease: "Flux" };

export function gitOpsTool(object: KubeObject): string | undefined {
  const applier = applierOf(object);
  return applier && GIT_OPS_TOOLS[applier.tool];
}

/** Machines and agent pools only put their own values back. They leave additions alone. */
function overrides({ edits }: PlannedObject): Edit[] {
  return edits.filter(({ from, cause }) => from !== undefined && cause !== "released");
}

function machineOf({ before }: PlannedObject): string | undefined {
  return before.metadata.annotations?.[MACHINE_ANNOTATION];
}

/** A Machine's spec says what its Node carries, at the same paths but for the taints. */
export function nodeAsMachineWants(machine: KubeObject): KubeObject {
  const metadata = { name: nameOf(machine), ...(valueAt(machine, ["spec", "metadata"]) as object | undefined) };
  return { ...machine, metadata };
}

/** Reads the Machines only if one of them could put a value back. */
export async function readMachines(
  api: KubeApi,
  objects: readonly PlannedObject[],
  checks: Checks,
): Promise<KubeObject[]> {
  if (!objects.some((object) => machineOf(object) && overrides(object).length > 0)) return [];
  return (await checks.optional("the check for values that a MachineSet would revert", api.list(MACHINES))) ?? [];
}

export function findCompetingControllers(
  objects: readonly PlannedObject[],
  machines: readonly KubeObject[],
): Finding<GuardCode>[] {
  const wishes = new Map(machines.map((machine) => [fullName(machine), nodeAsMachineWants(machine)]));
  const nodes = objects.filter(({ source }) => source.kind === NODES.kind);
  const findings = nodes.flatMap((object): Finding<GuardCode>[] => {
    const subjects = object.edits.length > 0 ? [objectSubject(object.source, object.before)] : [];
    const tool = subjects.length > 0 && gitOpsTool(object.before);
    if (tool) return about(subjects, "gitOpsReverts", { tool });

    const machine = wishes.get(machineOf(object) ?? "");
    const agentPool = object.before.metadata.labels?.[AKS_POOL_LABEL];
    return overrides(object).flatMap(({ slot, to }): Finding<GuardCode>[] => {
      const wish = machine && read(machine, slot);
      if (wish !== undefined && !isSame(slot, wish, to)) return about(subjects, "machineReverts", { slot });
      if (!agentPool || slot.startsWith("metadata.annotations")) return [];
      return about(subjects, "agentPoolReverts", { agentPool, slot });
    });
  });
  return gather(findings);
}
