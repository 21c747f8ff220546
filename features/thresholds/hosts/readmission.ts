import pMap from "p-map";
import type { KubeApi } from "../../../kube/api.ts";
import { pathOf, PODS } from "../../../kube/collections.ts";
import { nameOf, type Pod } from "../../../kube/objects.ts";
import { UNFINISHED } from "../../../kube/pods.ts";
import { wantsNode } from "../../../kube/scheduling.ts";
import { about, type Finding, gather } from "../../../core/report/report.ts";
import { type Case, shrunkResources } from "../limits.ts";
import { type Demands, requestOf } from "./requests.ts";

const READS_IN_FLIGHT = 16;
const EVICTIONS = { level: "refusal", topic: "evictions", consent: "evictions" } as const;

type Tenant = Pod & { spec: Demands };

function overcommitted(item: Case, pods: readonly Tenant[]): Finding[] {
  return shrunkResources(item)
    .filter(({ resource, left }) => pods.reduce((sum, { spec }) => sum + requestOf(spec, resource), 0) > left)
    .map(({ resource }) => ({
      ...EVICTIONS,
      message: `Pods request more ${resource} than will be allocatable, so the restarted kubelet will end some of them, on`,
      names: [nameOf(item.node)],
      cure: "Move pods away first, or choose a smaller threshold.",
    }));
}

function misplaced({ node }: Case, pods: readonly Tenant[]): Finding[] {
  // A DaemonSet takes such a pod away by itself, restart or not.
  const isLeaving = ({ metadata }: Pod): boolean =>
    Boolean(metadata.deletionTimestamp ?? metadata.ownerReferences?.some(({ kind }) => kind === "DaemonSet"));
  const names = pods
    .filter((pod) => !isLeaving(pod) && !wantsNode(pod.spec, node))
    .map(({ metadata }) => `${metadata.namespace ?? ""}/${metadata.name}`);
  return about(names, {
    ...EVICTIONS,
    message: "A kubelet that restarts for its thresholds ends the pods that no longer select its node's labels",
    cure: "Move them first, or keep the labels that they select.",
  });
}

/** A kubelet that restarts admits its running pods anew, and ends those that it would not start now. */
export async function findEndedByRestart(api: KubeApi, cases: readonly Case[]): Promise<Finding[]> {
  async function findOn(item: Case): Promise<Finding[]> {
    // From the server's cache, which has an index by node. Otherwise each request reads every pod.
    const query = { fieldSelector: `${UNFINISHED},spec.nodeName=${nameOf(item.node)}`, resourceVersion: "0" };
    const { items } = await api.request<{ items: Tenant[] }>({ path: pathOf(PODS), query });
    return [...overcommitted(item, items), ...misplaced(item, items)];
  }
  return gather((await pMap(cases, findOn, { concurrency: READS_IN_FLIGHT })).flat());
}
