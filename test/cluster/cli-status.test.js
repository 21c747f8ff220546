import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { berth, berthJson } from "../support/berth.js";
import { DEFAULT_NODES, useCluster } from "../support/cluster.js";
import { startProxy } from "../support/proxy.js";
import { succeeds, writesNothing } from "../support/snapshot.js";
import { newStack } from "../support/stack.js";

const RBD = "openshift-storage.rbd.csi.ceph.com";
const OCS = { key: "node.ocs.openshift.io/storage", value: "true", effect: "NoSchedule" };
const INFRA = { key: "node-role.kubernetes.io/infra", effect: "NoSchedule" };

async function useVolume(cluster, nodeName) {
  const claim = { namespace: "default", name: "data" };
  await cluster.create("/api/v1/persistentvolumes", {
    metadata: { name: "data" },
    spec: {
      capacity: { storage: "1Gi" },
      accessModes: ["ReadWriteOnce"],
      claimRef: claim,
      csi: { driver: RBD, volumeHandle: "data" },
    },
  });
  await cluster.create("/api/v1/namespaces/default/pods", {
    metadata: { name: "database" },
    spec: {
      nodeName,
      containers: [{ name: "main", image: "none" }],
      volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }],
    },
  });
}

describe("berth status and init, on a cluster that was set up by hand", () => {
  let cluster, stack, audit;

  before(async () => {
    const byHand = { storage: { taints: [OCS], annotations: { "hpe.com/rack": "r1" } }, infra: { taints: [INFRA] } };
    cluster = await useCluster({
      nodes: DEFAULT_NODES.map((node) => ({ ...node, ...byHand[node.name.split("-")[0]] })),
      odf: { topology: true },
    });
    for (const driver of await cluster.list("/apis/csi.ceph.io/v1/drivers")) {
      const path = `/apis/csi.ceph.io/v1/namespaces/openshift-storage/drivers/${driver.metadata.name}`;
      await cluster.patch(path, { spec: { nodePlugin: { tolerations: [OCS, { ...INFRA, operator: "Exists" }] } } });
    }
    await cluster.settled();
    // The plugins that run there stay, and so does what they registered.
    await cluster.create("/apis/storage.k8s.io/v1/csinodes", {
      metadata: { name: "worker-1" },
      spec: { drivers: [{ name: RBD, nodeID: "worker-1" }] },
    });
    await cluster.kubectl("taint", "node", "worker-1", "late=yes:NoSchedule");
    stack = await newStack(cluster);
    audit = ["status", "--context", cluster.context];
  });

  it("audits it with a context alone, and finds the gap behind an old plugin pod and a CSINode", async () => {
    const pods = await cluster.list("/api/v1/pods?fieldSelector=spec.nodeName=worker-1");
    assert.ok(pods.some(({ metadata }) => metadata.name.startsWith(`${RBD}-nodeplugin`)));

    const { exitCode, json, stderr } = await writesNothing(cluster, () => berthJson(stack, audit));
    assert.equal(exitCode, 0, "nothing needs the missing plugins yet");
    assert.match(stderr, /^Reading the cluster/);
    const states = Object.fromEntries(
      json.nodes.map(({ name, storage }) => [name, storage.map(({ state }) => state).join()]),
    );
    assert.deepEqual(
      [states["infra-1"], states["worker-1"], states["gpu-1"]],
      ["ready,ready", "blocked,blocked", "blocked,blocked"],
    );
    assert.ok(
      json.findings.some(({ message }) =>
        message.includes(`${RBD}, spec.nodePlugin switches off ODF's default topology`),
      ),
    );
  });

  it("exits with 2 once a pod there uses a volume, and names the pod, the taint and the object", async () => {
    await useVolume(cluster, "worker-1");
    const { exitCode, stdout } = await berth(stack, audit);
    assert.equal(exitCode, 2);
    assert.match(
      stdout,
      /problem: No cephfs or rbd volume can be mounted, because of the taint late=yes:NoSchedule, on: worker-1\./,
    );
    assert.ok(stdout.includes(`Driver ${RBD} (spec.nodePlugin.tolerations)`));
    assert.match(stdout, /problem: These pods use rbd volumes .*: default\/database on worker-1\./);
    await cluster.delete("/api/v1/namespaces/default/pods/database", { gracePeriodSeconds: 0 });
  });

  it("exits with 2 for a node of a mount pool, and not for one of a pool that needs no ODF", async () => {
    await stack.configure({ pools: { gpu: { nodes: "gpu-1" }, late: { nodes: "worker-1", odf: "none" } } });
    const { exitCode, json } = await berthJson(stack, ["status"]);
    assert.equal(exitCode, 2);
    assert.deepEqual(
      json.nodes.filter(({ isStranded }) => isStranded).map(({ name, pools }) => [name, pools]),
      [["gpu-1", ["gpu"]]],
    );
  });

  it("shows the thresholds that a mock of each kubelet gives, and says which did not answer", async () => {
    const proxy = await startProxy(cluster, ({ path }) => {
      if (!path.endsWith("/proxy/configz")) return undefined;
      const body = { kubeletconfig: { evictionHard: { "memory.available": "750Mi" } } };
      return path.includes("/gpu-1/") ? { status: 405 } : { status: 200, body };
    });
    const { stdout } = await berth(stack, ["status", "--kubeconfig", proxy.kubeconfig, "--kubelets"]);
    assert.match(stdout, /^infra-1 .* memory.available<750Mi$/m);
    assert.match(stdout, /could not be read \(.*enableDebuggingHandlers.*\) on: gpu-1\./);
  });

  it("writes a stack file whose first preview changes no label, taint or ODF object, and warns of nothing", async () => {
    await stack.configure({});
    const output = await succeeds(writesNothing(cluster, () => berth(stack, ["init", "--stack", "test"])));
    assert.doesNotMatch(output, /pulumi stack init/);
    const file = await readFile(join(stack.directory, "Pulumi.test.yaml"), "utf8");
    assert.match(file, /^encryptedkey: /m);
    assert.match(
      file,
      /rack: r1\n +taints: \[node.ocs.openshift.io\/storage=true:NoSchedule\]\n +# odf: host would add/,
    );
    // The API server's own record shows that kubectl set this taint, and says nothing of the one on gpu-1.
    assert.match(file, /nodes: \[worker-1\]\n +taints: \[late=yes:NoSchedule\]/);
    assert.match(file, /except: \[worker-1\]/);
    assert.match(file, /tolerate: \[nvidia.com\/gpu=present:NoSchedule\]/);
    assert.match(file, /^ +# +No cephfs or rbd volume can be mounted, because of the taint late=yes/m);

    const { exitCode, json } = await berthJson(stack, ["review"]);
    const [{ changes, findings }] = json.stacks;
    assert.deepEqual([exitCode, findings], [0, []]);
    assert.deepEqual(
      changes.groups.map(({ kind, changes }) => [kind, changes.map(({ subject }) => subject)]),
      [["Node", ["annotation berth/ledger"]]],
    );
  });

  it("exits with 2 when Ceph's daemons have no node, and names the taint and the list that lacks it", async () => {
    await cluster.kubectl("taint", "node", "-l", "cluster.ocs.openshift.io/openshift-storage", "xyz=true:NoSchedule");
    await cluster.kubectl("delete", "pod", "-n", "openshift-storage", "-l", "app in (rook-ceph-mon,rook-ceph-osd)");
    await cluster.settled();
    const { exitCode, json } = await berthJson(stack, audit);
    assert.equal(exitCode, 2);
    assert.ok(!json.nodes.some(({ isStranded }) => isStranded));
    assert.deepEqual(
      json.pending.map(({ name, isStorageDaemon }) => isStorageDaemon && name.replace(/-\w+$/, "")).sort(),
      ["mon", "mon", "mon", "osd", "osd", "osd"].map((daemon) => `rook-ceph-${daemon}`),
    );
    for (const { message, cure } of json.findings.filter(({ level }) => level === "refusal")) {
      assert.match(
        message,
        /^These storage daemons are Pending, because on the closest matching node they would not tolerate xyz=true:NoSchedule/,
      );
      assert.match(cure, /StorageCluster ocs-storagecluster \(spec.placement.all.tolerations\)/);
    }
  });
});
