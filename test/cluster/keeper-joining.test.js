import assert from "node:assert/strict";
import pMap from "p-map";
import { NAMESPACE } from "../../features/keeper/contract/names.ts";
import { NOT_READY } from "../../sandbox/cluster/nodes.ts";
import { joining, until, useCluster } from "../support/cluster.js";
import { stackWithKeeper } from "../support/keeper.js";

const PODS = "/api/v1/namespaces/default/pods";
const NAMES = Array.from({ length: 200 }, (_, index) => `new-${index}`);
const SETTINGS = { keeper: true, pools: { gpu: { selector: "gpu", mayBeEmpty: true, taints: "gpu:NoSchedule" } } };

describe("200 nodes that join Ready, each with a pod waiting for it", () => {
  let cluster, stack;
  /** By the name of a node of the pool: the keys of its taints. */
  const taints = new Map();
  const everBare = new Set();
  const amountWith = (key) => [...taints.values()].filter((keys) => keys.includes(key)).length;

  const join = (names) => cluster.addNodes(names.map((name) => joining({ name, labels: { gpu: "" } })));
  const scheduled = async () =>
    (await cluster.list(`${PODS}?fieldSelector=spec.nodeName!=`)).map(({ spec }) => spec.nodeName);
  const addPodFor = (name) =>
    cluster.create(PODS, {
      metadata: { name },
      spec: {
        nodeSelector: { "kubernetes.io/hostname": name },
        containers: [{ name: "main", image: "stand-in.invalid/app" }],
      },
    });

  async function runKeeper(replicas) {
    await cluster.patch(`/apis/apps/v1/namespaces/${NAMESPACE}/deployments/${stack.keeper}`, { spec: { replicas } });
    const pods = () => cluster.list(`/api/v1/namespaces/${NAMESPACE}/pods`);
    await until(`${replicas} replicas`, async () => (await pods()).length === replicas);
  }

  /** A node of no pool joins last. Once it has its pod, the controller and the scheduler have been past the others. */
  async function assertNoStrays() {
    await cluster.addNode(joining({ name: "ordinary" }));
    await addPodFor("ordinary");
    await until("the ordinary node's pod", async () => (await scheduled()).includes("ordinary"));
    assert.deepEqual([await scheduled(), [...everBare]], [["ordinary"], []]);
    await cluster.delete(`${PODS}/ordinary`, { gracePeriodSeconds: 0 });
    await cluster.delete("/api/v1/nodes/ordinary");
  }

  async function assertAllOpenWithNoStrays() {
    await until("all nodes to open", () => taints.size === NAMES.length && amountWith(NOT_READY.key) === 0);
    assert.equal(amountWith("gpu"), NAMES.length);
    await assertNoStrays();
  }

  before(async () => {
    cluster = await useCluster({ nodes: [{ name: "old-1" }, { name: "old-2" }], nodeLifecycle: true });
    stack = stackWithKeeper(cluster);
    await Promise.all([stack.up(SETTINGS), pMap(NAMES, addPodFor, { concurrency: 16 })]);
    await cluster.watch("/api/v1/nodes?labelSelector=gpu", ({ metadata: { name }, spec }, deleted) => {
      if (!spec.taints) everBare.add(name);
      if (deleted) taints.delete(name);
      else taints.set(name, spec.taints?.map(({ key }) => key) ?? []);
    });
  });

  beforeEach(async () => {
    await cluster.delete("/api/v1/nodes?labelSelector=gpu");
    await until("the nodes to be gone", () => taints.size === 0);
  });

  it("get no stray pod while the keeper is up", async () => {
    await join(NAMES);
    await assertAllOpenWithNoStrays();
  });

  it("get none if it is killed midway", async () => {
    await join(NAMES.slice(0, 100));
    await Promise.all([
      cluster.delete(`/api/v1/namespaces/${NAMESPACE}/pods`, { gracePeriodSeconds: 0 }),
      join(NAMES.slice(100)),
    ]);
    await assertAllOpenWithNoStrays();
  });

  it("stay closed while it is down, open when it is back, and take their pod only once the taint is off", async () => {
    await runKeeper(0);
    await join(NAMES);
    await assertNoStrays();
    assert.deepEqual([amountWith(NOT_READY.key), amountWith("gpu")], [NAMES.length, 0]);

    await runKeeper(2);
    await assertAllOpenWithNoStrays();
    await stack.assertSettled(SETTINGS);

    await cluster.patch(`/api/v1/nodes/${NAMES[0]}`, { spec: { taints: null } });
    await until("the pod that was waiting", async () => (await scheduled()).includes(NAMES[0]));
  });
});
