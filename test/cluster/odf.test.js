import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { placementInEffect } from "../../sandbox/stand-ins/odf/model.ts";
import { berth } from "../support/berth.js";
import { DEFAULT_NODES, hasRealCrds, useCluster } from "../support/cluster.js";
import { hasToleration, isPlugin, isReady, watchForGaps } from "../support/gaps.js";
import { assertOnlyAdded, isNodePlugin, XYZ } from "../support/odf-world.js";
import { startProxy } from "../support/proxy.js";
import { fails, NO_PREVIEW, snapshot, succeeds, taintsOf, writesNothing } from "../support/snapshot.js";
import { newStack } from "../support/stack.js";

const ODF = "/api/v1/namespaces/openshift-storage";
const STORAGE = "cluster.ocs.openshift.io/openshift-storage";
const INFRA = "node-role.kubernetes.io/infra";
const RBD = "openshift-storage.rbd.csi.ceph.com";
const infraPool = (taints = "xyz=true:NoSchedule") => ({ selector: INFRA, taints });

async function readyPlugins(cluster, node) {
  await cluster.settled();
  return (await cluster.list(`${ODF}/pods`)).filter(
    (pod) => isPlugin(pod) && pod.spec.nodeName === node && isReady(pod),
  ).length;
}

async function runPodWithVolume(cluster, nodeName) {
  await cluster.create("/api/v1/persistentvolumes", {
    metadata: { name: "data" },
    spec: {
      capacity: { storage: "1Gi" },
      accessModes: ["ReadWriteOnce"],
      claimRef: { namespace: "default", name: "data" },
      csi: { driver: RBD, volumeHandle: "data" },
    },
  });
  await cluster.create("/api/v1/namespaces/default/pods", {
    metadata: { name: "db" },
    spec: {
      nodeName,
      automountServiceAccountToken: false,
      containers: [{ name: "db", image: "stand-in.invalid/db" }],
      volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }],
    },
  });
}

