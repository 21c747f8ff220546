import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import pMap from "p-map";
import { nodeObject } from "../sandbox/cluster/nodes.ts";
import { manyNodes, until } from "../test/support/cluster.js";
import { installKeeper } from "../test/support/keeper-process.js";
import { tableOf } from "../test/support/keeper-table.js";
import { BERTH_JOB, JOB } from "./fleet.js";
import { median, medians, report, time } from "./measure.js";

const JOINS = 50;
const BURST = 1000;
const BURST_RUNS = 7;
const FLEET = 5000;
const REST_S = 10;

const TABLE = tableOf(BERTH_JOB.pools);
const [LABEL] = Object.keys(JOB.labels);

/** Gives the time at which this many nodes have the label. It parses nothing, so that it slows no contender. */
async function whenDone(fleet, amount, selector = LABEL) {
  // A watch starts with the nodes that match already, so one that the server ends is counted anew.
  for (;;) {
    let left = amount;
    for await (const chunk of await fleet.plane.api.stream(`/api/v1/nodes?watch=true&labelSelector=${selector}`)) {
      for (let at = chunk.indexOf("\n"); at >= 0; at = chunk.indexOf("\n", at + 1)) left--;
      if (left <= 0) return performance.now();
    }
  }
}

async function withReplicas(keeper, pods, action) {
  try {
    return await action(await Promise.all(pods.map((pod) => keeper.startReplica(`${pod}-${Date.now()}`))));
  } finally {
    await keeper.stop();
  }
}

/** How many requests of these verbs the API server has answered, on Nodes, ConfigMaps and Events. */
async function requests(fleet, verbs, resources = "nodes|configmaps|events") {
  const metrics = await (await fleet.plane.api.stream("/metrics")).text();
  const line = new RegExp(`^apiserver_request_total.*resource="(?:${resources})".*verb="(?:${verbs})".* (\\d+)$`, "gm");
  return [...metrics.matchAll(line)].reduce((sum, [, count]) => sum + Number(count), 0);
}

async function oneByOne(fleet, keeper) {
  await fleet.reset(0);
  const samples = await withReplicas(keeper, ["one", "two"], () =>
    pMap(
      manyNodes(JOINS),
      async (node) => {
        const done = whenDone(fleet, 1, `${LABEL},kubernetes.io/hostname=${node.name}`);
        await sleep(100);
        const began = performance.now();
        await fleet.create("/api/v1/nodes", nodeObject(node));
        return (await done) - began;
      },
      { concurrency: 1 },
    ),
  );
  const figures = `median ${median(samples).toFixed(0)} ms, slowest ${Math.max(...samples).toFixed(0)} ms, against 50 ms`;
  report(`keeper, from the request that creates a node to its taint`, figures, median(samples) / 50, { atMost: 1 });
}

/** Each contender is timed from the first node's creation to the last one's taint. */
async function allAtOnce(fleet, keeper) {
  const patches = {};
  async function contest(name, finish) {
    const before = await requests(fleet, "PATCH", "nodes");
    await fleet.collectGarbage();
    const began = performance.now();
    const [ended] = await Promise.all([whenDone(fleet, BURST), fleet.addNodes(manyNodes(BURST)).then(finish)]);
    await fleet.assertJobDone(BURST);
    patches[name] = (await requests(fleet, "PATCH", "nodes")) - before;
    return (ended - began) / 1000;
  }
  const { server, tokens, certificateFile } = fleet.plane;
  const env = { JOB: JSON.stringify({ ...JOB, server, token: tokens.berth, certificateFile }) };
  const runScript = () => execa(process.execPath, [`${import.meta.dirname}/peers/floor.js`], { env });
  const { ours, script } = await medians(
    {
      ours: () => fleet.reset(0).then(() => withReplicas(keeper, ["one", "two"], () => contest("ours"))),
      script: () => fleet.reset(0).then(() => contest("script", runScript)),
    },
    BURST_RUNS,
  );
  const figures = `${time(ours)} and ${time(script)}`;
  report("keeper, 1,000 nodes that join at once, against a bare script", figures, ours / script, { atMost: 1.3 });
  report("  patches sent", `${patches.ours} and ${patches.script}`, patches.ours / patches.script, { atMost: 1.3 });
}

/** Waits for a replica to come to rest, and reports the most memory that it has had and what it still writes. */
export async function reportRest(cluster, { pid }, what) {
  const writes = () => requests(cluster, "POST|PUT|PATCH|APPLY|DELETE");
  await until("the last Event", async () => (await writes()) === (await sleep(1000).then(writes)));
  const before = await writes();
  await sleep(REST_S * 1000);
  const sent = (await writes()) - before;
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  const [now, peak] = ["VmRSS", "VmHWM"].map((field) => new RegExp(`${field}:\\s+(\\d+)`).exec(status)[1] / 1024);
  const figures = `at most ${peak.toFixed(0)} MiB, and ${now.toFixed(0)} MiB at rest, against 128 MiB`;
  report(what, figures, peak / 128, { atMost: 1 });
  report(`  writes in ${REST_S} s at rest`, `${sent} (none: ${sent === 0 ? "met" : "MISSED"})`);
}

/** One replica lists all nodes, writes each, and then rests. */
async function atRest(fleet, keeper) {
  await fleet.reset(FLEET);
  await withReplicas(keeper, ["alone"], ([replica]) => reportRest(fleet, replica, "keeper, memory with 5,000 nodes"));
  await fleet.assertJobDone(FLEET);
}

export async function keeper(fleet) {
  const installed = await installKeeper(fleet, TABLE);
  for (const measure of [oneByOne, allAtOnce, atRest]) await measure(fleet, installed);
}
