// A cluster at Kubernetes' limits, or a share of that. The API server makes one sample of each object, and the copies
// go straight into etcd, which is several times quicker than 150,000 requests.
import { randomUUID } from "node:crypto";
import { manyNodes } from "../test/support/cluster.js";

const REPLICAS = 30;
const WORKLOADS_PER_NAMESPACE = 10;
const BATCH = 500;
const DRIVER = "csi.example.com";
const ZONE = "topology.kubernetes.io/zone";

// A copy has its own numbers where a sample has these runs of letters. Protobuf needs them to be equally long.
const [TEAM, APP, INDEX, NODE, IN_ZONE] = ["team-vvvv", "app-wwwww", "xxxxxx", "node-yyyyy", "zone-z"];
const BLANK = new RegExp([TEAM, APP, INDEX, NODE, IN_ZONE].join("|"), "g");
const filled = (text, blanks) => text.replace(BLANK, (blank) => blanks[blank]);
/** As in a real cluster, each pod's token volume has a name of its own. */
const copyOf = ({ value, uid }, blanks) =>
  filled(value, blanks)
    .replace(uid, randomUUID())
    .replace(/(?<=kube-api-access-)\w{5}/g, blanks[INDEX].slice(1));
const numbered = (blank, number) => blank.replace(/[a-z]+$/, (run) => String(number).padStart(run.length, "0"));

const env = Array.from({ length: 20 }, (_, index) => ({
  name: `SETTING_${index}`,
  value: `value of setting ${index}`,
}));
const app = { name: "app", image: "registry.example/app:v1", env, resources: { requests: { cpu: "100m" } } };
const peers = { labelSelector: { matchLabels: { app: APP } }, topologyKey: "kubernetes.io/hostname" };

/** One Deployment in four has anti-affinity, and one a hard spread. */
const RULES = [
  { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [peers] } } },
  { topologySpreadConstraints: [{ ...peers, topologyKey: ZONE, maxSkew: 2, whenUnsatisfiable: "DoNotSchedule" }] },
  {},
  {},
];

const PLUGIN = {
  containers: [{ ...app, args: [`--kubelet-registration-path=/var/lib/kubelet/plugins/${DRIVER}/csi.sock`] }],
  tolerations: [{ operator: "Exists" }],
};

const RUNNING = {
  phase: "Running",
  podIP: "10.128.0.1",
  conditions: ["Initialized", "Ready", "ContainersReady", "PodScheduled"].map((type) => ({ type, status: "True" })),
  containerStatuses: [
    { name: app.name, image: app.image, imageID: app.image, ready: true, restartCount: 0, state: { running: {} } },
  ],
};

const ROLLED_OUT = { observedGeneration: 1, replicas: REPLICAS, updatedReplicas: REPLICAS };

const workload = (spec, more) => ({
  metadata: { name: APP },
  spec: { selector: peers.labelSelector, template: { metadata: { labels: { app: APP } }, spec }, ...more },
});

function pod(kind, name, spec, labels) {
  const owner = { apiVersion: "apps/v1", kind, name, uid: APP, controller: true };
  const metadata = { name: `${name}-${INDEX}`, labels: { app: APP, ...labels }, ownerReferences: [owner] };
  return { metadata, spec: { ...spec, nodeName: NODE } };
}

const CLAIM = `data-${APP}-${INDEX}`;
const STORAGE = { accessModes: ["ReadWriteOnce"], storageClassName: "fast" };
const REQUEST = { ...STORAGE, resources: { requests: { storage: "10Gi" } } };
const VOLUME = {
  ...STORAGE,
  capacity: { storage: "10Gi" },
  csi: { driver: DRIVER, volumeHandle: INDEX },
  claimRef: { namespace: TEAM, name: CLAIM },
  nodeAffinity: {
    required: { nodeSelectorTerms: [{ matchExpressions: [{ key: ZONE, operator: "In", values: [IN_ZONE] }] }] },
  },
};

/**
 * Fills the cluster with so many nodes, in pools of 25, and 30 running pods for each: a CSI plugin on every node,
 * StatefulSets with a zonal volume for a tenth of all pods, and Deployments.
 */
