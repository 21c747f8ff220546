import assert from "node:assert/strict";
import { mock } from "node:test";
import { withProgress } from "../../../core/steps/progress.ts";
import { waitFor } from "../../../core/steps/wait.ts";

describe("progress", () => {
  beforeEach(() => mock.timers.enable({ apis: ["setTimeout", "Date"] }));
  afterEach(() => mock.timers.reset());

  it("shows before two seconds have passed, then every five, and ends with the work, also if that fails", async () => {
    const [lines, { promise, reject }] = [[], Promise.withResolvers()];
    const working = withProgress("Reading", promise, (line) => lines.push(line));
    mock.timers.tick(1000);
    assert.deepEqual(lines, []);
    for (const ms of [500, 5000]) mock.timers.tick(ms);
    reject(new Error("no answer"));
    await assert.rejects(working, /no answer/);
    mock.timers.tick(60_000);
    assert.deepEqual(lines, ["Reading (2 s)", "Reading (7 s)"]);
  });

  it("shows while a wait takes its first look, and says when that is done", async () => {
    const [lines, { promise, resolve }] = [[], Promise.withResolvers()];
    const run = { signal: new AbortController().signal, progress: (line) => lines.push(line) };
    const waiting = waitFor({ what: "ODF", stallTimeoutMs: 60_000, outstanding: () => promise, advice: "" }, run);
    mock.timers.tick(1500);
    resolve([]);
    await waiting;
    assert.deepEqual(lines, [
      "Checking what is left to wait for (2 s)",
      "Checking what is left to wait for: done in 2 s",
    ]);
  });
});
