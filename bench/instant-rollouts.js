// Kubernetes' controllers, the scheduler and a stand-in for 5,000 kubelets would take both cores for many minutes.
// So here the pods of each DaemonSet are created once, as they will be after the rollout, and a workload reports
// each new generation as rolled out at once. Only the keeper's pods really start.
import { readFileSync } from "node:fs";
import pMap from "p-map";
import { Api, ignoring } from "../sandbox/cluster/api.ts";
import { until } from "../sandbox/cluster/until.ts";
import { watch } from "../sandbox/cluster/watch.ts";
import { KEEPER_RUNNER } from "../sandbox/stand-ins/keeper-runner.ts";
import { Kubelet } from "../sandbox/stand-ins/kubelet.ts";
import { isReady, podStatus } from "../sandbox/stand-ins/pod-status.ts";

const KEEPERS = "/api/v1/namespaces/berth-system/pods";

/** A client for the stand-ins, whose lists have only the nodes of one selector and the keeper's pods. */
export function narrowApi({ server, certificateFile, tokens }, selector) {
  const narrowed = (path) =>
    path
      .replace(/^\/api\/v1\/nodes(\?|$)/, `/api/v1/nodes?labelSelector=${selector}&`)
      .replace(/^\/api\/v1\/pods/, KEEPERS);
  class NarrowApi extends Api {
    get = (path) => super.get(narrowed(path));
    stream = (path, signal) => super.stream(narrowed(path), signal);
  }
  return new NarrowApi(server, readFileSync(certificateFile, "utf8"), tokens.sandbox);
}

function podOf(kind, { metadata: { name, uid }, spec: { template } }, nodeName, tolerations = []) {
  const ownerReferences = [{ apiVersion: "apps/v1", kind, name, uid, controller: true }];
  return {
    metadata: { ...template.metadata, name: `${name}-${nodeName}`, ownerReferences },
    spec: { ...template.spec, nodeName, tolerations: [...(template.spec.tolerations ?? []), ...tolerations] },
  };
}

/** Creates a Ready pod of each DaemonSet on each node, with one more toleration. Gives their number. */
export async function addDaemonPods(api, nodes, toleration) {
  const daemonSets = await api.list("/apis/apps/v1/daemonsets");
  for (const daemonSet of daemonSets) {
    const { metadata, spec } = daemonSet;
    const namespace = `/api/v1/namespaces/${metadata.namespace}`;
    const account = { metadata: { name: spec.template.spec.serviceAccountName ?? "default" } };
    await api.create(`${namespace}/serviceaccounts`, account).catch(ignoring(409));
    async function add({ name }) {
      const pod = await api.create(`${namespace}/pods`, podOf("DaemonSet", daemonSet, name, [toleration]));
      await api.patch(`${namespace}/pods/${pod.metadata.name}/status`, { status: podStatus(pod, { is: "ready" }) });
    }
    await pMap(nodes, add, { concurrency: 16 });
  }
  return daemonSets.length * nodes.length;
}

const counts = (count, ...fields) => Object.fromEntries(fields.map((field) => [field, count]));

/** Stands in for the controllers of workloads and namespaces. `hosts` are nodes that `api` sees. Gives a function that ends it. */
export async function rollOutAtOnce(plane, api, nodeCount, hosts) {
  const stop = new AbortController();
  const kubelet = new Kubelet({ ...plane, api }, [KEEPER_RUNNER]);
  await kubelet.start();

  async function startKeeper(deployment) {
    const pods = hosts.slice(0, deployment.spec.replicas).map((host) => podOf("Deployment", deployment, host));
    await Promise.all(pods.map((pod) => api.create(KEEPERS, pod).catch(ignoring(409))));
    await until("the keeper", async () => (await api.list(KEEPERS)).every(isReady));
  }

  async function rollOut(plural, workload, deleted) {
    const { metadata, spec, status } = workload;
    const isKeeper = KEEPER_RUNNER.handles(spec.template);
    if (deleted) return isKeeper && api.delete(KEEPERS).catch(ignoring(404));
    if (status.observedGeneration === metadata.generation) return;
    if (isKeeper) await startKeeper(workload);
    const rolledOut =
      plural === "daemonsets"
        ? counts(
            nodeCount,
            "desiredNumberScheduled",
            "currentNumberScheduled",
            "updatedNumberScheduled",
            "numberReady",
            "numberAvailable",
          )
        : counts(spec.replicas, "replicas", "updatedReplicas", "readyReplicas", "availableReplicas");
    const path = `/apis/apps/v1/namespaces/${metadata.namespace}/${plural}/${metadata.name}/status`;
    await api.patch(path, { status: { ...rolledOut, observedGeneration: metadata.generation } }).catch(ignoring(404));
  }

  const finalize = ({ metadata, spec }) =>
    metadata.deletionTimestamp &&
    spec.finalizers &&
    api.replace(`/api/v1/namespaces/${metadata.name}/finalize`, { metadata, spec: {} }).catch(ignoring(404));

  const tasks = [];
  const follow = (path, handle) => watch(api, path, stop.signal, (...event) => tasks.push(handle(...event)));
  await follow("/api/v1/namespaces", finalize);
  for (const plural of ["daemonsets", "deployments", "statefulsets"])
    await follow(`/apis/apps/v1/${plural}`, (...event) => rollOut(plural, ...event));
  return async () => {
    stop.abort();
    await Promise.all([...tasks, kubelet.stop()]);
  };
}