export async function crowd(fleet, size) {
  const pools = Array.from({ length: Math.ceil(size / 25) }, (_, index) => `p${index}`);
  const podCount = 30 * size;
  const nodes = manyNodes(size).map((node, index) => ({
    ...node,
    labels: { ...node.labels, pool: pools[index % pools.length] },
  }));
  await fleet.plane.etcd.restore(() => false);
  await fleet.addNodes(nodes);

  const places = Array.from({ length: podCount }, (_, index) => {
    const node = nodes[index % nodes.length];
    const owner = index < nodes.length ? 0 : 1 + Math.floor((index - nodes.length) / REPLICAS);
    const team = numbered(TEAM, Math.ceil(owner / WORKLOADS_PER_NAMESPACE));
    const own = { [INDEX]: numbered(INDEX, index), [NODE]: node.name, [IN_ZONE]: node.labels[ZONE] };
    return { owner, blanks: { [TEAM]: team, [APP]: numbered(APP, owner), ...own } };
  });
  const daemons = places.splice(0, nodes.length);
  const stateful = places.splice(0, Math.ceil(podCount / 10 / REPLICAS) * REPLICAS);

  const { etcd } = fleet.plane;
  const samples = [];
  /** Places that give the same name share one copy. */
  async function sample(resource, object, where, status) {
    const isNamespaced = !/csinodes|persistentvolumes/.test(resource);
    const [, group, plural] = /(.*)\/(.*)/.exec(resource);
    const path = `${group}/${isNamespaced ? `namespaces/${TEAM}/` : ""}${plural}`;
    const { name, uid } = (await fleet.create(path, object)).metadata;
    if (status) await fleet.patch(`${path}/${name}/status`, { status });
    const key = `/registry/${plural}/${isNamespaced ? `${TEAM}/` : ""}${name}`;
    samples.push({ key, uid, where, value: await etcd.take(key) });
  }

  await fleet.create("/api/v1/namespaces", { metadata: { name: TEAM } });
  await fleet.create(`/api/v1/namespaces/${TEAM}/serviceaccounts`, { metadata: { name: "default" } });
  const registration = { metadata: { name: NODE }, spec: { drivers: [{ name: DRIVER, nodeID: NODE }] } };
  await sample("/apis/storage.k8s.io/v1/csinodes", registration, daemons);
  await sample("/apis/apps/v1/daemonsets", workload(PLUGIN), daemons);
  await sample("/api/v1/pods", pod("DaemonSet", APP, PLUGIN), daemons, RUNNING);

  const volumeClaimTemplates = [{ metadata: { name: "data" }, spec: REQUEST }];
  const volumes = [{ name: "data", persistentVolumeClaim: { claimName: CLAIM } }];
  const set = workload({ containers: [app] }, { replicas: REPLICAS, volumeClaimTemplates });
  const [volumeName, bound] = [`pvc-${INDEX}`, { phase: "Bound" }];
  await sample("/apis/apps/v1/statefulsets", set, stateful, ROLLED_OUT);
  await sample("/api/v1/pods", pod("StatefulSet", APP, { containers: [app], volumes }), stateful, RUNNING);
  await sample("/api/v1/persistentvolumes", { metadata: { name: volumeName }, spec: VOLUME }, stateful, bound);
  const claim = { metadata: { name: CLAIM }, spec: { ...REQUEST, volumeName } };
  await sample("/api/v1/persistentvolumeclaims", claim, stateful, bound);

  for (const [index, rule] of RULES.entries()) {
    const [spec, where] = [{ containers: [app], ...rule }, places.filter(({ owner }) => owner % 4 === index)];
    await sample("/apis/apps/v1/deployments", workload(spec, { replicas: REPLICAS }), where, ROLLED_OUT);
    await sample(
      "/api/v1/pods",
      pod("ReplicaSet", `${APP}-5d8f`, spec, { "pod-template-hash": "5d8f" }),
      where,
      RUNNING,
    );
  }

  for (const name of new Set([...daemons, ...stateful, ...places].map(({ blanks }) => blanks[TEAM])))
    await fleet.create("/api/v1/namespaces", { metadata: { name } });
  for (const each of samples) {
    const copies = [...new Map(each.where.map(({ blanks }) => [filled(each.key, blanks), blanks]))];
    while (copies.length > 0) {
      const batch = copies.splice(-BATCH);
      await etcd.write(batch.map(([key, blanks]) => [key, copyOf(each, blanks)]));
    }
  }
  return { pools, podCount, workloads: places.at(-1).owner };
}
