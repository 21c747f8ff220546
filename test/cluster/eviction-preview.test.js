import assert from "node:assert/strict";
import { THRESHOLD_FINDINGS } from "../../features/thresholds/index.ts";
import { serveKubelet } from "../../sandbox/stand-ins/machine-config-kubelets.ts";
import { berth } from "../support/berth.js";
import { DEFAULT_SIGNALS, evictionStack } from "../support/eviction.js";
import { newStack } from "../support/stack.js";
import { startTunnelledCluster } from "../support/tunnelled-cluster.js";

const MEMORY = { memoryAvailable: "750Mi" };
const pool = (nodes, eviction = MEMORY) => ({ infra: { nodes, eviction } });

describe("the plan for eviction thresholds (stand-in kubelets)", () => {
  let cluster;
  const settings = new Map();
  const plan = (pools, options) => evictionStack(cluster, options).plan(pools);

  /** Writes a plan's claims with no rollout, for which a stand-in kubelet has no host. */
  async function record({ overlays: [{ objects }] }) {
    for (const { metadata } of objects.filter(({ before, after }) => after !== before).map(({ after }) => after))
      await cluster.patch(`/api/v1/nodes/${metadata.name}`, { metadata: { annotations: metadata.annotations } });
  }

  before(async () => {
    cluster = await startTunnelledCluster({ controllers: false });
    await cluster.create("/api/v1/namespaces/default/serviceaccounts", { metadata: { name: "default" } });
    const onAks = { "kubernetes.azure.com/agentpool": "nodepool1" };
    for (const [name, labels, status] of [
      ["host-1"],
      ["host-2"],
      ["host-3", { tier: "old" }],
      ["host-4"],
      ["host-5"],
      ["host-6"],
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

  it("destroys a stack without thresholds with no permission but to list nodes", async () => {
    const kubeconfig = await cluster.kubeconfigFor({
      rules: [{ apiGroups: [""], resources: ["nodes"], verbs: ["list"] }],
    });
    const { findings, permissions, isDue } = await evictionStack(cluster, { kubeconfig }).destroy();
    assert.deepEqual([findings, permissions, isDue], [[], [], false]);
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
    assert.match(text, /Skipped reading the thresholds in effect.*no permission to get nodes\/proxy, on: host-1/);
    assert.match(
      (await plan(pool(["host-1"], { nodeFsAvailable: "1Gi" }), { kubeconfig })).refusal,
      /Set at least 12Gi/,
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
    const containers = [
      { name: "main", image: "database", resources: { requests: { memory: "62Gi", "ephemeral-storage": "100Gi" } } },
    ];
    await cluster.create("/api/v1/namespaces/default/pods", {
      metadata: { name: "large" },
      spec: { nodeName: "host-2", containers },
    });
    const pools = (memoryAvailable) => pool(["host-1", "host-2"], { memoryAvailable });
    assert.equal((await plan(pools("2Gi"))).refusal, "");
    assert.match(
      (await plan(pools("3Gi"))).refusal,
      /will terminate: default\/large on host-2\.\n.*add \{evictions: \[default\/large\]\}/,
    );
    assert.equal((await plan(pools("3Gi"), { allow: ["evictions"] })).refusal, "");
    for (const [grant, isEnough] of [
      ["default/large", true],
      ["host-2", true],
      ["host-1", false],
    ])
      assert.equal((await plan(pools("3Gi"), { allow: [`evictions:${grant}`] })).refusal === "", isEnough);
    const disk = async (nodeFsAvailable) => (await plan(pool(["host-2"], { nodeFsAvailable }))).refusal;
    assert.equal(await disk("11%"), "");
    assert.match(await disk("30%"), /more ephemeral-storage than will be allocatable.*host-2/);
  });

  it("needs consent, also for a destroy, where a restart would end a pod that no longer selects its node", async () => {
    const pods = "/api/v1/namespaces/kube-public/pods";
    await cluster.create("/api/v1/namespaces/kube-public/serviceaccounts", { metadata: { name: "default" } });
    const spec = { nodeName: "host-3", nodeSelector: { tier: "old" }, containers: [{ name: "main", image: "db" }] };
    const ownerReferences = [{ apiVersion: "apps/v1", kind: "DaemonSet", name: "logs", uid: "1", controller: true }];
    for (const metadata of [{ name: "db" }, { name: "logs", ownerReferences }])
      await cluster.create(pods, { metadata, spec });
    const stack = evictionStack(cluster, { owner: "berth/host-3" });
    const planned = await stack.plan(pool(["host-3"]));
    assert.equal(planned.refusal, "");

    await cluster.patch("/api/v1/nodes/host-3", { metadata: { labels: { tier: "new" } } });
    const ended = /no longer matches their node: kube-public\/db\.\n.*add \{evictions: \[kube-public\/db\]\}/;
    assert.match((await plan(pool(["host-3"]))).refusal, ended);

    await record(planned);
    const requests = await cluster.requestsDuring(() => assert.rejects(stack.destroy(), ended));
    assert.deepEqual(
      requests.filter(({ verb, resource }) => resource && verb !== "list"),
      [],
      "it writes nothing, and asks no kubelet",
    );
  });

  it("counts the pods that an overcommitted node would end, in the review of a pull request", async () => {
    const containers = [{ name: "main", image: "cache", resources: { requests: { memory: "2Gi" } } }];
    const large = [{ name: "main", image: "database", resources: { requests: { memory: "58Gi" } } }];
    for (const name of ["a-database", "cache-1", "cache-2"]) {
      const spec = { nodeName: "host-4", containers: name === "a-database" ? large : containers };
      await cluster.create("/api/v1/namespaces/default/pods", { metadata: { name }, spec });
    }
    const stack = await newStack(cluster, { pools: pool(["host-4"], { memoryAvailable: "5Gi" }) });
    const { stdout } = await berth(stack, ["review"]);
    assert.match(stdout, /will terminate.*default\/cache-1 on host-4.*default\/cache-2 on host-4/);
    const [titles, , figures] = stdout
      .split("\n")
      .filter((line) => line.startsWith("|"))
      .map((line) => line.split(/\s*\|\s*/));
    assert.equal(figures[titles.indexOf("Pods evicted")], "2");
  });

  it("passes thresholds to a renamed component by the ledger alone, unless the other claimant has just left", async () => {
    const [old, renamed, third] = ["old", "new", "third"].map((component) =>
      evictionStack(cluster, { owner: "berth/host-5", component, allow: ["leftovers"] }),
    );
    const pools = pool(["host-5"]);
    settings.set("host-5", { evictionHard: { ...DEFAULT_SIGNALS, "memory.available": "750Mi" } });
    await record(await old.plan(pools));

    const writes = await cluster.writesDuring(async () => {
      const { findings, permissions } = await renamed.up(pools);
      assert.deepEqual([findings, permissions.map(({ verb }) => verb)], [[], ["patch"]]);
      await old.destroy();
    });
    assert.deepEqual(
      writes.map(({ resource }) => resource),
      ["nodes", "nodes"],
    );

    await third.up(pools);
    const leaving = await renamed.planDestroy();
    await third.destroy();
    await assert.rejects(renamed.apply(leaving), /Another stack changed the same thresholds/);
    assert.equal((await cluster.node("host-5")).metadata.annotations["berth/eviction.memory.available"], "750Mi");
  });

  it("checks the threshold that a host had before like a new one, when it is due to come back", async () => {
    const stack = evictionStack(cluster, { owner: "berth/host-6" });
    const has = (value) => settings.set("host-6", { evictionHard: { ...DEFAULT_SIGNALS, "memory.available": value } });
    has("40Gi");
    const planned = await stack.plan(pool(["host-6"]));
    await stack.apply(planned, { work: { hosts: [] } });
    await record(planned);
    has("750Mi");

    for (const { text, refusal } of [await stack.plan({}), await stack.planDestroy()]) {
      assert.match(text, /memory\.available: 750Mi → 40Gi/);
      assert.match(
        refusal,
        /would restore memory\.available<40Gi, which evicts pods at once.*: host-6\.\n.*add \{evictions: \[host-6\]\}/,
      );
    }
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
      (await plan(pools)).findings.map(({ code }) => THRESHOLD_FINDINGS[code].topic),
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
