import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Daemon } from "../../sandbox/cluster/daemon.ts";
import { afterRun } from "./cluster-hooks.js";
import { startBareCluster } from "./cluster.js";

// A real API server and scheduler with no controllers. The test itself deletes a pod and makes its successor.

const DRIVER = "csi.example.com";
const CLAIM = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
const BOUND = { "pv.kubernetes.io/bind-completed": "yes" };
const NOW = { gracePeriodSeconds: 0 };
const CLASSES = "/apis/storage.k8s.io/v1/storageclasses";
const inNamespace = (namespace, resource) => `/api/v1/namespaces/${namespace}/${resource}`;

/** Filters are as in any cluster. A preferred node outweighs all other scores, and no pod is preempted. */
function startScheduler(plane) {
  const config = join(plane.directory, "scheduler.json");
  const plugins = {
    score: { enabled: [{ name: "NodeAffinity", weight: 100 }] },
    postFilter: { disabled: [{ name: "*" }] },
  };
  const settings = {
    apiVersion: "kubescheduler.config.k8s.io/v1",
    kind: "KubeSchedulerConfiguration",
    clientConnection: { kubeconfig: plane.writeKubeconfig(), qps: 5000, burst: 5000 },
    leaderElection: { leaderElect: false },
    percentageOfNodesToScore: 100,
    parallelism: 1,
    profiles: [{ plugins }],
  };
  writeFileSync(config, JSON.stringify(settings));
  return new Daemon("kube-scheduler", { config, "secure-port": 0 }, plane.directory, { GOGC: "300", ...plane.env });
}

