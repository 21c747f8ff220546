import assert from "node:assert/strict";
import { tryScenarios } from "../support/scheduler-oracle.js";
import { startStage } from "../support/scheduler-stage.js";
import { scenarioOf } from "../support/scheduling-scenarios.js";

// ORACLE_RUNS=1000 plays many more scenarios, and prints figures. ORACLE_RUNS=1 ORACLE_SEED=n plays one of them again.
const { ORACLE_RUNS, ORACLE_SEED } = process.env;
const RUNS = Number(ORACLE_RUNS ?? 16);
const FIRST_SEED = Number(ORACLE_SEED ?? 1);
const AT_ONCE = 100;

function printFigures(results) {
  const tagsOf = ({ verdict, cause, obstacles = [] }) => [
    verdict,
    ...(cause && verdict !== "stuckAlready" ? [`the cause is ${cause.rule}`] : []),
    ...obstacles.map(({ rule }) => `nowhere, with nodes ruled out by ${rule}`),
  ];
  const tags = results.flatMap(({ outcomes }) =>
    outcomes.length > 0 ? [...new Set(outcomes.flatMap(tagsOf))] : "all stay",
  );
  for (const [tag, { length }] of [...Map.groupBy(tags.sort(), String)])
    console.log(`      ${String(length).padStart(5)} ${tag}`);
  for (const flag of Object.keys(results[0]).filter((key) => typeof results[0][key] === "boolean")) {
    const seeds = results.filter((result) => result[flag]).map(({ seed }) => seed);
    console.log(`      ${String(seeds.length).padStart(5)} ${flag} ${seeds.join(" ")}`);
  }
}

describe("the scheduling model, against the real scheduler", () => {
  const results = [];
  const seedsWith = (flag) => results.filter((result) => result[flag]).map(({ seed }) => seed);

  before(async function () {
    this.timeout(120_000 + RUNS * 1000);
    const stage = await startStage();
    const scenarios = Array.from({ length: RUNS }, (_, index) => scenarioOf(FIRST_SEED + index));
    while (scenarios.length > 0) results.push(...(await tryScenarios(stage, scenarios.splice(0, AT_ONCE))));
    await stage.stop();
    if (ORACLE_RUNS) printFigures(results);
  });

  it("misses no workload that a change leaves Pending", () => {
    assert.deepEqual(seedsWith("isMissed"), []);
  });

  it("disagrees with the scheduler only over its free choice of a node", () => {
    assert.deepEqual(seedsWith("breaksRule"), []);
  });

  it("refuses fewer than 1% of changes wrongly", () => {
    // In a short run, one choice of the scheduler's would be more than that.
    const seeds = seedsWith("isRefusedWrongly");
    assert.ok(seeds.length < Math.max(RUNS / 100, 2), `Seeds ${seeds.join(", ")}`);
  });
});
