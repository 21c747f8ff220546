import { Checks } from "../../../core/steps/checks.ts";
import type { KubeApi } from "../../../kube/api.ts";
import { PODS, within } from "../../../kube/collections.ts";
import type { KubeObject, Pod } from "../../../kube/objects.ts";
import { isAlive } from "../../../kube/pods.ts";
import { keepsOldPods } from "../../../kube/workloads.ts";
import type { Pool } from "../../pools/index.ts";
import type { AddOnQuery } from "../add-on.ts";
import { isPodOf } from "../workloads.ts";
import { type CephHealth, readCephHealth } from "./ceph.ts";
import { discoverOdf, type Discovery, NO_ODF } from "./discover.ts";
import { readStrictPools } from "./noobaa.ts";
import type { OdfConfig } from "./schema.ts";

export interface OdfReadConfig {
  odf: OdfConfig;
  pools: readonly Pool[];
}

/** An installation, and what only a run that may give it tolerations reads of it. */
export interface OdfSnapshot extends Discovery {
  ceph?: CephHealth;
  /** NooBaa's backing stores that not every toleration is safe for. */
  strictPools?: KubeObject[];
  /** The pods that no rollout replaces. */
  oldPods?: Pod[];
  /** Checks that were skipped, and that matter only for tolerations that go to all of ODF. */
  skippedForAll?: Checks["skipped"];
}

/** Only a NoExecute taint can hurt them, and the list has a pod of each plugin for every node. */
async function readOldPods(
  api: KubeApi,
  { namespace = "", workloads }: Discovery,
  pools: readonly Pool[],
): Promise<Pod[]> {
  if (!pools.some(({ taints }) => taints.some(({ effect }) => effect === "NoExecute"))) return [];
  const keepers = workloads.filter((workload) => workload.part !== undefined && keepsOldPods(workload));
  const keep = (pod: Pod): boolean => isAlive(pod) && keepers.some((workload) => isPodOf(workload, pod));
  return keepers.length > 0 ? api.list(within(namespace, PODS), { keep }) : [];
}

/** A run that is not to write to ODF reads it only for the guards, and can do without the permission. */
export async function readOdf(
  api: KubeApi,
  { config, claimed = [], isDestroy }: AddOnQuery<OdfReadConfig>,
  checks: Checks,
): Promise<OdfSnapshot> {
  const mayWrite = isDestroy ? claimed.length > 0 : config.odf.use !== "off";
  const forAll = new Checks();
  const discovering = discoverOdf(api, claimed[0]?.namespace, forAll);
  if (!mayWrite) return (await checks.optional("the checks of ODF", discovering)) ?? NO_ODF;

  const [discovery, ceph] = await Promise.all([discovering, readCephHealth(api)]);
  if (isDestroy || !discovery.odf) return { ...discovery, ceph };
  const [strictPools, oldPods] = await Promise.all([
    forAll.required("the check of NooBaa's pools", readStrictPools(api, discovery.odf)),
    checks.required("the check for ODF pods that are never replaced", readOldPods(api, discovery, config.pools)),
  ]);
  return { ...discovery, ceph, strictPools, oldPods, skippedForAll: forAll.skipped };
}
