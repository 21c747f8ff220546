import assert from "node:assert/strict";
import { KubeApi } from "../../kube/api.ts";
import { NODES, PODS } from "../../kube/collections.ts";
import { useCluster } from "../support/cluster.js";

/** What `value` has of the fields in `shape`. */
function project(value, shape) {
  if (typeof shape !== "object") return value;
  if (Array.isArray(shape)) return shape.map((item, index) => project(value?.[index], item));
  return Object.fromEntries(Object.entries(shape).map(([key, field]) => [key, project(value?.[key], field)]));
}

describe("lists in protobuf", () => {
  it("give what the API server gives in JSON, for every field that berth reads", async () => {
    const taints = [
      { key: "a", effect: "NoSchedule" },
      { key: "b", value: "c", effect: "NoExecute", timeAdded: "2026-01-02T03:04:05Z" },
    ];
    const cluster = await useCluster({
      nodes: [{ name: "n", labels: { empty: "" }, annotations: { text: "é\n" }, taints }],
    });
    await cluster.patch("/api/v1/nodes/n", { spec: { unschedulable: true, providerID: "azure:///x" } });
    const requirement = { key: "metadata.name", operator: "In", values: ["n"] };
    const labelSelector = { matchLabels: { a: "" }, matchExpressions: [{ key: "b", operator: "Exists" }] };
    const term = {
      labelSelector,
      topologyKey: "zone",
      namespaces: ["a"],
      namespaceSelector: {},
      matchLabelKeys: ["c"],
      mismatchLabelKeys: ["d"],
    };
    const resources = { requests: { cpu: "100m", memory: "1Gi" } };
    const inTree = {
      awsElasticBlockStore: { volumeID: "a" },
      azureDisk: { diskName: "a", diskURI: "https://example.invalid/a" },
      azureFile: { secretName: "a", shareName: "a" },
      cinder: { volumeID: "a" },
      gcePersistentDisk: { pdName: "a" },
      portworxVolume: { volumeID: "a" },
      vsphereVolume: { volumePath: "a" },
    };
    const spec = {
      containers: [{ resources, ports: [{ hostPort: 80, protocol: "UDP", hostIP: "127.0.0.1" }] }],
      initContainers: [{ resources, restartPolicy: "Always" }],
      resources: { requests: { cpu: "2", memory: "4Gi" } },
      nodeName: "elsewhere",
      nodeSelector: { a: "b" },
      tolerations: [
        { key: "a", operator: "Equal", value: "b", effect: "NoExecute", tolerationSeconds: 0 },
        { operator: "Exists" },
      ],
      volumes: [
        { name: "a", persistentVolumeClaim: { claimName: "c" } },
        { name: "b", csi: { driver: "d" } },
        { name: "c", ephemeral: { volumeClaimTemplate: { spec: { storageClassName: "" } } } },
        { name: "d", emptyDir: { medium: "Memory" } },
        { name: "e", hostPath: { path: "/e" } },
        ...Object.keys(inTree).map((kind) => ({ name: kind.toLowerCase(), [kind]: {} })),
      ],
      affinity: {
        nodeAffinity: {
          requiredDuringSchedulingIgnoredDuringExecution: {
            nodeSelectorTerms: [{ matchExpressions: [requirement], matchFields: [requirement] }],
          },
        },
        podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] },
        podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ labelSelector, topologyKey: "zone" }] },
      },
      topologySpreadConstraints: [
        {
          maxSkew: 2,
          topologyKey: "zone",
          whenUnsatisfiable: "DoNotSchedule",
          labelSelector,
          minDomains: 3,
          nodeAffinityPolicy: "Ignore",
          nodeTaintsPolicy: "Honor",
          matchLabelKeys: ["c"],
        },
      ],
    };
    const volumeClaimTemplate = {
      spec: { storageClassName: "", accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
    };
    const named = (name, [container]) => [
      {
        ...container,
        name,
        image: "stand-in.invalid/a",
        ports: container.ports?.map((port) => ({ ...port, containerPort: 80 })),
      },
    ];
    const full = {
      ...spec,
      volumes: [
        ...spec.volumes.slice(0, 5).with(2, { name: "c", ephemeral: { volumeClaimTemplate } }),
        ...Object.entries(inTree).map(([kind, source]) => ({ name: kind.toLowerCase(), [kind]: source })),
      ],
      automountServiceAccountToken: false,
      containers: named("c", spec.containers),
      initContainers: named("i", spec.initContainers),
    };
    const differences = { nodeSelector: { a: "c" }, tolerations: spec.tolerations.slice(1) };
    const oneKeyMore = { nodeSelector: { ...spec.nodeSelector, constructor: "x" } };
    for (const [name, own] of Object.entries({ o: oneKeyMore, p: {}, q: differences })) {
      await cluster.create("/api/v1/namespaces/default/pods", { metadata: { name }, spec: { ...full, ...own } });
    }

    const api = new KubeApi({ kubeconfig: cluster.kubeconfig });
    const [[node], [, pod, next], json] = await Promise.all([api.list(NODES), api.list(PODS), cluster.node("n")]);
    assert.deepEqual(pod.spec, spec);
    assert.deepEqual(next.spec, { ...spec, ...differences });
    assert.equal(next.spec.affinity, pod.spec.affinity, "what two pods have in common is kept once");
    assert.deepEqual(node, project(json, node));
    assert.deepEqual(
      [node.spec, node.metadata.labels, node.status.capacity],
      [json.spec, json.metadata.labels, json.status.capacity],
    );
  });
});
