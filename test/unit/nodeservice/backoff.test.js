import assert from "node:assert/strict";
import { once } from "node:events";
import { syncBuiltinESMExports } from "node:module";
import { mock } from "node:test";
import { runAgent } from "../../../programs/agent/agent.ts";
import { nodeserviceSchema } from "../../../features/nodeservice/schema.ts";

const STEP_MS = 100;

/** The moments, on a mocked clock, at which an agent tries to write to an API server that keeps refusing. */
async function attemptsWithin(ms) {
  const stop = new AbortController();
  const attempts = [];
  const readiness = new Set();
  let now = 0;
  const api = {
    async *watch({ kind }) {
      yield kind === "Node" ? { metadata: { name: "n1" } } : { data: { "pools.json": '{"owner":"o","pools":[]}' } };
      await once(stop.signal, "abort");
    },
    send: () => (attempts.push(now), Promise.reject(new Error("overloaded"))),
  };
  const running = runAgent({
    ...{ api, machine: { bootId: "b" }, nodeName: "n1", version: "1", settings: nodeserviceSchema.parse(true) },
    ...{ signal: stop.signal, log: () => undefined, onReady: (isReady) => readiness.add(isReady) },
  });
  for (; now < ms; now += STEP_MS) {
    await new Promise(setImmediate);
    mock.timers.tick(STEP_MS);
  }
  stop.abort();
  await running;
  assert.deepEqual([...readiness], [false]);
  return attempts;
}

describe("an agent whose writes fail", () => {
  before(() => {
    mock.timers.enable({ apis: ["setTimeout"] });
    syncBuiltinESMExports();
  });
  after(() => {
    mock.timers.reset();
    syncBuiltinESMExports();
  });

  it("is not Ready, backs off without giving up, and does not keep step with other agents", async () => {
    const attempts = await attemptsWithin(600_000);
    const pauses = attempts.slice(1).map((at, index) => at - attempts[index]);
    const settled = pauses.slice(10);
    assert.ok(pauses[0] <= 1000, `first pause: ${pauses[0]}`);
    assert.ok(settled.length > 15 && settled.every((pause) => pause >= 15_000 && pause <= 21_000), pauses.join());
    assert.ok(new Set(settled).size > 3, pauses.join());
  });
});
