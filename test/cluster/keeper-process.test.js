import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { tableData } from "../../features/keeper/contract/table.ts";
import { planPools } from "../../features/pools/index.ts";
import { manyNodes, until, useCluster } from "../support/cluster.js";
import { installKeeper } from "../support/keeper-process.js";
import { poolsOf, tableOf } from "../support/keeper-table.js";
import { startProxy } from "../support/proxy.js";
import { stackContext } from "../support/reports.js";

const gpu = (taints) => ({ gpu: { selector: "gpu", labels: { tier: "gpu" }, rackFromLabel: "gpu", taints } });
const POOLS = gpu("gpu=yes:NoSchedule");

describe("the keeper's process", () => {
  let cluster, keeper, replicas;
  const join = (name) => cluster.addNode({ name, labels: { gpu: "a" } });
  const taintKeys = async (name) => ((await cluster.node(name)).spec.taints ?? []).map(({ key }) => key);
  const tainted = (name, key = "gpu") =>
    until(`${name}'s taint`, async () => (await taintKeys(name)).includes(key), 20);
  const logged = (replica, pattern) => until(`${pattern} in the log`, () => pattern.test(replica.log), 20);
  const eventsOn = (name) => cluster.list(`/api/v1/events?fieldSelector=involvedObject.name=${name}`);
  const eventOn = (name, reason) =>
    until(reason, async () => (await eventsOn(name)).find((event) => event.reason === reason), 20);

  before(async () => {
    cluster = await useCluster({ nodes: [{ name: "plain" }] });
    keeper = await installKeeper(cluster, tableOf(POOLS));
    replicas = await Promise.all(["one", "two"].map((pod) => keeper.startReplica(pod)));
  });
  after(() => keeper.stop());

  it("gives a node that joins what an up would, in one write and with one Event", async () => {
    const writes = await cluster.writesDuring(() => join("first").then(() => eventOn("first", "PoolApplied")), {
      pods: true,
    });
    assert.equal(writes.filter(({ resource, status }) => resource === "nodes" && status === 200).length, 1);
    // A policy of the test before may still be in force for a second, and cause a warning.
    assert.equal((await eventsOn("first")).filter(({ type }) => type === "Normal").length, 1);

    const nodes = await cluster.list("/api/v1/nodes");
    const plan = planPools({ stack: stackContext(), pools: poolsOf(POOLS), runsNodeservice: false }, nodes);
    assert.deepEqual(plan.work.writes, []);
    assert.deepEqual(await taintKeys("first"), ["gpu"]);
  });

  it("leaves a taint off that an administrator has removed, and writes no node while it goes over all", async () => {
    const writes = await cluster.writesDuring(
      async () => {
        await cluster.patch("/api/v1/nodes/first", { spec: { taints: null } });
        await keeper.publish(tableOf(POOLS, { reboots: ["none"] }));
      },
      { pods: true },
    );
    assert.deepEqual([...new Set(writes.map(({ resource }) => resource))], ["configmaps"]);
    assert.deepEqual(await taintKeys("first"), []);
  });

  it("signs again when the receipts are lost, and clears away those of older tables", async () => {
    await cluster.patch(keeper.receiptsPath, { data: { one: null, two: null, ended: "1" } });
    await keeper.takenUp();
    assert.deepEqual(Object.keys((await cluster.get(keeper.receiptsPath)).data), ["one", "two"]);
  });

  it("evicts no pod, says so once, and sets the taint when the pod is gone", async () => {
    const pods = "/api/v1/namespaces/default/pods";
    const spec = { nodeName: "first", containers: [{ name: "main", image: "stand-in.invalid/app" }] };
    await cluster.create(pods, { metadata: { name: "cart" }, spec });
    await keeper.publish(tableOf(gpu(["gpu=yes:NoSchedule", "only:NoExecute"])));
    assert.match((await eventOn("first", "WouldEvict")).message, /default\/cart/);
    assert.deepEqual(await taintKeys("first"), []);

    await cluster.delete(`${pods}/cart`);
    await tainted("first", "only");
    assert.equal((await eventsOn("first")).filter(({ reason }) => reason === "WouldEvict").length, 1);
    await keeper.publish(tableOf(POOLS));
  });

  it("is not ready with a damaged table, writes nothing by the one before, and goes on with the next", async () => {
    await cluster.patch(keeper.tablePath, { data: { "table.json": "{" } });
    await join("second");
    for (const replica of replicas) await until("a replica that is not ready", async () => !(await replica.isReady()));
    await logged(replicas[0], /has no keeper settings/);
    assert.deepEqual(await taintKeys("second"), []);

    await keeper.publish(tableOf(POOLS));
    assert.deepEqual(await taintKeys("second"), ["gpu"]);
  });

  it("rides out a restart of the API server, an expired watch and a rotated token", async () => {
    await replicas[1].kill();
    const [replica] = replicas;
    await cluster.addNodes(manyNodes(100).map((node) => ({ ...node, realistic: false })));
    await keeper.rotateToken();
    await cluster.stopApiServer();
    await until("the replica to notice", async () => !(await replica.isReady()));
    // So that the node joins while nothing watches, and only the second page of a list shows it.
    process.kill(replica.pid, "SIGSTOP");
    await cluster.startApiServer();
    await join("unseen");
    process.kill(replica.pid, "SIGCONT");

    await tainted("unseen");
    await logged(replica, /watch nodes: too old resource version/);
    await join("watched");
    await tainted("watched");
    await until("the replica to be ready", replica.isReady);
    await replica.kill();
  });

  describe("behind a proxy", () => {
    let proxy;
    before(async () => {
      const isTableWatch = ({ path }) => /configmaps\?watch=true.*berth-keeper-\w+&/.test(path);
      proxy = await startProxy(cluster, (request) =>
        isTableWatch(request) ? sleep(1e6, 0, { ref: false }) : undefined,
      );
      await keeper.startReplica("three", proxy.server);
    });

    it("goes by the newest table although its watch has not brought it", async () => {
      await cluster.patch(keeper.tablePath, { data: tableData(tableOf(gpu("renamed:NoSchedule"))) });
      await join("late");
      await tainted("late", "renamed");
      assert.deepEqual(await taintKeys("late"), ["renamed"]);
    });

    it("says why a write was refused, and tries it again", async () => {
      const isWrite = ({ method, path }) => method === "PATCH" && path.includes("/nodes/refused");
      proxy.intercept = (request) => (isWrite(request) ? { status: 403 } : undefined);
      await join("refused");
      assert.match((await eventOn("refused", "UpdateRefused")).message, /the proxy says no/);
      proxy.intercept = () => undefined;
      await tainted("refused", "renamed");
    });
  });
});
