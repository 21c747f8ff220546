import assert from "node:assert/strict";
import { findingText } from "../../core/report/text.ts";
import { KubeApi } from "../../kube/api.ts";
import { applyPlan } from "../../planner/apply.ts";
import { parseConfig } from "../../planner/config.ts";
import { inWords } from "../../planner/findings.ts";
import { planDestroy, planUp } from "../../planner/index.ts";
import { createMachineConfigCrds, machineConfigPool, POOLS } from "../../sandbox/stand-ins/machine-config-crds.ts";
import { until, useCluster } from "../support/cluster.js";
import { claiming, term } from "../support/impact.js";
import { stackContext } from "../support/reports.js";
import { fails, NO_PREVIEW, succeeds, taintsOf, writesNothing } from "../support/snapshot.js";
import { newStack } from "../support/stack.js";
import { createVolume } from "../support/volumes.js";

const [WORKER, INFRA] = ["worker", "infra"].map((role) => `node-role.kubernetes.io/${role}`);
const [DISKS, RACK, HOST] = ["disks.example.com", "disks.example.com/rack", "kubernetes.io/hostname"];
const CLAIMS = "/api/v1/namespaces/default/persistentvolumeclaims";
const NODES = [
  { name: "db", labels: { [WORKER]: "", disks: "yes", [RACK]: "r1" } },
  { name: "local", labels: { [WORKER]: "", shelf: "s1" } },
  { name: "app", labels: { [WORKER]: "" } },
  { name: "edge", labels: { [INFRA]: "" } },
];
const on = (name) => ({ nodeSelector: { [HOST]: name } });

