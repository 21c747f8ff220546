import type { Run } from "../../../core/steps/run.ts";
import { waitFor } from "../../../core/steps/wait.ts";
import type { KubeApi } from "../../../kube/api.ts";
import { NODES } from "../../../kube/collections.ts";
import { readFailedCreates } from "../../../kube/events.ts";
import { isReady, type KubeObject, nameOf, type Node, type Pod } from "../../../kube/objects.ts";
import { lastError, whyNotReady } from "../../../kube/pods.ts";
import { isUninitialized } from "../../../kube/taints.ts";
import { claimsOn, DOUBTS } from "../contract/disk-lists.ts";
import { withDefaults } from "../contract/footprint.ts";
import { getsAgent } from "../contract/hosts.ts";
import { DAEMON_SET, NAMESPACE, POD_SELECTOR } from "../contract/names.ts";
import type { PoolTable } from "../contract/pool-table.ts";
import { readPublished } from "../contract/published.ts";
import { ROLLOUT_PERCENT } from "../daemon-set.ts";
import { OBJECTS, REVISIONS } from "../objects.ts";
import type { Deployment } from "../work.ts";
import { deleteAgents, listAgents, nodeOf } from "./pods.ts";

const REVISION_LABEL = "controller-revision-hash";

/** The label that up-to-date pods have. Undefined until the controller has seen the DaemonSet as it now is. */
async function currentRevision(api: KubeApi): Promise<string | undefined> {
  const set = await api.get<KubeObject & { status?: { observedGeneration?: number } }>(
    OBJECTS.daemonSet.collection,
    DAEMON_SET,
  );
  if (!set || set.status?.observedGeneration !== set.metadata.generation) return undefined;
  // Those of an earlier DaemonSet of this name may not have been collected yet.
  const keep = ({ metadata }: KubeObject): boolean =>
    !!metadata.ownerReferences?.some(({ uid }) => uid === set.metadata.uid);
  const revisions = await api.list<KubeObject & { revision: number }>(REVISIONS, { labelSelector: POD_SELECTOR, keep });
  return revisions.toSorted((a, b) => b.revision - a.revision)[0]?.metadata.labels?.[REVISION_LABEL];
}

async function whyNoPod(api: KubeApi): Promise<string> {
  return (await readFailedCreates(api, NAMESPACE))({ name: DAEMON_SET }) ?? "no pod yet";
}

/** What a node with a current agent still lacks. One that waits for the cloud controller is not waited for. */
function lackOf(node: Node, table: PoolTable): string | undefined {
  if (isUninitialized(node)) return undefined;
  if (!claimsOn(node) || withDefaults(node, table).node !== node) return "the keeper has not updated the Node yet";
  const published = readPublished(node);
  if (!published || published.validation.status === "validating") return "the agent has not reported yet";
  return Object.values(DOUBTS).find((doubt) => published.disks.some(({ reason }) => reason === doubt));
}

/** A Ready node, and its agent. */
interface Host {
  node: Node;
  pod: Pod | undefined;
  isCurrent: boolean;
}

/**
 * The outdated pods for berth to delete. Kubernetes counts nodes that are down against the 10%, and with enough
 * of them replaces no pod at all.
 */
function toReplaceByHand(hosts: readonly Host[], nodesDown: number): Pod[] {
  const budget = Math.ceil(((hosts.length + nodesDown) * ROLLOUT_PERCENT) / 100);
  if (nodesDown < budget) return [];
  const serving = hosts.flatMap(({ pod, isCurrent }) => (pod && isReady(pod) ? [{ pod, isCurrent }] : []));
  const room = Math.max(budget - (hosts.length - serving.length), 0);
  return serving.flatMap(({ pod, isCurrent }) => (isCurrent ? [] : pod)).slice(0, room);
}

/** One line for each host that has no current agent which has reported. Those that are merely in line come last. */
async function unfinished(api: KubeApi, hosts: readonly Host[], table: PoolTable): Promise<string[]> {
  const noPod = hosts.some(({ pod }) => !pod) ? await whyNoPod(api) : "";
  const crashing = hosts.find(({ pod }) => pod && whyNotReady(pod).startsWith("CrashLoopBackOff"))?.pod;
  const error = crashing && (await lastError(api, crashing));
  const whyNot = (pod: Pod): string => (pod === crashing && error ? `CrashLoopBackOff: ${error}` : whyNotReady(pod));
  const [starting, queued] = [[] as string[], [] as string[]];
  for (const { node, pod, isCurrent } of hosts) {
    const about = (why: string): string => `${pod ? `pod ${nameOf(pod)} on ` : ""}${nameOf(node)} (${why})`;
    if (!pod || !isReady(pod)) starting.push(about(pod ? whyNot(pod) : noPod));
    else if (!isCurrent) queued.push(about("waiting to be replaced"));
    else {
      const lack = lackOf(node, table);
      if (lack) starting.push(about(lack));
    }
  }
  return [...starting, ...queued];
}

/** Waits until each Ready node has a current agent which has reported. Gives the nodes that get an agent. */
export async function waitForRollout({ table, stallTimeoutMs }: Deployment, run: Run): Promise<Node[]> {
  const { api } = run;
  let nodes: Node[] = [];

  async function outstanding(): Promise<string[]> {
    const revision = await currentRevision(api);
    // Pods first: one that is Ready has written its node by then.
    const pods = (await listAgents(api)).filter(({ metadata }) => !metadata.deletionTimestamp);
    nodes = await api.list<Node>(NODES, { keep: getsAgent });
    const podOn = new Map(pods.map((pod) => [nodeOf(pod), pod]));
    const hosts = nodes.filter(isReady).map((node): Host => {
      const pod = podOn.get(nameOf(node));
      return { node, pod, isCurrent: revision !== undefined && pod?.metadata.labels?.[REVISION_LABEL] === revision };
    });
    if (revision !== undefined) await deleteAgents(api, toReplaceByHand(hosts, nodes.length - hosts.length));
    const left = await unfinished(api, hosts, table);
    return revision === undefined && left.length > 0
      ? [...left, "the DaemonSet (its controller has not seen it yet)"]
      : left;
  }

  const advice = `To find the cause, run kubectl --namespace ${NAMESPACE} describe pods, and the same in berth-system for the keeper. Then run up again. If the image cannot be pulled, set berth:image to a mirror.`;
  await waitFor({ what: "the nodeservice", stallTimeoutMs, outstanding, advice }, run);
  return nodes;
}
