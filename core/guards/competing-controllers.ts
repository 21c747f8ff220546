import { valueAt } from "../../base/json.ts";
import type { KubeApi } from "../../kube/api.ts";
import { collection } from "../../kube/collections.ts";
import { fullName, type KubeObject, nameOf } from "../../kube/objects.ts";
import { AKS_POOL_LABEL } from "../../kube/well-known.ts";
import { isSame, read } from "../overlay/access.ts";
import type { Edit } from "../overlay/merge.ts";
import type { PlannedObject } from "../overlay/plan.ts";
import { type Finding, gather } from "../report/finding.ts";
import { objectSubject } from "../report/subject.ts";
import type { Checks } from "../steps/checks.ts";
import { about, type GuardCode } from "./findings.ts";

// Other controllers that keep an object in step with a source of their own, and so undo what berth changes.

export const MACHINES = collection("machine.openshift.io/v1beta1", "Machine", "machines");
export const MACHINE_ANNOTATION = "machine.openshift.io/machine";

export function gitOpsTool({ metadata: { labels = {}, annotations = {} } }: KubeObject): string | undefined {
  const keys = Object.keys({ ...labels, ...annotations });
  if (keys.some((key) => /^argocd\.argoproj\.io\/(tracking-id|instance)$/.test(key))) return "Argo CD";
  if (keys.some((key) => /^(kustomize|helm)\.toolkit\.fluxcd\.io\/name$/.test(key))) return "Flux";
  // Argo CD's older mark, which Helm charts use as well.
  return "app.kubernetes.io/instance" in labels && !("app.kubernetes.io/managed-by" in labels) ? "Argo CD" : undefined;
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
  return (await checks.optional("the check for values that a MachineSet puts back", api.list(MACHINES))) ?? [];
}

export function findCompetingControllers(
  objects: readonly PlannedObject[],
  machines: readonly KubeObject[],
): Finding<GuardCode>[] {
  const wishes = new Map(machines.map((machine) => [fullName(machine), nodeAsMachineWants(machine)]));
  const findings = objects.flatMap((object): Finding<GuardCode>[] => {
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
