// The guards and every command, on a cluster at Kubernetes' limits and on one of a tenth that size.
import assert from "node:assert/strict";
import { nextTokenIn, PROTOBUF_OR_JSON } from "../kube/answers.ts";
import { Transport } from "../kube/transport.ts";
import { crowd } from "./crowd.js";
import { amount, medians, peakMemory, report, scaled, seconds, time } from "./measure.js";
import { berthIn } from "./reads.js";

const NAMED_WORKLOADS = 20;
const MOST_MEMORY_MIB = 768;

/** Fetches every page of pods in protobuf, one after the other. It reads the token of the next, and drops the rest. */
async function bareListOfPods({ kubeconfig }) {
  const [transport, began] = [new Transport({ kubeconfig }), performance.now()];
  let token;
  do {
    const query = { limit: 1000, continue: token };
    let start = Buffer.alloc(0);
    for await (const chunk of await transport.stream({ path: "/api/v1/pods", query, accept: PROTOBUF_OR_JSON }))
      if (start.length < 1024) start = Buffer.concat([start, chunk]);
    token = nextTokenIn(start);
  } while (token);
  return (performance.now() - began) / 1000;
}

/** A third of the pools get a taint, so a third of the pods have to move. */
function taintedThird(pools) {
  const pool = (name, index) => ({
    selector: `pool=${name}`,
    ...(index % 3 === 0 && { taints: `pool=${name}:NoSchedule` }),
  });
  return { pools: Object.fromEntries(pools.map((name, index) => [name, pool(name, index)])) };
}

/** Each runs once, in the order of a day's work. `vacate` is timed up to its question, which gets no answer. */
async function dayOfWork(fleet, stack, [pool]) {
  const named = ["--stack", stack.name];
  const expecting = (words, start) => async () => {
    const result = await start();
    assert.match(result.output, words);
    return result;
  };
  const init = berthIn(await fleet.stack({}), "init", "--context", fleet.context, "--stack", "adopted");
  const vacate = berthIn(stack, "vacate", "--pool", pool, ...named);
  const steps = {
    init: await seconds(init),
    review: await seconds(expecting(/next restart/, berthIn(stack, "review", ...named))),
    up: await seconds(stack.up),
    drift: await seconds(berthIn(stack, "drift", ...named)),
    vacate: await seconds(expecting(/Evict \d+ pods/, vacate), [1]),
    destroy: await seconds(stack.destroy),
  };
  return Object.entries(steps).map(([name, taken]) => `${name} ${time(taken)}`);
}

async function measure(fleet, size) {
  const { pools, podCount, workloads } = await crowd(fleet, size);
  const stack = await fleet.stack(taintedThird(pools));
  const sampled = stack.preview();
  const memory = (await peakMemory(sampled)) / 2 ** 20;
  assert.match((await sampled).output, new RegExp(`next restart: .* and ${workloads - NAMED_WORKLOADS} more`));

  const afterCollection = (timed) => () => fleet.collectGarbage().then(timed);
  const times = await medians({
    preview: afterCollection(() => seconds(stack.preview)),
    list: afterCollection(() => bareListOfPods(fleet)),
    status: afterCollection(() => seconds(berthIn(stack, "status", "--context", fleet.context))),
  });
  const env = { KUBECACHEDIR: stack.directory };
  const kubectl = await seconds(() => stack.run("sh", ["-c", "kubectl get pods -A -o wide > /dev/null"], { env }));
  const cluster = `${amount(size, "nodes")} and ${amount(podCount, "pods")}`;
  report(`Commands, ${cluster}`, (await dayOfWork(fleet, stack, pools)).join(", "));
  return { cluster, memory, kubectl, ...times };
}

export async function limits(fleet) {
  const tenth = await measure(fleet, scaled(500));
  const { cluster, preview, list, memory, status, kubectl } = await measure(fleet, scaled(5000));
  const against = (what, ours, theirs, target) =>
    report(what, `${time(ours)} and ${time(theirs)}`, target.atLeast ? theirs / ours : ours / theirs, target);
  against(`pulumi preview of a taint, ${cluster}, against one bare list of the pods`, preview, list, { atMost: 1.25 });
  against("  against a tenth of that cluster", preview, tenth.preview, { atMost: 12 });
  const limit = `  peak memory of all its processes, against ${MOST_MEMORY_MIB} MiB`;
  report(limit, `${Math.round(memory)} MiB`, memory / MOST_MEMORY_MIB, { atMost: 1 });
  against(`berth status, ${cluster}, against kubectl get pods -A -o wide`, status, kubectl, { atLeast: 5 });
}
