import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import { GiveWay } from "../../../programs/keeper/give-way.ts";
import { WorkQueue } from "../../../programs/keeper/queue.ts";
import { Recorder } from "../../../programs/keeper/recorder.ts";
import { sharedRead } from "../../../programs/keeper/shared-read.ts";
import { until } from "../../../sandbox/cluster/until.ts";

/** A function whose calls end only when the test ends them. */
function gated() {
  const calls = [];
  return Object.assign(() => new Promise((resolve, reject) => calls.push({ resolve, reject })), { calls });
}

describe("the keeper's pacing", () => {
  it("answers those who ask during a read with one later read, also if that one fails", async () => {
    const read = gated();
    const shared = sharedRead(read);
    const first = shared();
    await setImmediate();
    const later = [shared(), shared()];
    read.calls[0].reject(new Error("lost"));
    await assert.rejects(first, /lost/);
    await setImmediate();
    read.calls[1].resolve("new");
    assert.deepEqual([await Promise.all(later), read.calls.length], [["new", "new"], 2]);
  });

  it("counts a node as visited only after a visit that began later, and never visits it twice at once", async () => {
    const visit = gated();
    const queue = new WorkQueue(visit, new AbortController().signal);
    let isVisited = false;
    void queue.add("n");
    const again = Promise.all([queue.add("n"), queue.add("n")]).then(() => (isVisited = true));
    assert.equal(visit.calls.length, 1);
    visit.calls[0].resolve(true);
    await setImmediate();
    assert.deepEqual([isVisited, visit.calls.length], [false, 2]);
    visit.calls[1].resolve(true);
    await again;
    assert.equal(visit.calls.length, 2);
  });

  it("has only the replica wait that has lost most of the races, until it wins one", async () => {
    const waits = (replica) => Promise.race([replica.wait().then(() => false), setImmediate(true)]);
    const [ahead, behind] = [new GiveWay(), new GiveWay()];
    for (const [winner, loser] of [
      [ahead, behind],
      [ahead, behind],
      [behind, ahead],
      [ahead, behind],
    ]) {
      winner.won();
      loser.lost();
    }
    assert.deepEqual([await waits(ahead), await waits(behind)], [false, true]);
    behind.won();
    assert.equal(await waits(behind), false);
  });

  it("logs each notice once, and lets a warning pass a backlog of other Events", async () => {
    const [events, lines, stop] = [[], [], new AbortController()];
    const api = { send: async (_method, _path, event) => events.push(event) };
    const recorder = new Recorder({ api, signal: stop.signal, log: (line) => lines.push(line) });
    const say = (name, type) =>
      recorder.record({ metadata: { name, uid: name } }, [{ type, reason: "R", message: "m" }]);
    for (let index = 0; index < 500; index++) say(`n${index}`, "Normal");
    say("bad", "Warning");
    say("bad", "Warning");
    assert.deepEqual([events.length, lines.length], [1, 501]);
    await until("a second Event", () => events.length > 1);
    stop.abort();
    assert.equal(events[1].involvedObject.name, "bad");
  });
});
