// The keeper's work for the nodeservice. No agent runs, and the keeper may not see their pods, so it empties no list
// for that.
import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import pMap from "p-map";
import { keeperName, NAMESPACE as KEEPERS } from "../features/keeper/contract/names.ts";
import { CLAIMS } from "../features/nodeservice/contract/keys.ts";
import { NAMESPACE, POOL_TABLE } from "../features/nodeservice/contract/names.ts";
import { withResults } from "../programs/agent/results.ts";
import { manyNodes, until } from "../test/support/cluster.js";
import { installKeeper } from "../test/support/keeper-process.js";
import { tableOf } from "../test/support/keeper-table.js";
import { reportRest } from "./keeper.js";
import { report } from "./measure.js";

const [FLEET, DISKS, SAMPLES] = [5000, 6, 10];
const TABLE = tableOf({}, { keepsPools: false, runsNodeservice: true });
const idOf = (name, index) => `wwn-0x5000c500-${name}-${index}`;

/** A node on which an agent has listed its disks. */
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
  return { ...node, name, annotations, status: { nodeInfo: { bootID: name } } };
}

function addVolume(cluster, name, index) {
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

async function addPoolTable(cluster) {
  const pools = `--from-literal=${POOL_TABLE.key}=${JSON.stringify({ owner: TABLE.owner, pools: [] })}`;
  for (const words of [
    ["namespace", NAMESPACE],
    ["configmap", POOL_TABLE.name, pools],
    ["role", "pools", "--verb=list,watch", "--resource=configmaps"],
    ["rolebinding", "pools", "--role=pools", `--serviceaccount=${KEEPERS}:${keeperName(TABLE)}`],
  ]) {
    await cluster.kubectl("create", `--namespace=${NAMESPACE}`, ...words);
  }
}

async function timeNewVolume(cluster, name) {
  const began = performance.now();
  await addVolume(cluster, name, 1);
  const record = async () => (await cluster.node(name)).metadata.annotations[CLAIMS];
  await until("the record", async () => (await record()).includes(idOf(name, 1)), 10);
  return performance.now() - began;
}

/** One replica writes every node for the first time. */
export async function volumes(cluster) {
  const nodes = manyNodes(FLEET).map(reported);
  await cluster.addNodes(nodes);
  await pMap(nodes, ({ name }) => addVolume(cluster, name, 0), { concurrency: 32 });
  await addPoolTable(cluster);
  const replica = await (await installKeeper(cluster, TABLE)).startReplica("alone");
  while (!(await replica.isReady())) await sleep(200);

  const samples = await pMap(nodes.slice(0, SAMPLES), ({ name }) => timeNewVolume(cluster, name), { concurrency: 1 });
  const slowest = Math.max(...samples);
  const figures = `slowest ${slowest.toFixed(0)} ms, against 5 s`;
  report("keeper, from a new volume to its node's record", figures, slowest / 5000, { atMost: 1 });
  await reportRest(cluster, replica, "keeper, memory with the nodeservice, 5,000 nodes and 5,000 volumes");
}
