import assert from "node:assert/strict";
import { claimsOf, declare, driven, rolloutOf, upInline } from "../support/driving.js";
import { fitted, historyOf } from "../support/histories.js";
import { Model, withoutAbsent } from "../support/model.js";
import { POD_NODE, useModelCluster } from "../support/model-cluster.js";
import { fails, NO_PREVIEW } from "../support/snapshot.js";
import { newStack } from "../support/stack.js";

// `npm run test:model` runs many more histories, from a new seed. MODEL_RUNS=1 MODEL_SEED=n plays one of them again.
const { MODEL_RUNS, MODEL_SEED } = process.env;
const RUNS = Number(MODEL_RUNS ?? 2);
const FIRST_SEED = Number(MODEL_SEED ?? (MODEL_RUNS ? Date.now() % 1e6 : 81827));
const SEEDS = Array.from({ length: RUNS }, (_, index) => FIRST_SEED + index);

const WAYS = ["target", "replace", "rename", "retype", "move", "inline"];

function settingsOf({ selector, odf, wish }) {
  const of = (kind, isRemoval) =>
    Object.entries(wish).flatMap(([slot, value]) =>
      slot.startsWith(kind) && (value === null) === isRemoval ? [[slot.split(" ")[1], value]] : [],
    );
  const remove = {
    labels: of("label", true).map(([key]) => key),
    taints: of("taint", true).map(([key]) => `${key}:NoSchedule`),
  };
  const taints = of("taint", false).map(([key, value]) => `${key}=${value}:NoSchedule`);
  return { pools: { p: { selector, odf, labels: Object.fromEntries(of("label", false)), taints, remove } } };
}

async function drive(stack, { way, resources, isInline, pool, shape }) {
  if (way === "destroy") return stack.destroy(NO_PREVIEW);
  const [claims, rollout] = [claimsOf(shape.name), rolloutOf(shape.name)];
  const urns = { claims: [claims], rollout: [rollout], both: [claims, rollout], all: ["**"] };
  const [component, options] = [{ ...shape, settings: settingsOf(pool) }, resources ? { [way]: urns[resources] } : {}];
  await declare(stack, component);
  return isInline ? upInline(stack, component, options) : stack.up(driven(options));
}

/** The state after the changes that a run showed as its plan. */
function asShown(state, output) {
  const next = { ...state };
  let nodes = [];
  for (const line of output.slice(output.indexOf("Diagnostics:")).split("\n")) {
    nodes = /^ {4}(?:Node|\d+ Nodes:) (.*)/.exec(line)?.[1].split(", ") ?? nodes;
    const [, subject, from, to] = /^ {6}(label \w+|taint): (\S+) → (\S+)/.exec(line) ?? [];
    if (!subject) continue;
    const slot = subject === "taint" ? `taint ${/(\w+)=/.exec(from + to)[1]}` : subject;
    const value = (text) => (text === "(none)" ? null : text.replace(/^\w+=|:NoSchedule/g, ""));
    for (const node of nodes) {
      assert.equal(state[`${node} ${slot}`] ?? null, value(from), line);
      next[`${node} ${slot}`] = value(to);
    }
  }
  return withoutAbsent(next);
}

/** Holds the result of a run against the model, and gives the model that follows. */
async function check(world, model, run, { writes, ...result }) {
  const refusals = model.refusalsOf(run);
  if (result.ok) assert.ok(!refusals.some(({ isCertain }) => isCertain), "it had to be refused");
  else {
    assert.notDeepEqual(refusals, [], "it failed, and nothing called for a refusal");
    await fails(result, new RegExp(refusals.map(({ says }) => says).join("|")));
  }
  if (!result.ok || model.isIdle(run)) assert.deepEqual(writes, [], "it had to write nothing");

  const applied = result.ok && !(run.way === "target" && run.resources === "claims");
  const next = applied ? model.after(run.stack, run.pool) : model;
  const state = await world.state();
  // Promises 1 and 5: all of others' is there, and of berth's only what is still wanted.
  assert.deepEqual(state, next.state);
  await world.assertTolerations(next.tolerations);
  // Promise 2.
  if (applied && run.pool) assert.deepEqual(state, asShown(model.state, result.output), "it did what it did not show");
  // Promises 3 and 4: at no moment did a pool's taint, or any on the pod's node, keep the CSI plugins away.
  const isGuarded = ({ key, value }, node) =>
    (node === model.podNode && model.serves(node)) ||
    [model, next].every((either) => either.covers(node, `${key}=${value}`));
  assert.deepEqual(world.replay(isGuarded).gaps, []);
  if (next.podNode && next.serves(next.podNode)) await world.assertPluginsReady(next.podNode);
  return next;
}

