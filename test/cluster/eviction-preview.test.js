import assert from "node:assert/strict";
import { eviction } from "../../features/thresholds/lifecycle.ts";
import { serveKubelet } from "../../sandbox/stand-ins/machine-config-kubelets.ts";
import { DEFAULT_SIGNALS, evictionStack } from "../support/eviction.js";
import { newStack } from "../support/stack.js";
import { startTunnelledCluster } from "../support/tunnelled-cluster.js";

const MEMORY = { memoryAvailable: "750Mi" };
const pool = (nodes, eviction = MEMORY) => ({ infra: { nodes, eviction } });

describe("the plan for eviction thresholds (stand-in kubelets)", () => {
  let cluster;
  const settings = new Map();
  const plan = (pools, options) => evictionStack(cluster, options).plan(pools);

  before(async () => {
    cluster = await startTunnelledCluster({ controllers: false });
    const onAks = { "kubernetes.azure.com/agentpool": "nodepool1" };
    for (const [name, labels, status] of [
      ["host-1"],
      ["host-2"],
      ["host-3", { tier: "old" }],
      ["down-1", {}, { conditions: [{ type: "Ready", status: "Unknown" }] }],
      ["k3s-1", {}, { nodeInfo: { kubeletVersion: "v1.33.1+k3s1" } }],
      ["aks-1", onAks],
      ["aks-2", onAks],
    ]) {
      const reachable = await serveKubelet(cluster.plane, cluster.tunnel, () => settings.get(name), cluster.ended);
      await cluster.addNode({ name, labels, status: { ...reachable, ...status } });
    }
  });
  after(() => cluster?.stop());

  it("asks no kubelet anything where no pool has thresholds", async () => {
    const stack = evictionStack(cluster);
    const requests = await cluster.requestsDuring(() => stack.up({ infra: { nodes: ["host-1"] } }));
    assert.deepEqual(
      requests.map(({ resource }) => resource),
      ["nodes", "machineconfigpools"],
    );
  });

  it("groups nodes that change alike, and writes nothing", async () => {
    let text;
    assert.deepEqual(await cluster.writesDuring(async () => ({ text } = await plan(pool(["host-1", "host-2"])))), []);
    assert.match(
      text,
      /^2 Nodes: host-1, host-2\n {2}evictionHard memory\.available: 100Mi → 750Mi\n {2}allocatable memory: /,
    );
  });

  it("says so and goes on where the identity may not read the values in effect", async () => {
    const kubeconfig = await cluster.kubeconfigFor({
      rules: [{ apiGroups: [""], resources: ["nodes", "pods"], verbs: ["get", "list"] }],
    });
    const { text, refusal } = await plan(pool(["host-1"]), { kubeconfig });
    assert.equal(refusal, "");
    assert.match(text, /memory\.available: \(not read\) → 750Mi/);
    assert.match(text, /Skipped reading the thresholds in effect.*may not get nodes\/proxy, on: host-1/);
    assert.match(
      (await plan(pool(["host-1"], { nodeFsAvailable: "1Gi" }), { kubeconfig })).refusal,
      /smallest size that passes is 12Gi/,
    );
  });

  it("refuses a threshold that a node is already past, by its kubelet's figures", async () => {
    assert.match(
      (await plan(pool(["host-1"], { nodeFsAvailable: "51%" }))).refusal,
      /would evict pods at once.*host-1/,
    );
    assert.equal((await plan(pool(["host-1"], { nodeFsAvailable: "50%" }))).refusal, "");
  });

  it("needs consent where the pods' requests would no longer fit", async () => {
    await cluster.create("/api/v1/namespaces/default/serviceaccounts", { metadata: { name: "default" } });
    const containers = [
      { name: "main", image: "database", resources: { requests: { memory: "62Gi", "ephemeral-storage": "100Gi" } } },
    ];
    await cluster.create("/api/v1/namespaces/default/pods", {
      metadata: { name: "large" },
      spec: { nodeName: "host-2", containers },
    });
    const pools = (memoryAvailable) => pool(["host-1", "host-2"], { memoryAvailable });
    assert.equal((await plan(pools("2Gi"))).refusal, "");
    assert.match((await plan(pools("3Gi"))).refusal, /will end some of them, on: host-2\.\n.*add evictions/);
    assert.equal((await plan(pools("3Gi"), { allow: ["evictions"] })).refusal, "");
    const disk = async (nodeFsAvailable) => (await plan(pool(["host-2"], { nodeFsAvailable }))).refusal;
    assert.equal(await disk("11%"), "");
    assert.match(await disk("30%"), /more ephemeral-storage than will be allocatable.*host-2/);
  });

  it("needs consent, also for a destroy, where a restart would end a pod that no longer selects its node", async () => {
    const pods = "/api/v1/namespaces/kube-public/pods";
    await cluster.create("/api/v1/namespaces/kube-public/serviceaccounts", { metadata: { name: "default" } });
    const spec = { nodeName: "host-3", nodeSelector: { tier: "old" }, containers: [{ name: "main", image: "db" }] };
    const ownerReferences = [{ apiVersion: "apps/v1", kind: "DaemonSet", name: "logs", uid: "1" }];
    for (const metadata of [{ name: "db" }, { name: "logs", ownerReferences }])
      await cluster.create(pods, { metadata, spec });
    const { refusal, work, objects } = await plan(pool(["host-3"]), { owner: "berth/host-3" });
    assert.equal(refusal, "");

    await cluster.patch("/api/v1/nodes/host-3", { metadata: { labels: { tier: "new" } } });
    const ended = /no longer select its node's labels: kube-public\/db\.\n.*add evictions/;
    assert.match((await plan(pool(["host-3"]))).refusal, ended);

    await cluster.patch("/api/v1/nodes/host-3", { metadata: { annotations: objects[0].after.metadata.annotations } });
    const destroy = () =>
      assert.rejects(eviction.remove(work, evictionStack(cluster, { owner: "berth/host-3" }).run), ended);
    assert.deepEqual(await cluster.writesDuring(destroy), []);
  });

  it("refuses a platform that has its own way", async () => {
    assert.match((await plan(pool(["host-1", "k3s-1"]))).refusal, /on k3s nodes: k3s-1\.\n.*kubelet\.conf\.d/);
  });

  it("does not count a node that is down as done", async () => {
    const stack = evictionStack(cluster);
    const writes = await cluster.writesDuring(() =>
      assert.rejects(stack.up(pool(["down-1"])), /not Ready were not changed: down-1/),
    );
    assert.deepEqual(writes, []);
  });

  it("gives AKS's setting as a stack output, not applied until every node has it", async () => {
    const pools = pool(["aks-1", "aks-2"]);
    const stack = await newStack(cluster, { pools });
    const take = (node) => settings.set(node, { evictionHard: { ...DEFAULT_SIGNALS, "memory.available": "750Mi" } });
    take("aks-1");

    let up;
    assert.deepEqual(await cluster.writesDuring(async () => (up = await stack.up({ args: ["--skip-preview"] }))), []);
    assert.ok(up.ok, up.output);
    assert.match(
      up.output,
      /memory\.available<100Mi.* in effect now\. memory\.available<750Mi is not applied on: aks-2\./,
    );
    const { command, ...setting } = JSON.parse((await stack.pulumi(["stack", "output", "--json"])).stdout).berth.aks
      .infra;
    const kubeletConfig = { hardEvictionThreshold: MEMORY };
    assert.deepEqual(setting, {
      kubeletConfig,
      apiVersion: "2026-03-02-preview",
      agentPools: ["nodepool1"],
      status: "not applied",
    });
    assert.deepEqual(
      JSON.parse(/^echo '(.*)' > (\S+) && az aks nodepool add .* --kubelet-config \2$/.exec(command)[1]),
      kubeletConfig,
    );
    assert.deepEqual(
      (await plan(pools)).findings.map(({ topic }) => topic),
      ["drift"],
    );

    take("aks-2");
    const { aks, findings } = await plan(pools);
    assert.deepEqual([aks.infra.status, findings], ["applied", []]);
  });

  it("never calls AKS's setting applied without having seen it", async () => {
    const kubeconfig = await cluster.kubeconfigFor({
      rules: [{ apiGroups: [""], resources: ["nodes"], verbs: ["list"] }],
    });
    assert.equal((await plan(pool(["aks-1"]), { kubeconfig })).aks.infra.status, "unknown");
    assert.equal((await plan(pool([]))).aks.infra.status, "unknown");
  });
});
