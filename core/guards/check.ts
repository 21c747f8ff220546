import type { KubeApi } from "../../kube/api.ts";
import { type Finding, isRefusal } from "../report/report.ts";
import type { Forecast } from "../../features/addons/odf/forecast.ts";
import { findExcludedDaemonSets, findDisplaced } from "./displacement.ts";
import { findUnschedulable } from "./unschedulable.ts";
import { findReboots } from "./machine-config-pools.ts";
import type { NodeChange } from "./node-changes.ts";
import { type Reader, readImpactInput, type ImpactInput } from "./impact-input.ts";
import { findLostPlugins } from "./stranding.ts";

function assess(input: ImpactInput): Finding[] {
  const unschedulable = findUnschedulable(input);
  return [
    ...findLostPlugins(input),
    ...unschedulable.findings,
    ...findDisplaced(input, unschedulable.pods),
    ...findReboots([...input.narrowed.values()], input.machineConfigPools),
    ...findExcludedDaemonSets(input),
  ];
}

/** What a change of labels, taints and tolerations does to the pods that run today. */
export async function checkImpact(
  api: KubeApi,
  nodes: readonly NodeChange[],
  odf: Forecast | undefined,
  read: Reader,
): Promise<Finding[]> {
  const input = await readImpactInput(api, nodes, odf, read);
  return input ? assess(input) : [];
}

/** Only the harm to pods that may have come to these nodes since the plan was made. */
export async function checkNewcomers(api: KubeApi, nodes: readonly NodeChange[], odf: Forecast): Promise<Finding[]> {
  const input = await readImpactInput(api, nodes, odf, (_, reading) => reading);
  return input ? [...findLostPlugins(input), ...findDisplaced(input, new Set())].filter(isRefusal) : [];
}
