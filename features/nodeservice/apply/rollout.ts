import pMap from "p-map";
import type { Lifecycle } from "../../../core/steps/lifecycle.ts";
import { waitFor } from "../../../core/steps/wait.ts";
import type { KubeApi } from "../../../kube/api.ts";
import { DAEMON_SETS, NODES, within } from "../../../kube/collections.ts";
import type { Json } from "../../../base/json.ts";
import { isReady, type KubeObject, nameOf, type Node, type Pod } from "../../../kube/objects.ts";
import { whyNotReady } from "../../../kube/pods.ts";
import { findingText } from "../../../core/report/text.ts";
import { getsAgent, ROLLOUT_PERCENT } from "../daemon-set.ts";
import { nodeFindings } from "../findings.ts";
import { withDefaults } from "../contract/footprint.ts";
import { DAEMON_SET, NAMESPACE, POD_SELECTOR } from "../contract/names.ts";
import { deleteAgent, lastWords, listAgents, nodeOf } from "./pods.ts";
import type { PoolTable } from "../contract/pool-table.ts";
import { readPublished } from "../contract/published.ts";
import type { Repair } from "../repairs.ts";

export interface RolloutSpec {
  /** Stands for the pod, so that the step runs when that changes. */
  pod: string;
  table: PoolTable;
  patienceMs: number;
}

export interface RolloutPending {
  repairs: Repair[];
}

const REVISIONS = within(NAMESPACE, { apiVersion: "apps/v1", kind: "ControllerRevision" });
const EVENTS = within(NAMESPACE, { apiVersion: "v1", kind: "Event" });
const REVISION_LABEL = "controller-revision-hash";

/** The label that up-to-date pods have. Undefined until the controller has seen the DaemonSet as it now is. */
async function currentRevision(api: KubeApi): Promise<string | undefined> {
  const set = await api.get<KubeObject & { status?: { observedGeneration?: number } }>(
    within(NAMESPACE, DAEMON_SETS),
    DAEMON_SET,
  );
  if (!set || set.status?.observedGeneration !== set.metadata.generation) return undefined;
  const revisions = await api.list<KubeObject & { revision: number }>(REVISIONS, { labelSelector: POD_SELECTOR });
  return revisions.toSorted((a, b) => b.revision - a.revision)[0]?.metadata.labels?.[REVISION_LABEL];
}

async function whyNoPod(api: KubeApi): Promise<string> {
  const fieldSelector = `involvedObject.name=${DAEMON_SET},reason=FailedCreate`;
  const events = await api.list<KubeObject & { message?: string }>(EVENTS, { fieldSelector });
  return events.at(-1)?.message ?? "no pod yet";
}

function lacksReport(node: Node, table: PoolTable): boolean {
  const published = readPublished(node);
  return !published || published.validation.status === "validating" || withDefaults(node, table).node !== node;
}

interface Seat {
  node: Node;
  pod: Pod | undefined;
  isCurrent: boolean;
}

/** Kubernetes counts nodes that are down against the 10%, and with enough of them replaces no pod at all. */
function toReplaceByHand(seats: readonly Seat[], nodesDown: number): Pod[] {
  const budget = Math.ceil(((seats.length + nodesDown) * ROLLOUT_PERCENT) / 100);
  if (nodesDown < budget) return [];
  const serving = seats.flatMap(({ pod, isCurrent }) => (pod && isReady(pod) ? [{ pod, isCurrent }] : []));
  const room = Math.max(budget - (seats.length - serving.length), 0);
  return serving.flatMap(({ pod, isCurrent }) => (isCurrent ? [] : pod)).slice(0, room);
}

/** Waits until each node that is up has a current agent which has reported, then passes on what they found. */
export const nodeServiceRollout: Lifecycle<RolloutSpec, RolloutPending> = {
  async apply({ spec: { table, patienceMs }, pending }, run) {
    const { api } = run;
    for (const { collection, name, patch } of pending?.repairs ?? []) {
      await api.patch(collection, name, JSON.parse(patch) as Json);
    }
    let nodes: Node[] = [];

    async function outstanding(): Promise<string[]> {
      const revision = await currentRevision(api);
      // Pods first: one that is Ready has written its node by then.
      const pods = (await listAgents(api)).filter(({ metadata }) => !metadata.deletionTimestamp);
      nodes = await api.list<Node>(NODES, { keep: getsAgent });
      const podOn = new Map(pods.map((pod) => [nodeOf(pod), pod]));
      const seats = nodes.filter(isReady).map((node): Seat => {
        const pod = podOn.get(nameOf(node));
        return { node, pod, isCurrent: revision !== undefined && pod?.metadata.labels?.[REVISION_LABEL] === revision };
      });
      if (revision !== undefined) {
        await pMap(toReplaceByHand(seats, nodes.length - seats.length), (pod) => deleteAgent(api, pod), {
          concurrency: 16,
        });
      }

      const noPod = seats.some(({ pod }) => !pod) ? await whyNoPod(api) : "";
      const crashing = pods.find((pod) => whyNotReady(pod).startsWith("CrashLoopBackOff"));
      const words = crashing && (await lastWords(api, crashing));
      const whyNot = (pod: Pod): string =>
        pod === crashing && words ? `CrashLoopBackOff: ${words}` : whyNotReady(pod);
      const [starting, queued] = [[] as string[], [] as string[]];
      for (const { node, pod, isCurrent } of seats) {
        const about = (why: string): string => `${pod ? `pod ${nameOf(pod)} on ` : ""}${nameOf(node)} (${why})`;
        if (!pod || !isReady(pod)) starting.push(about(pod ? whyNot(pod) : noPod));
        else if (!isCurrent) queued.push(about("to be replaced"));
        else if (lacksReport(node, table)) starting.push(about("has not reported yet"));
      }
      return [...starting, ...queued];
    }

    const advice = `Look with kubectl --namespace ${NAMESPACE} describe pods, then run up again. berth:image sets a mirror.`;
    await waitFor({ what: "the nodeservice", patienceMs, outstanding, advice }, run);
    for (const finding of nodeFindings(nodes)) run.warn(findingText(finding));
  },
};
