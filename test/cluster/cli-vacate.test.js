import assert from "node:assert/strict";
import { KubeApi } from "../../kube/api.ts";
import { evict } from "../../kube/eviction.ts";
import { berth, berthJson } from "../support/berth.js";
import { until, useCluster } from "../support/cluster.js";
import { isReady } from "../support/gaps.js";
import { writesNothing } from "../support/snapshot.js";
import { newStack } from "../support/stack.js";
import { nodePlugin, workload } from "../support/workloads.js";

const DRIVER = "disk.example.com";
const APPS = "/apis/apps/v1/namespaces/default";
const PODS = "/api/v1/namespaces/default/pods";
const BUDGETS = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";
const VOLUME = { volumes: [{ name: "data", csi: { driver: DRIVER } }] };

const budget = (name, apps, spec) => ({
  metadata: { name },
  spec: { selector: { matchExpressions: [{ key: "app", operator: "In", values: apps }] }, ...spec },
});

describe("berth status and vacate, on a cluster with no ODF whose pods were there before the taint", () => {
  let cluster, stack;
  const vacate = (args, options) => berth(stack, ["vacate", "--pool", "infra", ...args], options);
  const podsOf = (app) => cluster.list(`${PODS}?labelSelector=app=${app}`);
  const nodesOf = async (app) => (await podsOf(app)).map(({ spec }) => spec.nodeName).sort();

  before(async () => {
    cluster = await useCluster({ nodes: [{ name: "infra-1", labels: { tier: "infra" } }] });
    stack = await newStack(cluster, { pools: { infra: { nodes: "infra-1", taints: "infra:NoSchedule" } } });
    const deployments = {
      broken: { replicas: 2 },
      guarded: {},
      router: { nodeSelector: { tier: "infra" } },
      scratch: { volumes: [{ name: "cache", emptyDir: {} }] },
      web: { replicas: 2, ...VOLUME },
      welcome: { tolerations: [{ key: "infra", operator: "Exists" }] },
    };
    await Promise.all([
      ...Object.entries(deployments).map(([name, spec]) => cluster.create(`${APPS}/deployments`, workload(name, spec))),
      cluster.create(`${APPS}/statefulsets`, workload("db", { replicas: 2 })),
      cluster.create("/apis/storage.k8s.io/v1/csidrivers", { metadata: { name: DRIVER }, spec: {} }),
      cluster.create(`${APPS}/daemonsets`, nodePlugin("plugin", DRIVER)),
      cluster.create(BUDGETS, budget("one-at-a-time", ["web"], { maxUnavailable: 1 })),
      cluster.create(BUDGETS, budget("closed", ["guarded"], { maxUnavailable: 0 })),
    ]);
    await cluster.settled();
    await cluster.addNode({ name: "worker-1" });
    await cluster.patch("/api/v1/nodes/infra-1", { spec: { taints: [{ key: "infra", effect: "NoSchedule" }] } });
    await cluster.settled();
  });

  it("finds the driver's gap and the pods that do not belong, and says nothing of ODF", async () => {
    const { exitCode, stdout } = await berth(stack, ["status", "--context", cluster.context]);
    assert.equal(exitCode, 2);
    assert.match(stdout, /^infra-1 +blocked +10 pods /m);
    assert.match(
      stdout,
      /No disk.example.com volume can be mounted, because of the taint infra:NoSchedule, on: infra-1/,
    );
    assert.match(stdout, /could not be scheduled today, .*Deployment default\/web\W+2 pods/);
    assert.doesNotMatch(stdout, /odf|welcome/i);
  });

  it("names what it may not read as skipped", async () => {
    const resources = [
      "nodes",
      "namespaces",
      "daemonsets",
      "csidrivers",
      "csinodes",
      "subscriptions",
      "storageclusters",
    ];
    const kubeconfig = await cluster.kubeconfigFor({
      rules: [{ apiGroups: ["*"], resources, verbs: ["get", "list"] }],
    });
    const { json } = await berthJson(stack, ["status", "--kubeconfig", kubeconfig]);
    assert.deepEqual(
      [json.pending, json.nodes[1].misplaced, json.nodes[1].storage[0].state],
      [undefined, undefined, "unknown"],
    );
    assert.match(json.findings.find(({ code }) => code === "skippedCheck").message, /cannot list resource "pods"/);
  });

  it("shows what would go and what would stay, and evicts nothing without a yes", async () => {
    const { exitCode, stdout, stderr } = await writesNothing(cluster, () => vacate([]));
    assert.equal(exitCode, 1);
    assert.match(stderr, /Evict 6 pods.*\n.*Nothing was evicted/);
    const [staying, going] = stdout.split("To evict:");
    assert.deepEqual(going.match(/(?<=default\/)\w+/g), ["broken", "db", "web"]);
    for (const reason of [
      /closed allows no.*\n.*guarded/,
      /could not be scheduled on any node.*\n.*router/,
      /emptyDir.*\n.*scratch/,
      /belong to a DaemonSet.*\n.*plugin/,
    ])
      assert.match(staying, reason);
  });

  it("does not evict a pod that has taken another's name, nor wait out a budget's no", async () => {
    const api = new KubeApi({ kubeconfig: cluster.kubeconfig });
    const [[db], [guarded]] = await Promise.all([podsOf("db"), podsOf("guarded")]);
    assert.match((await evict(api, { metadata: { ...db.metadata, uid: "former" } })).reason, /UID/);
    assert.match((await evict(api, guarded)).reason, /disruption budget/);
    assert.deepEqual(
      [await podsOf("db"), await podsOf("guarded")].map(([pod]) => pod.metadata.uid),
      [db.metadata.uid, guarded.metadata.uid],
    );
  });

  it("stops at Ctrl-C, and says how far it got", async () => {
    cluster.holdPods(({ metadata }) => metadata.labels.app === "broken", "ImagePullBackOff");
    const running = vacate(["--yes"]);
    await until("the first eviction", async () => (await nodesOf("broken")).includes("worker-1"));
    running.child.kill("SIGINT");
    const { exitCode, stdout } = await running;
    assert.equal(exitCode, 1);
    assert.match(stdout, /Evicted 1 of 10 pods/);
    assert.deepEqual(await nodesOf("db"), ["infra-1", "infra-1"]);
  });

  it("moves each pod only when the last is replaced, and takes no more from a workload that is not Ready", async () => {
    const [pods, fewest] = [new Map(), { db: 2, web: 2 }];
    await cluster.watch(PODS, (pod, deleted) => {
      const wasReady = pods.get(pod.metadata.uid);
      const app = pod.metadata.labels.app;
      pods.set(pod.metadata.uid, !deleted && !pod.metadata.deletionTimestamp && isReady(pod) && app);
      if (wasReady in fewest)
        fewest[app] = Math.min(fewest[app], [...pods.values()].filter((each) => each === app).length);
    });
    const { exitCode, stdout } = await vacate(["--timeout", "2s"], { input: "y\n" });
    assert.equal(exitCode, 2, stdout);
    assert.match(
      stdout,
      /still waiting for broken-\S+ \(ImagePullBackOff\):\n +Deployment default\/broken[^]*Evicted 4 of 9/,
    );
    assert.deepEqual(fewest, { db: 1, web: 1 });
    assert.deepEqual(await Promise.all(["db", "web", "broken", "router", "welcome"].map(nodesOf)), [
      ["worker-1", "worker-1"],
      ["worker-1", "worker-1"],
      ["infra-1", "worker-1"],
      ["infra-1"],
      ["infra-1"],
    ]);
  });

  it("exits with 0 once the last pod that does not belong has moved", async () => {
    await cluster.kubectl(
      "delete",
      "deployment/broken",
      "deployment/router",
      "deployment/scratch",
      "daemonset/plugin",
      "pdb/closed",
    );
    await until(
      "only two pods to be left",
      async () => (await cluster.list(`${PODS}?fieldSelector=spec.nodeName=infra-1`)).length === 2,
    );
    const { exitCode, stdout } = await vacate(["--yes"]);
    assert.equal(exitCode, 0, stdout);
    assert.deepEqual(await nodesOf("guarded"), ["worker-1"]);
  });
});
