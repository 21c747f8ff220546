import assert from "node:assert/strict";
import { parseAllDocuments } from "yaml";
import { readProjectFile } from "../support/berth.js";
import { DEFAULT_NODES, useCluster } from "../support/cluster.js";
import { INFRA } from "../support/kept-add-ons.js";
import { watchForOutages } from "../support/outages.js";
import { NO_PREVIEW, snapshot, succeeds, taintsOf, writesNothing } from "../support/snapshot.js";
import { newStack } from "../support/stack.js";

const NODES = DEFAULT_NODES.filter(({ name }) => /^(infra|worker)-/.test(name));
const POOL = ["infra-1", "infra-2"];
const TAINT = `${INFRA}:NoSchedule`;

const configWith = (...taints) => ({
  pools: {
    infra: {
      selector: INFRA,
      taints: [TAINT, ...taints],
      keep: ["storage", "dns", "logging"],
      runs: ["router", "registry", "monitoring"],
    },
  },
  // Monitoring has no volumes here, no field reaches the canary, and the scheduler may put the controller on the pool.
  allow: [
    { evictions: ["openshift-monitoring/prometheus-k8s", "openshift-monitoring/alertmanager-main"] },
    { evictions: ["openshift-ingress-canary/*", "hpe-storage/hpe-csi-controller"] },
  ],
});

/** All that berth's manifests let the deployer of such a pool do. */
async function deployerRules() {
  const texts = ["reader", "deployer", "addons"].map((name) => readProjectFile("templates", "rbac", `${name}.yaml`));
  const documents = (await Promise.all(texts)).flatMap((text) => parseAllDocuments(text));
  return documents.flatMap((document) => document.toJS().rules ?? []);
}

describe("infra nodes that keep storage, DNS and logging, and run the router, the registry and monitoring,", () => {
  let cluster, stack, original, outages;

  /** Gives the output, and how often each object of a service was written. */
  async function up(...taints) {
    await stack.configure(configWith(...taints));
    let output;
    const writes = await cluster.writesDuring(async () => (output = await succeeds(stack.up(NO_PREVIEW))));
    assert.deepEqual(await taintsOf(cluster, "infra-2"), [TAINT, ...taints]);
    const countOf = (resource) => writes.filter((write) => write.resource === resource).length;
    return { output, writes: ["ingresscontrollers", "configs", "configmaps"].map(countOf) };
  }

  before(async () => {
    const addOns = ["hpe-csi", "dns", "logging", "router", "registry", "monitoring"];
    cluster = await useCluster({ nodes: NODES, addOns, realCrds: true });
    original = [await snapshot(cluster), await cluster.addOnSnapshot()];
    stack = await newStack(cluster, {}, { kubeconfig: await cluster.kubeconfigFor({ rules: await deployerRules() }) });
    outages = await watchForOutages(cluster, POOL, ["hpe-csi-node", "dns-default", "collector"]);
  });

  it("are dedicated by one up, which ends with every replica Ready on them", async () => {
    const { output, writes } = await up();
    const replicas = (await cluster.list("/api/v1/pods")).filter(
      ({ metadata }) =>
        /^openshift-(ingress|image-registry|monitoring)$/.test(metadata.namespace) &&
        metadata.ownerReferences[0].kind !== "DaemonSet" &&
        !metadata.deletionTimestamp,
    );
    assert.equal(replicas.length, 20);
    for (const { metadata, spec, status } of replicas)
      assert.ok(POOL.includes(spec.nodeName) && status.containerStatuses[0].ready, metadata.name);
    assert.deepEqual(writes, [1, 1, 1]);
    assert.match(output, /Waiting for services: openshift-/);
  });

  it("lose no add-on and no service while a NoExecute taint is added, renamed and removed", async () => {
    assert.deepEqual((await up("first=true:NoExecute")).writes, [1, 1, 1]);
    assert.deepEqual((await up("second=true:NoExecute")).writes, [2, 2, 2]);
    assert.deepEqual((await up()).writes, [1, 1, 1]);
    assert.deepEqual(outages(), []);
  });

  it("are not written again, and are restored by a destroy", async () => {
    await succeeds(writesNothing(cluster, () => stack.up(NO_PREVIEW)));
    await succeeds(stack.destroy(NO_PREVIEW));
    await cluster.settled();
    assert.deepEqual([await snapshot(cluster), await cluster.addOnSnapshot()], original);
    assert.deepEqual(outages(), []);
  });
});
