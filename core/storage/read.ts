import type { KubeApi } from "../../kube/api.ts";
import { CSI_DRIVERS, DAEMON_SETS } from "../../kube/collections.ts";
import { nameOf, type Workload } from "../../kube/objects.ts";
import type { Checks } from "../steps/checks.ts";

/** What it takes to find node plugins, beside the scheduler's view of the cluster. */
export interface StorageObjects {
  /** All of the cluster's. */
  daemonSets: readonly Workload[];
  /** The names of the CSIDriver objects. A driver need not have one. */
  csiDrivers: readonly string[];
}

/** What the identity may not read is empty, and noted in `checks`. */
export async function readStorageObjects(api: KubeApi, checks: Checks): Promise<StorageObjects> {
  const [daemonSets = [], csiDrivers = []] = await Promise.all([
    checks.required("the check of DaemonSets", checks.listOnce<Workload>(api, DAEMON_SETS)),
    checks.required("the search for CSI drivers", checks.listOnce(api, CSI_DRIVERS)),
  ]);
  return { daemonSets, csiDrivers: csiDrivers.map(nameOf) };
}
