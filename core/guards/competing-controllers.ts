import type { KubeApi } from "../../kube/api.ts";
import type { Collection } from "../../kube/collections.ts";
import { valueAt } from "../../base/json.ts";
import { type KubeObject, nameOf } from "../../kube/objects.ts";
import { isSame, read } from "../overlay/access.ts";
import type { Edit } from "../overlay/merge.ts";
import type { PlannedObject } from "../overlay/plan.ts";
import { subjectOf } from "../overlay/report.ts";
import { type Finding, gather, ifPermitted } from "../report/report.ts";

// Other controllers that keep an object in step with a source of their own, and so undo what berth changes.

export const MACHINES: Collection = { apiVersion: "machine.openshift.io/v1beta1", kind: "Machine" };
export const MACHINE_ANNOTATION = "machine.openshift.io/machine";
const AGENT_POOL_LABEL = "kubernetes.azure.com/agentpool";

export function gitOpsTool({ metadata: { labels = {}, annotations = {} } }: KubeObject): string | undefined {
  const keys = Object.keys({ ...labels, ...annotations });
  if (keys.some((key) => /^argocd\.argoproj\.io\/(tracking-id|instance)$/.test(key))) return "Argo CD";
  if (keys.some((key) => /^(kustomize|helm)\.toolkit\.fluxcd\.io\/name$/.test(key))) return "Flux";
  // Argo CD's older mark, which Helm charts use as well.
  return "app.kubernetes.io/instance" in labels && !("app.kubernetes.io/managed-by" in labels) ? "Argo CD" : undefined;
}

function warning(message: string, cure: string, name: string): Finding {
  return { level: "warning", topic: "reverted", message, cure, names: [name] };
}

/** Machines and agent pools only put their own values back. They leave additions alone. */
function overrides({ edits }: PlannedObject<KubeObject>): Edit[] {
  return edits.filter(({ from, cause }) => from !== undefined && cause !== "released");
}

/** A Machine's spec says what its Node carries, at the same paths but for the taints. */
export function nodeAsMachineWants(machine: KubeObject): KubeObject {
  const metadata = { name: nameOf(machine), ...(valueAt(machine, ["spec", "metadata"]) as object | undefined) };
  return { ...machine, metadata };
}

export async function findCompetingControllers(
  api: KubeApi,
  objects: readonly PlannedObject<KubeObject>[],
): Promise<Finding[]> {
  const skipped: Finding[] = [];
  const changed = objects.filter(({ edits }) => edits.length > 0);
  const machineOf = ({ before }: PlannedObject<KubeObject>): string | undefined =>
    before.metadata.annotations?.[MACHINE_ANNOTATION];
  const needsMachines = changed.some((object) => machineOf(object) && overrides(object).length > 0);
  const listed = needsMachines
    ? await ifPermitted("the check for values that a MachineSet puts back", api.list(MACHINES), skipped)
    : [];
  const machines = new Map(
    listed?.map((machine) => [`${machine.metadata.namespace ?? ""}/${nameOf(machine)}`, nodeAsMachineWants(machine)]),
  );

  const findings = changed.flatMap((object) => {
    const name = nameOf(object.before);
    const tool = gitOpsTool(object.before);
    if (tool)
      return warning(
        `${tool} manages these objects and may revert berth's changes`,
        `Have ${tool} ignore those fields and the berth/ledger annotation.`,
        `${object.kind} ${name}`,
      );

    const machine = machines.get(machineOf(object) ?? "");
    const agentPool = object.before.metadata.labels?.[AGENT_POOL_LABEL];
    return overrides(object).flatMap(({ slot, from, to }) => {
      const wish = machine && read(machine, slot);
      if (wish !== undefined && !isSame(slot, wish, to))
        return warning(
          `Their Machines set ${subjectOf(slot)}, and will put it back on`,
          "Change it in the MachineSet and its Machines instead.",
          name,
        );
      if (!agentPool || slot.startsWith("metadata.annotations") || from === undefined) return [];
      return warning(
        `If agent pool ${agentPool} sets ${subjectOf(slot)}, AKS will put it back on`,
        "In that case change it with az aks nodepool update instead.",
        name,
      );
    });
  });
  return [...skipped, ...gather(findings)];
}
