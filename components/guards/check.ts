import type { KubeApi } from "../../kube/api.ts";
import { type Finding, isRefusal } from "../report.ts";
import type { Forecast } from "../tolerations/forecast.ts";
import { findDeserters, findDisplaced } from "./displacement.ts";
import { findHomeless } from "./homeless.ts";
import { findReboots } from "./machine-config-pools.ts";
import type { NodeChange } from "./node-changes.ts";
import { type Reader, readScene, type Scene } from "./scene.ts";
import { findLostPlugins } from "./stranding.ts";

function assess(scene: Scene): Finding[] {
  const homeless = findHomeless(scene);
  return [
    ...findLostPlugins(scene),
    ...homeless.findings,
    ...findDisplaced(scene, homeless.pods),
    ...findReboots([...scene.narrowed.values()], scene.machineConfigPools),
    ...findDeserters(scene),
  ];
}

/** What a change of labels, taints and tolerations does to the pods that run today. */
export async function checkImpact(
  api: KubeApi,
  nodes: readonly NodeChange[],
  odf: Forecast | undefined,
  read: Reader,
): Promise<Finding[]> {
  const scene = await readScene(api, nodes, odf, read);
  return scene ? assess(scene) : [];
}

/** Only the harm to pods that may have come to these nodes since the plan was made. */
export async function checkNewcomers(api: KubeApi, nodes: readonly NodeChange[], odf: Forecast): Promise<Finding[]> {
  const scene = await readScene(api, nodes, odf, (_, reading) => reading);
  return scene ? [...findLostPlugins(scene), ...findDisplaced(scene, new Set())].filter(isRefusal) : [];
}
