// Measures the keeper's work for the nodeservice, against a real API server. No agent runs, and the keeper may not see
// their pods, so it empties no list for that.    node sandbox/with-tools.js node bench/volumes.js
import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import pMap from "p-map";
import { keeperName, NAMESPACE as KEEPERS } from "../features/keeper/contract/names.ts";
import { NAMESPACE, POOL_TABLE } from "../features/nodeservice/contract/names.ts";
import { withResults } from "../programs/agent/results.ts";
import { manyNodes, startBareCluster, until } from "../test/support/cluster.js";
import { installKeeper } from "../test/support/keeper-process.js";
import { tableOf } from "../test/support/keeper-table.js";

const [FLEET, DISKS, SAMPLES] = [5000, 6, 10];
const table = tableOf({}, { keepsPools: false, runsNodeservice: true });
const idOf = (name, index) => `wwn-0x5000c500-${name}-${index}`;

function reported({ name, ...node }) {
  const disks = Array.from({ length: DISKS }, (_, index) => ({
    path: `/dev/sd${"bcdefg"[index]}`,
    id: idOf(name, index),
    fingerprint: hash("sha256", idOf(name, index), "base64url").slice(0, 10),
    class: "hdd",
    size: 2 ** 41,
  }));
  const { annotations } = withResults(
    { metadata: { name } },
    { bootId: name, disks, reasons: [], version: "1" },
    new Date(),
  ).metadata;
  return { ...node, name, annotations };
}

function addVolume(name, index) {
  const matchExpressions = [{ key: "kubernetes.io/hostname", operator: "In", values: [name] }];
  return cluster.create("/api/v1/persistentvolumes", {
    metadata: { name: `${name}-${index}` },
    spec: {
      ...{ capacity: { storage: "2Ti" }, accessModes: ["ReadWriteOnce"] },
      local: { path: `/dev/disk/by-id/${idOf(name, index)}` },
      nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions }] } },
    },
  });
}

const cluster = await startBareCluster({ audit: false });
try {
  const nodes = manyNodes(FLEET).map(reported);
  await cluster.addNodes(nodes.map((node) => ({ ...node, status: { nodeInfo: { bootID: node.name } } })));
  await pMap(nodes, ({ name }) => addVolume(name, 0), { concurrency: 32 });
  const keeper = await installKeeper(cluster, table);
  const pools = `--from-literal=${POOL_TABLE.key}=${JSON.stringify({ owner: table.owner, pools: [] })}`;
  for (const words of [
    ["namespace", NAMESPACE],
    ["configmap", POOL_TABLE.name, pools],
    ["role", "pools", "--verb=list,watch", "--resource=configmaps"],
    ["rolebinding", "pools", "--role=pools", `--serviceaccount=${KEEPERS}:${keeperName(table)}`],
  ]) {
    await cluster.kubectl("create", `--namespace=${NAMESPACE}`, ...words);
  }
  const replica = await keeper.startReplica("alone");
  while (!(await replica.isReady())) await sleep(200);

  const samples = [];
  for (const { name } of nodes.slice(0, SAMPLES)) {
    const began = performance.now();
    await addVolume(name, 1);
    const record = async () => (await cluster.node(name)).metadata.annotations["berth/local-volumes"];
    await until("the record", async () => (await record()).includes(idOf(name, 1)), 10);
    samples.push(performance.now() - began);
  }
  const peak = /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${replica.pid}/status`, "utf8"))[1] / 1024;
  const written = async () =>
    (await cluster.kubectl("get", "--raw=/metrics"))
      .match(/^apiserver_request_total.*resource="nodes".*"PATCH".*$/gm)
      .join();
  const isAtRest = (await written()) === (await sleep(3000).then(written));
  console.log(`From a new volume to its Node's record: at most ${Math.max(...samples).toFixed(0)} ms`);
  console.log(`Most memory resident: ${peak.toFixed(0)} MiB. Writes at rest: ${isAtRest ? "none" : "some"}`);
} finally {
  await cluster.stop();
}
