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
    const spec = {
      nodeName: "elsewhere",
      nodeSelector: { a: "b" },
      tolerations: [
        { key: "a", operator: "Equal", value: "b", effect: "NoExecute", tolerationSeconds: 0 },
        { operator: "Exists" },
      ],
      volumes: [
        { name: "a", persistentVolumeClaim: { claimName: "c" } },
        { name: "b", csi: { driver: "d" } },
        { name: "c", ephemeral: {} },
      ],
      affinity: {
        nodeAffinity: {
          requiredDuringSchedulingIgnoredDuringExecution: {
            nodeSelectorTerms: [{ matchExpressions: [requirement], matchFields: [requirement] }],
          },
        },
        podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ labelSelector, topologyKey: "zone" }] },
      },
      topologySpreadConstraints: [
        { maxSkew: 2, topologyKey: "zone", whenUnsatisfiable: "DoNotSchedule", labelSelector },
      ],
    };
    const volumeClaimTemplate = {
      spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
    };
    await cluster.create("/api/v1/namespaces/default/pods", {
      metadata: { name: "p" },
      spec: {
        ...spec,
        volumes: spec.volumes.with(2, { name: "c", ephemeral: { volumeClaimTemplate } }),
        automountServiceAccountToken: false,
        containers: [{ name: "c", image: "stand-in.invalid/a" }],
      },
    });

    const api = new KubeApi({ kubeconfig: cluster.kubeconfig });
    const [[node], [pod], json] = await Promise.all([api.list(NODES), api.list(PODS), cluster.node("n")]);
    assert.deepEqual(pod.spec, spec);
    assert.deepEqual(node, project(json, node));
    assert.deepEqual(
      [node.spec, node.metadata.labels, node.status.capacity],
      [json.spec, json.metadata.labels, json.status.capacity],
    );
  });
});