export async function startStage() {
  const cluster = await startBareCluster({
    audit: false,
    apiServerFlags: {
      "enable-admission-plugins": "PodNodeSelector",
      "disable-admission-plugins":
        "TaintNodesByCondition,ServiceAccount,StorageObjectInUseProtection,LimitRanger,ResourceQuota",
      "enable-priority-and-fairness": false,
    },
  });
  const scheduler = startScheduler(cluster.plane);
  afterRun(() => scheduler.stop());
  await cluster.create("/apis/node.k8s.io/v1/runtimeclasses", {
    metadata: { name: "heavy" },
    handler: "heavy",
    overhead: { podFixed: { cpu: "500m" } },
  });

  async function addVolume(namespace, claim, { labels, nodeAffinity } = {}, storageClassName) {
    const name = `${namespace}-${claim}`;
    const spec = {
      accessModes: CLAIM.accessModes,
      capacity: CLAIM.resources.requests,
      csi: { driver: DRIVER, volumeHandle: name },
    };
    await cluster.create("/api/v1/persistentvolumes", {
      metadata: { name, labels },
      spec: { ...spec, nodeAffinity, storageClassName, claimRef: { namespace, name: claim } },
    });
    return name;
  }

  const provisioned = new Set();
  await cluster.watch(
    "/api/v1/persistentvolumeclaims",
    async ({ metadata: { namespace, name, uid, annotations }, spec }) => {
      if (!annotations?.["volume.kubernetes.io/selected-node"] || provisioned.has(uid)) return;
      provisioned.add(uid);
      const volumeName = await addVolume(namespace, name, {}, spec.storageClassName);
      await cluster.patch(`${inNamespace(namespace, "persistentvolumeclaims")}/${name}`, {
        metadata: { annotations: BOUND },
        spec: { volumeName },
      });
    },
  );

  const awaited = new Map();
  await cluster.watch("/api/v1/pods", ({ metadata, spec, status }) => {
    const refusal = status.conditions?.find(
      (condition) => condition.type === "PodScheduled" && condition.status === "False",
    );
    if (spec.nodeName || refusal) awaited.get(metadata.name)?.({ node: spec.nodeName, refusal });
  });

  let serial = 0;
  const remove = ({ namespace, name }) => cluster.delete(`${inNamespace(namespace, "pods")}/${name}`, NOW);

  /** Gives the pod's name and node. One that the scheduler turns down is deleted, and then it gives undefined. */
  async function schedule(namespace, id, make) {
    for (let attempt = 1; ; attempt++) {
      const name = `${id}-${serial++}`;
      const answer = new Promise((resolve) => awaited.set(name, resolve));
      await cluster.create(inNamespace(namespace, "pods"), await make(name));
      const { node, refusal } = await answer;
      awaited.delete(name);
      if (node) return { namespace, name, node };
      await remove({ namespace, name });
      // The scheduler may not have heard of a new claim or volume yet.
      if (refusal.reason === "Unschedulable" && !/not found|non-existent|unbound immediate/.test(refusal.message))
        return undefined;
      if (attempt === 20) throw new Error(refusal.message);
    }
  }

  function manifest({ id, app, labels, spec, volume }, name) {
    const ownerReferences = [{ apiVersion: "apps/v1", kind: "StatefulSet", name: app, uid: app, controller: true }];
    const volumes = volume && [{ name: "data", persistentVolumeClaim: { claimName: id } }];
    return { metadata: { name, labels, ownerReferences }, spec: { ...spec, volumes } };
  }

  async function addScratch({ name: storageClassName }, namespace, pod) {
    const name = `${pod}-scratch`;
    await cluster.create(inNamespace(namespace, "persistentvolumeclaims"), {
      metadata: { name },
      spec: { ...CLAIM, storageClassName },
    });
    return name;
  }

  const nodeFields = ({ labels, taints, unschedulable }) => ({ labels, spec: { taints, unschedulable } });

  return {
    cluster,
    stop: () => scheduler.stop().then(cluster.stop),
    remove,

    async setUp({ name, nodes, namespaces, pods, allowedTopologies }) {
      for (const metadata of namespaces) await cluster.create("/api/v1/namespaces", { metadata });
      if (pods.some(({ isEphemeral }) => isEphemeral))
        await cluster.create(CLASSES, {
          metadata: { name },
          provisioner: DRIVER,
          volumeBindingMode: "WaitForFirstConsumer",
          allowedTopologies,
        });
      for (const { id, namespace, volume } of pods.filter((pod) => pod.volume)) {
        const spec = { ...CLAIM, volumeName: await addVolume(namespace, id, volume) };
        await cluster.create(inNamespace(namespace, "persistentvolumeclaims"), {
          metadata: { name: id, annotations: BOUND },
          spec,
        });
      }
      for (const node of nodes.first) {
        const { labels, spec } = nodeFields(node);
        await cluster.create("/api/v1/nodes", {
          metadata: { name: node.name, labels },
          spec,
          status: { allocatable: node.allocatable },
        });
      }
      await cluster.create("/api/v1/nodes", { metadata: { name }, status: { allocatable: { pods: "9" } } });
    },

    /** Writes the nodes that differ, and waits until the scheduler knows: it hears of nodes in the order of the writes. */
    async setNodes({ name, namespaces }, from, to) {
      for (const [index, node] of to.entries()) {
        const { labels, spec } = nodeFields(node);
        if (JSON.stringify(nodeFields(from[index])) !== JSON.stringify({ labels, spec }))
          await cluster.patch(`/api/v1/nodes/${node.name}`, [
            { op: "add", path: "/metadata/labels", value: labels },
            { op: "add", path: "/spec", value: spec },
          ]);
      }
      const nodeSelector = { mark: `${namespaces[0].name}-${serial++}` };
      await cluster.patch(`/api/v1/nodes/${name}`, { metadata: { labels: nodeSelector } });
      const probe = (podName) => ({
        metadata: { name: podName },
        spec: { nodeSelector, containers: [{ name: "probe", image: "none" }] },
      });
      let placed;
      while (!placed) placed = await schedule("default", "probe", probe);
      await remove(placed);
    },

    /** Has the scheduler place a pod, on the `preferred` node if that will take it. */
    launch: (scenario, pod, preferred) =>
      schedule(pod.namespace, pod.id, async (name) => {
        const { metadata, spec } = manifest(pod, name);
        const preference = { matchFields: [{ key: "metadata.name", operator: "In", values: [preferred] }] };
        const wish = preferred && { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, preference }] };
        spec.affinity = { ...spec.affinity, nodeAffinity: { ...spec.affinity.nodeAffinity, ...wish } };
        // A new claim for each pod is what an ephemeral volume comes to.
        if (pod.isEphemeral)
          spec.volumes = [
            { name: "scratch", persistentVolumeClaim: { claimName: await addScratch(scenario, pod.namespace, name) } },
          ];
        return { metadata, spec };
      }),

    /** Puts a pod on a node past the scheduler or, with no node, leaves it Pending for good. */
    async put(scenario, pod, node) {
      const name = `${pod.id}-${serial++}`;
      const { metadata, spec } = manifest(pod, name);
      if (pod.isEphemeral) {
        const claim = await addScratch(scenario, pod.namespace, name);
        if (node) await addVolume(pod.namespace, claim, {}, scenario.name);
        spec.volumes = [
          {
            name: "scratch",
            ephemeral: { volumeClaimTemplate: { spec: { ...CLAIM, storageClassName: scenario.name } } },
          },
        ];
      }
      await cluster.create(inNamespace(pod.namespace, "pods"), {
        metadata,
        spec: { ...spec, nodeName: node, schedulerName: "nobody" },
      });
      return { namespace: pod.namespace, name, node };
    },

    /** Takes away what would slow the next scenarios down. */
    async clear(scenarios) {
      for (const { namespaces, pods } of scenarios)
        for (const { name } of namespaces.filter((namespace) =>
          pods.some((pod) => pod.namespace === namespace.name && (pod.volume || pod.isEphemeral)),
        ))
          await cluster.delete(inNamespace(name, "persistentvolumeclaims"));
      for (const path of ["/api/v1/nodes", "/api/v1/persistentvolumes", CLASSES]) await cluster.delete(path);
    },
  };
}
