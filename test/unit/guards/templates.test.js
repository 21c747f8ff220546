import assert from "node:assert/strict";
import { findingText } from "../../../core/report/text.ts";
import {
  assessed,
  claiming,
  findings,
  node,
  pod,
  relabelled,
  same,
  TAINT,
  tainted,
  term,
  volume,
  workload,
  X,
} from "../../support/impact.js";

const B = same(node("b"));
const ON_A = { nodeSelector: { host: "a" } };
const TOLERANT = { tolerations: [X] };
const REFUSED = ["refusal workloadsUnschedulable: Deployment app/web, 1 pod on a"];

/** A workload with this template, and with pods of which `updatedReplicas` have it. */
function rollout(template, Pod, { kind = "Deployment", updatedReplicas = 0, ...more } = {}) {
  const [{ metadata, spec }, replicas] = [workload("app/web", template), Pod.length];
  const status = { observedGeneration: 2, replicas, updatedReplicas };
  return { Pod, [kind]: [{ metadata: { ...metadata, generation: 2 }, spec: { ...spec, replicas, ...more }, status }] };
}
const web = (ordinal, on, spec, kind) => pod(`app/web-${ordinal}`, on, spec, { owner: "web", kind });

describe("the guards, where a pod template has changed since its pods were created", () => {
  it("refuse a taint that the running pod tolerates and the next does not", async () => {
    const Pod = [web(0, "a", { ...ON_A, ...TOLERANT })];
    const [refusal, ...others] = await assessed([tainted("a"), B], rollout(ON_A, Pod, { paused: true }));
    assert.deepEqual([refusal.consent, others], ["stranding", []]);
    assert.match(findingText(refusal), /have a new pod template.*not tolerate x:NoSchedule.*app\/web, 1 pod on a/);
    assert.deepEqual(await findings([tainted("a"), B], rollout({ ...ON_A, ...TOLERANT }, Pod)), []);
    assert.deepEqual(await findings([tainted("a"), B], rollout({}, Pod)), []);
  });

  it("refuse to remove a label that only the next pod selects, from a node where no pod runs yet", async () => {
    const objects = rollout({ nodeSelector: { tier: "web" } }, [web(0, "b")]);
    assert.deepEqual(await findings([relabelled("a", { tier: "web" }, {}), B], objects), REFUSED);
  });

  it("refuse to add a label that only the next pod avoids, although no node has that label yet", async () => {
    const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: term("tier", "DoesNotExist") } };
    const objects = rollout({ ...ON_A, affinity }, [web(0, "a", ON_A)]);
    assert.deepEqual(await findings([relabelled("a", {}, { tier: "web" }), B], objects), REFUSED);
  });

  it("do not refuse for a template that could not be scheduled before, and name a stuck workload once", async () => {
    assert.deepEqual(await findings([tainted("a"), B], rollout({ nodeSelector: { host: "z" } }, [web(0, "b")])), []);
    assert.deepEqual(await findings([tainted("a"), B], rollout(ON_A, [web(0, "a", ON_A)])), REFUSED);
  });

  it("keep the next pods apart if their template says so", async () => {
    const apart = { labelSelector: { matchLabels: { app: "web" } }, topologyKey: "host" };
    const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [apart] } };
    const objects = rollout({ affinity }, [web(0, "a", TOLERANT), web(1, "b", TOLERANT)]);
    objects.Deployment[0].spec.template.metadata = { labels: { app: "web" } };
    assert.deepEqual(await findings([tainted("a"), B], objects), REFUSED);
    assert.deepEqual(await findings([tainted("a"), B, same(node("c"))], objects), []);
  });

  it("count on the tolerations that admission adds, as far as the running pods show them", async () => {
    const Pod = [web(0, "a", { ...ON_A, ...TOLERANT }), web(1, "a", { ...ON_A, ...TOLERANT })];
    assert.deepEqual(await findings([tainted("a"), B], rollout(ON_A, Pod, { updatedReplicas: 1 })), []);

    const containers = [{ resources: { limits: { [TAINT.key]: "1" } } }];
    assert.deepEqual(await findings([tainted("a"), B], rollout({ ...ON_A, containers }, Pod)), []);

    const annotations = { "scheduler.alpha.kubernetes.io/defaultTolerations": JSON.stringify([X]) };
    const Namespace = [{ metadata: { name: "app", annotations } }];
    assert.deepEqual(await findings([tainted("a"), B], { ...rollout(ON_A, Pod), Namespace }), []);
  });

  describe("for a StatefulSet with OnDelete", () => {
    const onDelete = (running, template, updateStrategy = { type: "OnDelete" }) => ({
      ...rollout(template, [web(3, "a", { ...claiming("data-web-3"), ...running }, "StatefulSet")], {
        kind: "StatefulSet",
        updateStrategy,
        volumeClaimTemplates: [{ metadata: { name: "data" } }],
      }),
      PersistentVolume: [volume("app", "data-web-3", { nodeAffinity: { required: term("host", "In", "a") } })],
    });
    const STUCK = ["refusal workloadsUnschedulable: StatefulSet app/web, 1 pod on a"];

    it("know which volume ties the next pod", async () => {
      assert.deepEqual(await findings([tainted("a"), B], onDelete(TOLERANT, {})), STUCK);
    });

    it("accept a toleration in the template, unless a partition recreates the pod from the former one", async () => {
      assert.deepEqual(await findings([tainted("a"), B], onDelete({}, TOLERANT)), []);
      const partitioned = { type: "RollingUpdate", rollingUpdate: { partition: 4 } };
      assert.deepEqual(await findings([tainted("a"), B], onDelete({}, TOLERANT, partitioned)), STUCK);
    });
  });

  describe("for a CSI plugin", () => {
    const driver = "disks.example.com";
    const containers = [{ args: [`--kubelet-registration-path=/var/lib/kubelet/plugins/${driver}/csi.sock`] }];
    const storage = () => ({
      DaemonSet: [workload("csi/node", { containers })],
      PersistentVolume: [volume("app", "data", { csi: { driver } })],
    });

    it("refuse to take it from the only node that the next pod selects", async () => {
      const objects = rollout({ ...claiming("data"), ...ON_A, ...TOLERANT }, [web(0, "b", claiming("data"))]);
      assert.deepEqual(await findings([tainted("a"), B], { ...objects, ...storage() }), [
        "refusal volumesMountNowhere: Deployment app/web, 1 pod",
        "warning daemonSetExcluded: a",
      ]);
    });

    it("go by its DaemonSet's template, although its running pod tolerates the taint", async () => {
      const Pod = [
        web(0, "a", { ...claiming("data"), ...TOLERANT }),
        pod("csi/node", "a", TOLERANT, { kind: "DaemonSet" }),
      ];
      assert.deepEqual(await findings([tainted("a"), B], { Pod, ...storage() }), [
        "refusal volumesLosePlugin: Deployment app/web, 1 pod on a",
      ]);
    });
  });
});
