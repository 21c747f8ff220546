import pMap from "p-map";
import { hasCode } from "../../../base/errors.ts";
import { objectAt } from "../../../core/installs/address.ts";
import { readAt } from "../../../core/installs/read.ts";
import { waitFor } from "../../../core/steps/wait.ts";
import type { KubeApi } from "../../../kube/api.ts";
import { NODES, PODS, within } from "../../../kube/collections.ts";
import { isReady, type KubeObject, nameOf, type Node, type Pod } from "../../../kube/objects.ts";
import { isAlive, lastError, whyNotReady } from "../../../kube/pods.ts";
import { keeperName, NAMESPACE } from "../contract/names.ts";
import { hasTakenUp } from "../contract/receipts.ts";
import { isRolledOut } from "../deployment.ts";
import { INSTANCE_LABEL, type Master, objectsOf } from "../objects.ts";
import type { KeeperRun } from "../work.ts";

const KEEPERS = within(NAMESPACE, PODS);
const STOP_STALL_TIMEOUT_MS = 30_000;
const ADVICE = `Check kubectl --namespace ${NAMESPACE} describe pods and the pods' logs, then run the command again.`;

function listPods(api: KubeApi, master: Master): Promise<Pod[]> {
  return api.list<Pod>(KEEPERS, { labelSelector: `${INSTANCE_LABEL}=${keeperName(master)}` });
}

/** The replicas that answer. A pod on a node that has gone down stays Ready for a while. */
async function listServing(api: KubeApi, master: Master): Promise<Pod[]> {
  const ready = (await listPods(api, master)).filter(isReady);
  const nodes = await Promise.all(ready.map(({ spec }) => api.get<Node>(NODES, spec.nodeName ?? "")));
  return ready.filter((_, index) => nodes[index] && isReady(nodes[index]));
}

interface Failing extends KubeObject {
  status?: { conditions?: { type: string; message?: string }[] };
}

async function whyNotRunning(api: KubeApi, master: Master): Promise<string[]> {
  const pods = (await listPods(api, master)).filter(isAlive);
  if (pods.length === 0) {
    const { collection, name } = objectsOf(master).deployment;
    const conditions = (await api.get<Failing>(collection, name))?.status?.conditions;
    const whyNot = conditions?.find(({ type }) => type === "ReplicaFailure")?.message;
    return [whyNot ?? "no pod yet"];
  }
  const lines = pods
    .filter((pod) => !isReady(pod))
    .map(async (pod) => {
      const error = whyNotReady(pod).startsWith("CrashLoopBackOff") && (await lastError(api, pod));
      return `pod ${nameOf(pod)} (${error ? `CrashLoopBackOff: ${error}` : whyNotReady(pod)})`;
    });
  return lines.length > 0 ? Promise.all(lines) : ["its rollout"];
}

/** Waits until no pod of an earlier version is left, and one replica is Ready. */
export function waitForRollout(stallTimeoutMs: number, run: KeeperRun): Promise<void> {
  const { api, stack } = run;
  const { collection, name } = objectsOf(stack).deployment;
  const outstanding = async (): Promise<string[]> =>
    isRolledOut(await api.get(collection, name)) ? [] : whyNotRunning(api, stack);
  return waitFor(
    {
      what: "the keeper",
      stallTimeoutMs,
      outstanding,
      advice: `${ADVICE} If the image cannot be pulled, set berth:image to a mirror.`,
    },
    run,
  );
}

/** Waits until each replica that is Ready goes by the table as it now is. Any other reads it before its next write. */
export function waitForReceipts(stallTimeoutMs: number, run: KeeperRun): Promise<void> {
  const { api, stack } = run;
  const objects = objectsOf(stack);
  async function outstanding(): Promise<string[]> {
    const [pods, live] = await Promise.all([listServing(api, stack), readAt(api, [objects.table, objects.receipts])]);
    const [table, receipts] = [objectAt(live, objects.table), objectAt(live, objects.receipts)];
    const behind = pods.filter((pod) => table && receipts && !hasTakenUp(nameOf(pod), table, receipts));
    return behind.map((pod) => `pod ${nameOf(pod)}`);
  }
  return waitFor({ what: "the keeper to load its new settings", stallTimeoutMs, outstanding, advice: ADVICE }, run);
}

/** Waits for the pods of a deleted Deployment to go. One that is deleted by force loses its token. */
export async function stopPods(run: KeeperRun): Promise<void> {
  const { api, stack } = run;
  const outstanding = async (): Promise<string[]> => (await listServing(api, stack)).map(nameOf);
  const stopping = { what: "the keeper to stop", stallTimeoutMs: STOP_STALL_TIMEOUT_MS, outstanding, advice: "" };
  await waitFor(stopping, run).catch((error: unknown) => {
    if (!hasCode(error, "stalled")) throw error;
  });
  await pMap(await listPods(api, stack), (pod) => api.delete(KEEPERS, nameOf(pod), { gracePeriodSeconds: 0 }));
}