describe("the guards, on a cluster with workloads and storage of several kinds", () => {
  let cluster, api;

  function run(kinds, name, spec = {}, replicas = undefined) {
    const [labels, containers] = [{ app: name }, [{ name, image: "stand-in.invalid/app", args: spec.args }]];
    return cluster.create(`/apis/apps/v1/namespaces/default/${kinds}`, {
      metadata: { name },
      spec: {
        replicas,
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers, ...spec, args: undefined } },
      },
    });
  }

  const planOf = (settings, consent = [], inventory = undefined) => {
    const stack = { ...stackContext(), consent };
    return planUp(api, stack, parseConfig(settings, stack.cluster), inventory);
  };
  const textAt = (level, { plan }) =>
    plan.findings
      .filter((finding) => finding.level === level)
      .map(inWords)
      .map(findingText)
      .join("\n");
  const refusalsOf = async (pool, consent) => textAt("refusal", await planOf({ pools: { pool } }, consent));

  before(async () => {
    cluster = await useCluster({ nodes: NODES, odf: { mode: "external" } });
    api = new KubeApi({ kubeconfig: cluster.kubeconfig });
    const registration = `--kubelet-registration-path=/var/lib/kubelet/plugins/${DISKS}/csi.sock`;
    const pinnedBy = (...label) => ({ local: { path: "/mnt/data" }, nodeAffinity: { required: term(...label) } });
    await Promise.all([
      createVolume(cluster, "db", { csi: { driver: DISKS, volumeHandle: "db" } }),
      createVolume(cluster, "cache", pinnedBy(HOST, "In", "local")),
      createVolume(cluster, "archive", pinnedBy("shelf", "In", "s1")),
      createVolume(cluster, "metrics"),
      cluster.create("/apis/storage.k8s.io/v1/csinodes", {
        metadata: { name: "db" },
        spec: { drivers: [{ name: DISKS, nodeID: "db", topologyKeys: [RACK] }] },
      }),
      cluster.create("/apis/policy/v1/namespaces/default/poddisruptionbudgets", {
        metadata: { name: "metrics" },
        spec: { maxUnavailable: 0, selector: { matchLabels: { app: "metrics" } } },
      }),
      cluster.patch("/api/v1/namespaces/openshift-storage", {
        metadata: { annotations: { "openshift.io/node-selector": `${WORKER}=` } },
      }),
    ]);
    await until("the claims to be bound", async () => {
      const unbound = (await cluster.list(CLAIMS)).filter(({ status }) => status.phase !== "Bound");
      // A binder that hears of a claim before its volume looks again only after 15 s, or when the claim changes.
      const touch = { metadata: { annotations: { touched: String(Date.now()) } } };
      await Promise.all(unbound.map(({ metadata }) => cluster.patch(`${CLAIMS}/${metadata.name}`, touch)));
      return unbound.length === 0;
    });
    const tolerations = [{ key: "db", operator: "Exists", effect: "NoSchedule" }];
    await Promise.all([
      run("daemonsets", "disks", { args: [registration], nodeSelector: { disks: "yes" } }),
      run("deployments", "db", { ...on("db"), ...claiming("db"), tolerations }),
      run("deployments", "cache", claiming("cache")),
      run("deployments", "metrics", { ...on("app"), ...claiming("metrics") }),
      run("deployments", "router", { nodeSelector: { [INFRA]: "" } }),
      run("deployments", "dns", { priorityClassName: "system-cluster-critical" }, 2),
    ]);
    await cluster.settled();
  });

  it("refuse a taint or a label that takes another driver's plugin from a pod", async () => {
    const lost =
      /plugin of disks\.example\.com could no longer run on some nodes.*: Deployment default\/db, 1 pod on db\./;
    const tainting = await refusalsOf({ nodes: "db", taints: "db:NoSchedule" });
    assert.match(tainting, lost);
    assert.match(tainting, /set keep: \[default\/disks\] in a pool/);
    assert.match(await refusalsOf({ nodes: "db", taints: "db:NoExecute" }, ["evictions"]), lost);
    assert.match(await refusalsOf({ nodes: "db", remove: { labels: "disks" }, keepOff: "default/*" }), lost);
  });

  it("refuse to remove a label that only the namespace of ODF's plugin selects", async () => {
    assert.match(
      await refusalsOf({ nodes: "app", remove: { labels: WORKER } }),
      /plugin of \S+rbd\S+ could no longer run on some nodes, because the default node selector of its namespace.*default\/metrics/,
    );
  });

  it("refuse to leave no node to a pod with a local volume, to a router, or to DNS", async () => {
    assert.match(
      await refusalsOf({ nodes: "local", taints: "batch:NoSchedule" }),
      /a volume ties them to it: Deployment default\/cache, 1 pod on local\./,
    );
    assert.match(
      await refusalsOf({ selector: INFRA, taints: `${INFRA}:NoSchedule` }),
      /ruled out by their node selector or affinity: Deployment default\/router, 1 pod on edge\.\n.*tolerations: /,
    );
    assert.match(
      await refusalsOf({ selector: "kubernetes.io/os", taints: "team=a:NoSchedule", odf: "host" }),
      /could not be scheduled on any node.*Deployment default\/dns, 2 pods/,
    );
  });

  it("refuse to change a label that an idle volume, or a driver's topology, needs", async () => {
    assert.match(await refusalsOf({ nodes: "local", labels: { shelf: "s2" } }), /label shelf.*claim default\/archive/);
    assert.match(
      await refusalsOf({ nodes: "db", labels: { [RACK]: "r2" } }),
      /uses the label \S+\/rack as a topology key.*: db\./,
    );
  });

  it("warn of a budget that a NoExecute taint overrides, or that would block a drain", async () => {
    const evicting = await planOf({ pools: { pool: { nodes: "app", taints: "x:NoExecute" } } });
    assert.match(textAt("warning", evicting), /default\/metrics allows 0 disruptions\. .* evicts 1 Ready pod/);

    await createMachineConfigCrds(cluster.plane.api);
    for (const name of ["worker", "infra"]) await cluster.apply(`${POOLS}/${name}`, machineConfigPool(name));
    const moving = await planOf({ pools: { pool: { nodes: "app", labels: { [INFRA]: "" } } } }, ["reboots"]);
    assert.equal(textAt("refusal", moving), "");
    assert.match(textAt("warning", moving), /default\/metrics allows no disruption.*default\/metrics, 1 pod on app\./);
  });

  it("let the README's taint through, with no consent and no warning, once the router has the toleration given", async () => {
    const stack = await newStack(cluster, { pools: { infra: { selector: INFRA, taints: `${INFRA}:NoSchedule` } } });
    const refusal = await writesNothing(cluster, () => fails(stack.up(NO_PREVIEW), /BERTH_ALLOW=stranding/));
    const [tolerations] = /tolerations: \[.*?\]/.exec(refusal);
    await cluster.kubectl(
      "patch",
      "deployment",
      "router",
      "--patch",
      `spec: { template: { spec: { ${tolerations} } } }`,
    );
    await cluster.settled();

    assert.doesNotMatch(await succeeds(stack.up(NO_PREVIEW)), /warning/);
    assert.deepEqual(await taintsOf(cluster, "edge"), [`${INFRA}:NoSchedule`]);
  });

  it("guard the nodeservice's labels when it is turned off or destroyed, and again before they go", async () => {
    const stack = stackContext("berth/agents");
    const context = { api, stack, isResuming: false, signal: cluster.ended, progress() {}, warn() {} };
    const up = (settings, inventory) => planUp(api, stack, parseConfig(settings, stack.cluster), inventory);
    const deployed = await up({ nodeservice: true });
    await applyPlan(deployed, context);
    const { inventory } = deployed.plan;
    const stale = await planDestroy(api, stack, inventory);
    assert.equal(textAt("refusal", stale), "");

    const selecting = { nodeSelector: { "hpe.com/usenode": "true" } };
    await Promise.all([run("daemonsets", "fabric", selecting), run("deployments", "lake", selecting)]);
    await cluster.settled();
    for (const planned of [await up({}, inventory), await planDestroy(api, stack, inventory)]) {
      assert.match(textAt("refusal", planned), /needs hpe\.com\/usenode=true.*Deployment default\/lake/);
      assert.match(textAt("warning", planned), /DaemonSet default\/fabric will no longer be scheduled/);
    }
    await writesNothing(cluster, () => assert.rejects(applyPlan({ plan: stale.plan }, context), { code: "refused" }));
  });
});