describe("ODF tolerations, through the engine and on the stand-in operators", () => {
  it("come before each taint and go after it, when it is added, renamed, removed and destroyed", async () => {
    const theirs = { key: "theirs", operator: "Exists" };
    const cluster = await useCluster({
      odf: { realCrds: hasRealCrds, subscriptionTolerations: [theirs], topology: true },
    });
    const [original, replay] = [await snapshot(cluster, { odf: true }), await watchForGaps(cluster)];
    const storage = (taints) => ({ selector: STORAGE, taints, odf: "host" });
    const stack = await newStack(cluster, { pools: { storage: storage("first=1:NoExecute"), infra: infraPool() } });
    await succeeds(stack.up(NO_PREVIEW));
    await writesNothing(cluster, () => succeeds(stack.up({ args: ["--skip-preview", "--expect-no-changes"] })));

    await stack.configure({ pools: { storage: storage("second=2:NoExecute") } });
    let output;
    const writes = await cluster.writesDuring(async () => (output = await succeeds(stack.up(NO_PREVIEW))));
    assert.doesNotMatch(output, /replac(e|ed|ing) \(/);
    assert.equal(
      Math.max(
        ...Map.groupBy(
          writes.filter(({ status }) => status === 200),
          ({ name }) => name,
        )
          .values()
          .map(({ length }) => length),
      ),
      2,
    );
    assert.deepEqual(
      [await taintsOf(cluster, "storage-1"), await taintsOf(cluster, "infra-1")],
      [["second=2:NoExecute"], []],
    );
    assert.doesNotMatch(JSON.stringify((await cluster.odfObjects()).map(({ spec }) => spec)), /first|xyz/);

    await succeeds(stack.destroy(NO_PREVIEW));
    await cluster.settled();
    assert.deepEqual(await snapshot(cluster, { odf: true }), original);
    assert.deepEqual(replay(), { gaps: [], landed: 8 });
  });

  it("let nodes that run ODF's operators be dedicated as infra, but not a node with an OSD [long]", async () => {
    const cluster = await useCluster({ odf: { release: "4.18" } });
    const pods = () => cluster.list(`${ODF}/pods`);
    // The scheduler picks at random, so the operators are sent to the three nodes that will be dedicated.
    const others = ["storage-1", "storage-2", "storage-3", "worker-2"];
    await cluster.kubectl("cordon", ...others);
    for (const { metadata } of (await pods()).filter(({ metadata }) => metadata.name.includes("operator"))) {
      await cluster.delete(`${ODF}/pods/${metadata.name}`, { gracePeriodSeconds: 0 });
    }
    await cluster.settled();
    await cluster.kubectl("uncordon", ...others);
    await cluster.settled();
    const cephPods = async () =>
      (await pods())
        .filter(({ metadata }) => /^rook-ceph-(mon|mgr|osd|mds)/.test(metadata.name))
        .map(({ metadata }) => metadata.uid);
    const before = await cephPods();

    const stack = await newStack(cluster, { pools: { infra: { nodes: "storage-1", taints: "xyz=true:NoSchedule" } } });
    await writesNothing(cluster, () =>
      fails(
        stack.up(),
        /could not be scheduled on any node.*rook-ceph-osd-0, 1 pod on storage-1/,
        /set odf: host in a pool/,
      ),
    );

    await stack.configure({
      pools: { infra: { nodes: ["infra-1", "infra-2", "worker-1"], taints: "xyz=true:NoSchedule" } },
    });
    assert.match(
      await succeeds(stack.up(NO_PREVIEW)),
      /will move to another node at their next restart: .*rook-ceph-operator/,
    );
    assert.equal(await readyPlugins(cluster, "infra-1"), 2);
    assert.deepEqual(await cephPods(), before);
  });

  it("go to the Drivers of a cluster that has only ODF's client, which init knows too", async () => {
    const cluster = await useCluster({ odf: { clientOnly: true, namespace: "openshift-storage" } });
    const [original, replay] = [await snapshot(cluster, { odf: true }), await watchForGaps(cluster)];
    const stack = await newStack(cluster, { pools: { infra: infraPool() } });
    await succeeds(stack.up(NO_PREVIEW));
    assert.equal(await readyPlugins(cluster, "infra-1"), 2);

    await succeeds(berth(stack, ["init", "--stack", "described"]));
    const described = await readFile(join(stack.directory, "Pulumi.described.yaml"), "utf8");
    assert.match(described, /# odf: mount would add tolerations to Driver openshift-storage\./);

    await succeeds(stack.destroy(NO_PREVIEW));
    assert.deepEqual(await snapshot(cluster, { odf: true }), original);
    assert.deepEqual(replay(), { gaps: [], landed: 2 });
  });

  it("move with an upgrade from 4.18 to 4.19, and leave no copy behind [long]", async () => {
    const cluster = await useCluster({ odf: { release: "4.18" } });
    const stack = await newStack(cluster, { pools: { infra: infraPool() } });
    await succeeds(stack.up(NO_PREVIEW));
    await cluster.upgradeOdf("4.19");
    const output = await succeeds(stack.up(NO_PREVIEW));
    assert.match(output, /csi-plugin\.tolerations: xyz=true:NoSchedule → \(none\)/);
    assert.match(output, /nodePlugin\.tolerations: .*xyz=true:NoSchedule \(moved here by an upgrade/);
    assert.equal(await readyPlugins(cluster, "infra-1"), 2);
    await succeeds(stack.destroy(NO_PREVIEW));
    assert.doesNotMatch(JSON.stringify(await snapshot(cluster, { odf: true })), /\b(xyz|berth)\b/);
  });

  it("hold the taints back while ODF is stuck, say why, and go on from there past a node that is down [long]", async () => {
    const cluster = await useCluster({ odf: true });
    const stack = await newStack(cluster, { pools: { infra: infraPool() }, odf: { timeout: "1s" } });
    await cluster.pauseOdf();
    await fails(
      stack.up(NO_PREVIEW),
      /No progress for 1 s .*nodeplugin \(its operator has not passed on xyz=true:NoSchedule from Driver/,
    );

    const letGo = cluster.holdPods(
      (pod) => isPlugin(pod) && pod.spec.nodeName === "infra-1",
      "ImagePullBackOff",
      "no such image",
    );
    await cluster.resumeOdf();
    await cluster.settled();
    await fails(
      stack.up(NO_PREVIEW),
      /nodeplugin on infra-1 \(ImagePullBackOff: no such image\)/,
      /No taint was applied/,
    );
    assert.deepEqual(await taintsOf(cluster, "infra-2"), []);

    letGo();
    await cluster.settled();
    await cluster.setNodeReady("infra-2", false);
    await stack.configure({ pools: { infra: infraPool("renamed:NoSchedule") }, odf: { timeout: "30s" } });
    assert.match(
      await succeeds(stack.up(NO_PREVIEW)),
      /not Ready, so berth did not wait for their CSI plugins: infra-2/,
    );
    assert.deepEqual(await taintsOf(cluster, "infra-1"), ["renamed:NoSchedule"]);
  });

  it("name the policy that denies a plugin's new pods, and the nodes that are left without one [long]", async () => {
    const cluster = await useCluster({ odf: true });
    const enforce = (level) =>
      cluster.patch(ODF, { metadata: { labels: { "pod-security.kubernetes.io/enforce": level } } });
    await enforce("restricted");
    const stack = await newStack(cluster, { pools: { infra: infraPool() }, odf: { timeout: "2s" } });
    const output = await fails(stack.up(NO_PREVIEW), /No progress for 2 s/);
    const pods = await cluster.list(`${ODF}/pods`);
    await enforce(null);

    const isRbd = (pod) => isPlugin(pod) && pod.metadata.name.startsWith(RBD);
    const [, named] =
      /rbd\S+-nodeplugin, which is now missing from (.+?) \(FailedCreate: [^)]*violates PodSecurity/.exec(output);
    const served = pods.filter(isRbd).map(({ spec }) => spec.nodeName);
    assert.ok(served.length > 0 && named.split(", ").every((node) => !served.includes(node)), output);
  });

  it("do not evict a pod that came while they were waited for", async () => {
    const cluster = await useCluster({ odf: true });
    await cluster.addNode({ name: "empty" });
    await cluster.settled();
    let arrival;
    const proxy = await startProxy(cluster, ({ method }) =>
      method === "PATCH" ? (arrival ??= runPodWithVolume(cluster, "empty")) : undefined,
    );
    const config = { pools: { p: { nodes: "empty", taints: "x:NoExecute" } } };
    const stack = await newStack(cluster, config, { kubeconfig: proxy.kubeconfig });
    await fails(
      stack.up(NO_PREVIEW),
      /were scheduled on these nodes while berth waited/,
      /evicts these running pods, which have no controller to recreate them: default\/db/,
    );
    assert.deepEqual(await taintsOf(cluster, "empty"), []);
  });

  // Each is a cluster from a public bug report.
  describe("fix what people have reported:", () => {
    it("plugins missing from GPU and master nodes that others tainted; and they are not lifted from under a volume", async () => {
      const master = {
        name: "master-1",
        labels: { master: "" },
        taints: [{ key: "node-role.kubernetes.io/master", effect: "NoSchedule" }],
      };
      const cluster = await useCluster({ nodes: [...DEFAULT_NODES, master], odf: { release: "4.14" } });
      await cluster.create("/apis/storage.k8s.io/v1/csinodes", {
        metadata: { name: "gpu-1" },
        spec: { drivers: [{ name: RBD, nodeID: "stale" }] },
      });
      const pools = {
        gpu: { nodes: "gpu-1" },
        masters: { selector: "master", tolerate: "node-role.kubernetes.io/master:NoSchedule" },
      };
      const stack = await newStack(cluster, { pools });
      assert.match(
        await succeeds(stack.preview()),
        /Add to berth:pools\.gpu: tolerate: \["nvidia\.com\/gpu=present:NoSchedule"\]/,
      );

      await stack.configure({ pools: { ...pools, gpu: { nodes: "gpu-1", tolerate: "nvidia.com/gpu:NoSchedule" } } });
      await succeeds(stack.up(NO_PREVIEW));
      assert.deepEqual([await readyPlugins(cluster, "gpu-1"), await readyPlugins(cluster, "master-1")], [2, 2]);

      await runPodWithVolume(cluster, "gpu-1");
      await stack.configure({ pools });
      for (const command of [stack.up, stack.destroy]) {
        await writesNothing(cluster, () =>
          fails(
            command(NO_PREVIEW),
            /CSI plugin of \S+rbd\S+ could no longer run on some nodes.*default\/db on gpu-1/,
            /BERTH_ALLOW=stranding/,
          ),
        );
      }
    });

    it("a standalone gateway that the documented steps do not reach", async () => {
      const cluster = await useCluster({ odf: { release: "4.14", mode: "standalone" } });
      await succeeds((await newStack(cluster, { odf: { tolerations: XYZ } })).up(NO_PREVIEW));
      const { spec } = await cluster.get("/apis/apps/v1/namespaces/openshift-storage/statefulsets/noobaa-core");
      assert.ok(hasToleration(spec.template.spec, XYZ));
    });

    it("CSI pods that ignore the StorageCluster from 4.19, with no toleration doubled on the way", async () => {
      const storageCluster = { placement: { "csi-plugin": { tolerations: [XYZ] } } };
      const cluster = await useCluster({ odf: { release: "4.19", storageCluster } });
      const before = placementInEffect(await cluster.odfObjects());
      await succeeds((await newStack(cluster, { pools: { infra: infraPool() } })).up(NO_PREVIEW));
      assertOnlyAdded(before, placementInEffect(await cluster.odfObjects()), (name) =>
        isNodePlugin(name) ? [XYZ] : [],
      );
      assert.equal(await readyPlugins(cluster, "infra-2"), 2);
    });
  });
});