/** Plays a history and destroys its stacks. `note` is told of each run, and whether it succeeded. */
async function play(world, history, note) {
  const { cluster } = world;
  const [stacks, shapes, steps] = [{}, {}, []];
  let model = new Model(world.base, POD_NODE);
  let isSettled = false;

  async function edit({ node, slot, value, podNode, hasExtraToleration }) {
    isSettled = false;
    if (node) {
      await world.editNode(`${node} ${slot}`, value);
      model.editAsOther(`${node} ${slot}`, value);
    } else if (!podNode) await world.setExtraToleration(hasExtraToleration);
    else if (model.serves(podNode)) await world.movePod((model.podNode = podNode));
  }

  async function perform(drawn) {
    const name = drawn.stack;
    const run = fitted(drawn, model.pools[name], shapes[name] ?? { type: "NodePools", name: "n" });
    stacks[name] ??= await newStack(cluster, {}, { name });
    if (!isSettled) await cluster.settled();
    world.replay(); // what the other writer did is not berth's doing

    let result;
    const writes = await cluster.writesDuring(async () => (result = await drive(stacks[name], run)));
    await cluster.settled();
    isSettled = true;
    steps.push({ ...run, ok: result.ok });
    note(run, result.ok);
    result.writes = writes.map(({ verb, path }) => `${verb} ${path}`);
    model = await check(world, model, run, result).catch((error) => {
      const story = steps.map((step) => JSON.stringify(step)).join("\n");
      throw new Error(`The last of these steps went wrong:\n${story}\n\n${result.output}`, { cause: error });
    });
    // After a refusal, the user takes the edit of the program back.
    if (result.ok) shapes[name] = run.shape;
    if (result.ok && run.way === "destroy") delete stacks[name];
    return result.ok;
  }

  for (const step of history) {
    if (!step.stack) await edit(step).then(() => steps.push(step));
    else if (step.way !== "destroy" || stacks[step.stack]) await perform(step);
  }
  for (const stack of Object.keys(stacks)) {
    if (await perform({ stack, way: "destroy" })) continue;
    await world.movePod((model.podNode = undefined));
    await perform({ stack, way: "destroy" });
  }
  await world.assertRestored();
}

describe("random histories of two stacks and another writer, however Pulumi is driven", () => {
  const counts = {};
  const played = new Set();
  let world;

  function count({ way, resources, isInline }, ok) {
    for (const name of [way, resources && `${way} ${resources}`, isInline && "inline"].filter(Boolean)) {
      counts[name] ??= { drawn: 0, refused: 0 };
      counts[name].drawn += 1;
      counts[name].refused += Number(!ok);
    }
  }

  afterEach(function () {
    if (this.currentTest.isFailed()) world = undefined;
  });

  after(() => {
    if (MODEL_RUNS) console.table(Object.fromEntries(Object.entries(counts).sort(([a], [b]) => a.localeCompare(b))));
  });

  async function playSeed(seed) {
    world ??= await useModelCluster();
    await play(world, await historyOf(seed), count);
    played.add(seed);
  }

  for (const [index, seed] of SEEDS.entries()) {
    it(`keep the promises at each step, and end at the start (${index + 1} of ${RUNS}, seed ${seed})${index > 0 ? " [long]" : ""}`, () =>
      playSeed(seed));
  }

  if (!MODEL_RUNS && !MODEL_SEED) {
    it("have between them succeeded in each way of driving [long]", async () => {
      // A filter on test names may have left some of the histories out.
      for (const seed of SEEDS) if (!played.has(seed)) await playSeed(seed);
      const missing = WAYS.filter((way) => !(counts[way]?.drawn > counts[way]?.refused));
      assert.deepEqual(missing, [], "choose another first seed");
    });
  }
});
