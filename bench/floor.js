// The floor is the least that a Pulumi program could take: a bare script that does the job, plus an empty program.
import assert from "node:assert/strict";
import { join } from "node:path";
import { BERTH_JOB, JOB } from "./fleet.js";
import { medians, report, seconds, time } from "./measure.js";

/** The job's label, annotation and taint with another value. `null` stands for nodes that have none of them. */
export function jobWith(value) {
  const each = (map) => Object.fromEntries(Object.keys(map).map((key) => [key, value]));
  return { labels: each(JOB.labels), annotations: each(JOB.annotations), taint: { ...JOB.taint, value } };
}

/** Checks that each node has these values of the job's keys, and no record of berth's. */
export async function assertRestored(fleet, size, { labels, annotations, taint } = jobWith(null)) {
  const nodes = await fleet.list("/api/v1/nodes");
  assert.equal(nodes.length, size);
  for (const { metadata, spec } of nodes) {
    for (const [key, value] of Object.entries(labels)) assert.equal(metadata.labels[key] ?? null, value);
    assert.deepEqual(metadata.annotations, taint.value === null ? undefined : annotations);
    assert.deepEqual(spec.taints, taint.value === null ? undefined : [taint]);
  }
}

/**
 * berth and the floor take turns at doing the job and undoing it, on the nodes that are there. Those have the values
 * of `before`, which the script is told. `afterUp` checks whatever else `config` asks for.
 */
export async function againstFloor(fleet, { size, before = jobWith(null), config = BERTH_JOB, afterUp }) {
  const [stack, empty] = [await fleet.stack(config), await fleet.peerStack()];
  const { server, tokens, certificateFile } = fleet.plane;
  const script = (job) => () =>
    empty.run("node", [join(import.meta.dirname, "peers/floor.js")], {
      env: { JOB: JSON.stringify({ ...job, server, token: tokens.berth, certificateFile }) },
    });
  const timed =
    (start, ...checks) =>
    async () => {
      const taken = await seconds(start);
      for (const check of checks) await check?.();
      return taken;
    };
  const [done, undone] = [() => fleet.assertJobDone(size), () => assertRestored(fleet, size, before)];

  return medians({
    script: timed(script(JOB), done),
    scriptBack: timed(script(before), undone),
    emptyUp: timed(empty.up),
    emptyDestroy: timed(empty.destroy),
    up: timed(stack.up, done, afterUp),
    destroy: timed(stack.destroy, undone),
  });
}

/** `atMost` has the target for `up`, and for `destroy` if there is one. */
export function reportAgainstFloor(what, { up, script, emptyUp, destroy, scriptBack, emptyDestroy }, atMost) {
  const line = (title, berth, bare, empty, target) =>
    report(
      title,
      `${time(berth)} and ${time(bare)} + ${time(empty)}`,
      berth / (bare + empty),
      target && { atMost: target },
    );
  line(`${what}, against a bare script plus an empty program`, up, script, emptyUp, atMost.up);
  line("  pulumi destroy, against the same", destroy, scriptBack, emptyDestroy, atMost.destroy);
}
