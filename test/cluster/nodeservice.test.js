import assert from "node:assert/strict";
import { dirname } from "node:path";
import { parse } from "yaml";
import { READ_ONLY, until, useCluster } from "../support/cluster.js";
import { hastenNamespaces } from "../support/nodeservice.js";
import { startProxy } from "../support/proxy.js";
import { fails, NO_PREVIEW, succeeds, writesNothing } from "../support/snapshot.js";
import { newStack } from "../support/stack.js";

const NAMESPACE = "/api/v1/namespaces/hpe-nodesvc";
const DAEMON_SET = "/apis/apps/v1/namespaces/hpe-nodesvc/daemonsets/nodeservice";
const SIXTEEN =
  `status createdpvs decommission validationversion fulldisklist hddlist maintenance modifypvs nodetopology
  nvmelist physicalnodeid rack sddlist validationerrors validationstatus validationtimestamp`.split(/\s+/);

const STORAGE = { selector: "role=storage", compute: false, rackFromLabel: "zone", taints: "xyz=true:NoSchedule" };
const NODES = [
  { name: "storage-1", labels: { role: "storage", zone: "a", "hpe.com/compute": "true" } },
  { name: "worker-1", labels: { "hpe.com/usenode": "false" }, annotations: { "hpe.com/nodetopology": "/old/place" } },
  { name: "worker-2", taints: [{ key: "theirs", effect: "NoExecute" }] },
  { name: "windows-1", labels: { "kubernetes.io/os": "windows" } },
];

async function metadataOf(cluster) {
  const nodes = await cluster.list("/api/v1/nodes");
  return Object.fromEntries(
    nodes.map(({ metadata: { name, labels, annotations } }) => [name, { labels, annotations }]),
  );
}

async function berthsObjects(cluster) {
  const kinds = "ns,ds,cm,sa,roles,rolebindings,clusterroles,clusterrolebindings,priorityclasses";
  const policies = "validatingadmissionpolicies,validatingadmissionpolicybindings";
  return cluster.kubectl("get", `${kinds},${policies}`, "-A", "-l", "app.kubernetes.io/managed-by=berth", "-o", "name");
}

