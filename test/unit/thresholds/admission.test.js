import assert from "node:assert/strict";
import { rejectedAtStart } from "../../../features/thresholds/hosts/admission.ts";

const GI = 1024 ** 3;
const [CLUSTER_CRITICAL, NODE_CRITICAL] = [2_000_000_000, 2_000_001_000];
const STATIC = { annotations: { "kubernetes.io/config.mirror": "1" } };

/** Pods are `name: [Gi, options]`, the oldest first. They are handed over in the opposite order. */
function ended(room, pods) {
  const listed = Object.entries(pods).map(([name, [size, options = {}]], day) => {
    const { priority, qosClass = "Burstable", annotations } = options;
    return {
      metadata: { name, annotations, creationTimestamp: `2026-01-0${day + 1}T00:00:00Z` },
      spec: { priority, containers: [{ resources: { requests: { memory: `${size}Gi` } } }] },
      status: { qosClass },
    };
  });
  return rejectedAtStart(listed.toReversed(), { memory: room * GI }).map(({ pod }) => pod.metadata.name);
}

describe("a kubelet that starts with too little room for its pods", () => {
  it("ends none while they fit exactly", () => {
    assert.deepEqual(ended(4, { old: [3], young: [1] }), []);
  });

  it("admits the oldest first, and then whatever still fits", () => {
    assert.deepEqual(ended(5, { old: [3], large: [3], small: [2], last: [1], modest: [0] }), ["large", "last"]);
  });

  it("does not go by a priority below critical", () => {
    assert.deepEqual(ended(3, { old: [2], important: [2, { priority: 1_000_000_000 }] }), ["important"]);
  });

  it("keeps a static pod, however young its mirror is", () => {
    assert.deepEqual(ended(3, { old: [2], etcd: [2, STATIC] }), ["old"]);
  });

  it("preempts for a critical pod the smallest pod that is enough", () => {
    const pods = { large: [4], enough: [2], small: [1], dns: [2, { priority: CLUSTER_CRITICAL }] };
    assert.deepEqual(ended(7, pods), ["enough"]);
  });

  it("preempts Guaranteed pods only for what the others cannot free", () => {
    const pods = { database: [2, { qosClass: "Guaranteed" }], a: [1], b: [1] };
    assert.deepEqual(ended(4, { ...pods, dns: [2, { priority: CLUSTER_CRITICAL }] }), ["a", "b"]);
    assert.deepEqual(ended(4, { ...pods, dns: [3, { priority: CLUSTER_CRITICAL }] }), ["database", "a"]);
  });

  it("lets a critical pod preempt another only of lower priority, and otherwise ends it", () => {
    const dns = [2, { priority: CLUSTER_CRITICAL }];
    assert.deepEqual(ended(3, { dns, cni: [2, { priority: NODE_CRITICAL }] }), ["dns"]);
    assert.deepEqual(ended(3, { dns, metrics: dns }), ["metrics"]);
  });
});