describe("the nodeservice, through Pulumi", () => {
  describe("from the first preview to destroy", () => {
    let cluster, stack, original;
    const config = { nodeservice: { minDisks: 2 }, pools: { storage: STORAGE } };
    const quickly = { args: ["--skip-preview"] };

    before(async () => {
      cluster = await useCluster({ nodes: NODES });
      original = await metadataOf(cluster);
      stack = await newStack(cluster, config);
    });

    it("previews with read permissions alone, before the namespace exists", async () => {
      const KUBECONFIG = await cluster.kubeconfigFor({ rules: READ_ONLY });
      const output = await succeeds(stack.preview({ env: { KUBECONFIG } }));
      assert.match(output, /DaemonSet hpe-nodesvc\/nodeservice/);
      assert.match(output, /label hpe.com\/usenode: \(none\) → true \(nodeservice default\)/);
    });

    it("has labelled every Linux node when up ends, and warns of those that failed validation", async () => {
      const output = await succeeds(stack.up(quickly));
      assert.match(output, /failed validation \(has 1 data disk; minDisks is 2\): worker-2\./);

      const nodes = await metadataOf(cluster);
      for (const name of ["storage-1", "worker-1", "worker-2"]) {
        assert.deepEqual(
          SIXTEEN.filter((key) => !(`hpe.com/${key}` in nodes[name].annotations)),
          [],
          name,
        );
      }
      const { labels, annotations } = nodes["storage-1"];
      const values = (map, keys) => keys.split(" ").map((key) => map[`hpe.com/${key}`]);
      assert.deepEqual(values(labels, "compute dataplatform usenode exclusivecluster"), [
        "false",
        "true",
        "true",
        "none",
      ]);
      assert.deepEqual(values(annotations, "hddlist sddlist ssdlist nvmelist nodetopology status"), [
        ...["/dev/sdb,/dev/sdc", "/dev/sdd", "/dev/sdd", "/dev/nvme1n1", "/a/storage-1", "available"],
      ]);
      assert.equal(nodes["worker-1"].labels["hpe.com/usenode"], "false");
      assert.deepEqual(nodes["windows-1"], original["windows-1"]);
      assert.equal((await cluster.get(NAMESPACE)).metadata.labels["pod-security.kubernetes.io/enforce"], "privileged");
    });

    it("has brought a keeper along, which holds no node and gives one that joins no taint", async () => {
      assert.doesNotMatch(await berthsObjects(cluster), /-hold/);
      await cluster.addNode({ name: "joined", labels: { role: "storage" } });
      const { metadata, spec } = await until("its values", async () => {
        const node = await cluster.node("joined");
        return node.metadata.labels["hpe.com/compute"] && node;
      });
      assert.deepEqual(
        [metadata.labels["hpe.com/compute"], metadata.annotations["berth/ledger"], spec.taints],
        ["false", undefined, undefined],
      );
      await cluster.delete("/api/v1/nodes/joined");
      await cluster.settled();
    });

    it("sends no write on a second up, and keeps no path of this machine in state", async () => {
      let output;
      const writes = await cluster.writesDuring(async () => (output = await succeeds(stack.up(quickly))), {
        pods: true,
      });
      assert.deepEqual(writes, []);
      assert.match(output, /Nothing to change/);
      assert.match(output, /failed validation/);
      const { resources } = await stack.exportState();
      assert.ok(!JSON.stringify(resources).includes(cluster.plane.directory));
    });

    it("takes its objects over after the state is lost, and rolls out new settings past a node that is down", async () => {
      await stack.loseState();
      await cluster.setNodeReady("worker-1", false);
      const notReady = { status: { conditions: [{ type: "Ready", status: "False" }] } };
      for (const { metadata } of await cluster.list("/api/v1/pods?fieldSelector=spec.nodeName=worker-1")) {
        await cluster.patch(`/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}/status`, notReady);
      }
      await stack.configure({ ...config, nodeservice: { disks: { exclude: "/dev/sd[bc]" } } });

      const output = await succeeds(stack.up(quickly));
      assert.match(output, /disks.exclude: \[\] → \["\/dev\/sd\[bc\]"\]/);
      assert.match(output, /nodes that are not Ready.*: worker-1\./);
      const nodes = await metadataOf(cluster);
      assert.equal(nodes["storage-1"].annotations["hpe.com/hddlist"], "");
      assert.equal(nodes["worker-2"].annotations["hpe.com/status"], "available");
    });

    it("leaves every node as it was on destroy, the one that is down too, and no object behind", async () => {
      await succeeds(stack.destroy(quickly));
      assert.deepEqual(await metadataOf(cluster), original);
      assert.equal(await berthsObjects(cluster), "");
    });
  });

  it("is a leftover if neither state nor config knows it, and goes with consent [long]", async () => {
    const cluster = await useCluster({ nodes: NODES.slice(0, 2) });
    await hastenNamespaces(cluster);
    const original = await metadataOf(cluster);
    const stack = await newStack(cluster, { nodeservice: true });
    await succeeds(stack.up(NO_PREVIEW));
    await stack.loseState();
    await stack.configure({});
    await writesNothing(cluster, () =>
      fails(stack.up(NO_PREVIEW), /runs a nodeservice that belongs to berth\/test, but it is in neither/),
    );
    assert.doesNotMatch(
      await succeeds(stack.up({ ...NO_PREVIEW, env: { BERTH_ALLOW: "leftovers" } })),
      /does not need consent/,
    );
    assert.deepEqual([await metadataOf(cluster), await berthsObjects(cluster)], [original, ""]);
  });

  it("follows a changed pool, fixes its DaemonSet, and on nodeservice: false leaves the pools, their keeper and a namespace that was there", async () => {
    const cluster = await useCluster({ nodes: NODES.slice(0, 1) });
    const labels = { "pod-security.kubernetes.io/enforce": "baseline" };
    const namespace = await cluster.create("/api/v1/namespaces", { metadata: { name: "hpe-nodesvc", labels } });
    const edit = { spec: { updateStrategy: { rollingUpdate: { maxUnavailable: 1 } } } };
    const pool = { selector: "role=storage", compute: false, dataplatform: false };
    const stack = await newStack(cluster, { nodeservice: true, pools: { storage: pool } });
    await succeeds(stack.up({ args: ["--skip-preview"] }));

    await cluster.kubectl("--namespace=hpe-nodesvc", "patch", "daemonset/nodeservice", "--patch", JSON.stringify(edit));
    // Whoever can annotate the namespace can say that berth made it.
    await cluster.patch(NAMESPACE, { metadata: { annotations: { "berth/owner": "berth/test" } } });
    await cluster.addNode({ name: "storage-2", labels: { role: "storage" } });
    await until(
      "the new node's labels",
      async () => (await cluster.node("storage-2")).metadata.labels["hpe.com/usenode"],
    );
    const pods = (await cluster.list(`${NAMESPACE}/pods`)).map(({ metadata }) => metadata.uid);
    const storage = { selector: "role=storage", compute: false };
    await stack.configure({ nodeservice: true, pools: { storage } });
    await succeeds(stack.up({ args: ["--skip-preview"] }));
    for (const { labels } of Object.values(await metadataOf(cluster)))
      assert.equal(labels["hpe.com/dataplatform"], "true");
    assert.deepEqual(
      (await cluster.list(`${NAMESPACE}/pods`)).map(({ metadata }) => metadata.uid),
      pods,
    );

    assert.equal((await cluster.get(DAEMON_SET)).spec.updateStrategy.rollingUpdate.maxUnavailable, "10%");

    await stack.configure({ nodeservice: false, keeper: true, pools: { storage } });
    assert.match(await succeeds(stack.up(NO_PREVIEW)), /label hpe.com\/usenode: true → \(none\)/);
    for (const { labels, annotations } of Object.values(await metadataOf(cluster))) {
      assert.deepEqual(
        Object.entries(labels).filter(([key]) => key.startsWith("hpe.com/")),
        [["hpe.com/compute", "false"]],
      );
      assert.deepEqual(Object.keys(annotations), ["berth/ledger"]);
    }
    const { metadata } = await cluster.get(NAMESPACE);
    assert.deepEqual(
      [metadata.labels, metadata.annotations],
      [namespace.metadata.labels, { "berth/owner": "berth/test" }],
    );
    await assert.rejects(cluster.get(DAEMON_SET), { status: 404 });
    const [keeper] = await cluster.list("/apis/apps/v1/namespaces/berth-system/deployments");
    assert.equal(keeper.metadata.labels["berth/nodeservice"], undefined);
    assert.doesNotMatch(await berthsObjects(cluster), /-agents|nodeservice/);
  });

  it("keeps the namespace that it made, with whatever others have put there", async () => {
    const cluster = await useCluster({ nodes: NODES.slice(0, 1) });
    const stack = await newStack(cluster, { nodeservice: true });
    await succeeds(stack.up(NO_PREVIEW));
    const { uid } = (await cluster.node("storage-1")).metadata;
    const theirs = {
      "/apis/networking.k8s.io/v1/namespaces/hpe-nodesvc/networkpolicies": {
        metadata: { name: "deny-all" },
        spec: { podSelector: {} },
      },
      "/apis/rbac.authorization.k8s.io/v1/namespaces/hpe-nodesvc/rolebindings": {
        metadata: { name: "auditors" },
        roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "view" },
      },
      [`${NAMESPACE}/configmaps`]: {
        metadata: { name: "owned", ownerReferences: [{ apiVersion: "v1", kind: "Node", name: "storage-1", uid }] },
      },
    };
    for (const [path, object] of Object.entries(theirs)) await cluster.create(path, object);

    const output = await succeeds(stack.destroy(NO_PREVIEW));
    const [, named] =
      /not deleted, because it contains objects that berth did not create: (.*)\./.exec(output) ?? assert.fail(output);
    assert.deepEqual(named.split(", ").sort(), ["ConfigMap owned", "NetworkPolicy deny-all", "RoleBinding auditors"]);
    for (const [path, { metadata }] of Object.entries(theirs)) await cluster.get(`${path}/${metadata.name}`);
    assert.equal((await cluster.get(NAMESPACE)).metadata.deletionTimestamp, undefined);
    assert.equal(await berthsObjects(cluster), "");
  });

  it("leaves nothing behind when up and destroy are cut off, and spares a DaemonSet that has taken its name [long]", async () => {
    const cluster = await useCluster({ nodes: NODES.slice(0, 2) });
    await hastenNamespaces(cluster);
    const original = await metadataOf(cluster);
    const proxy = await startProxy(cluster);
    const stack = await newStack(cluster, { nodeservice: true }, { kubeconfig: proxy.kubeconfig });

    /** Kills the command at its first such write, once `meanwhile` is done. */
    async function killAt(command, place, meanwhile) {
      let killed;
      proxy.intercept = async (request) => {
        if (request.method === "GET" || !request.path.includes(place)) return undefined;
        await (killed ??= Promise.resolve(meanwhile?.(request)).then(command.kill));
        return "drop";
      };
      const { output } = await command;
      assert.ok(killed, output);
      await killed;
      proxy.intercept = () => undefined;
      await succeeds(stack.pulumi(["cancel", "--yes"]));
    }

    await killAt(stack.up(NO_PREVIEW), "/daemonsets", async ({ body }) => {
      await cluster.apply(DAEMON_SET, parse(body));
      await until("an agent", async () => (await cluster.node("worker-1")).metadata.labels["hpe.com/compute"]);
    });
    await killAt(stack.destroy(NO_PREVIEW), "/nodes/worker-1");
    await succeeds(stack.destroy(NO_PREVIEW));
    assert.deepEqual(await metadataOf(cluster), original);
    assert.equal(await berthsObjects(cluster), "");

    await succeeds(stack.up(NO_PREVIEW));
    const { spec } = await cluster.get(DAEMON_SET);
    await cluster.delete(DAEMON_SET);
    await cluster.create(dirname(DAEMON_SET), { metadata: { name: "nodeservice" }, spec });
    assert.match(await succeeds(stack.destroy(NO_PREVIEW)), /Another nodeservice has replaced this stack's/);
    assert.equal((await cluster.get(DAEMON_SET)).metadata.deletionTimestamp, undefined);
    assert.equal(await berthsObjects(cluster), "");
  });
});
