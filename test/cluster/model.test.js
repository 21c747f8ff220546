import assert from "node:assert/strict";
import * as fc from "fast-check";
import { useCluster } from "../support/cluster.js";
import { NO_PREVIEW, succeeds } from "../support/snapshot.js";
import { newStack } from "../support/stack.js";

// `npm run test:model` runs many more histories, from a new seed.
const RUNS = Number(process.env.MODEL_RUNS ?? 1);
const SEED = Number(process.env.MODEL_SEED ?? (process.env.MODEL_RUNS ? Date.now() % 1e6 : 7));

const NODES = [
  { name: "a", labels: { left: "", one: "0" }, taints: [{ key: "one", value: "0", effect: "NoSchedule" }] },
  { name: "b", labels: { left: "", two: "1" } },
  { name: "c" },
];
const MEMBERS = { left: ["a", "b"], "!left": ["c"], "kubernetes.io/os": ["a", "b", "c"] };
const SLOTS = ["label one", "label two", "taint one", "taint two"];

/** The model's view of a cluster: by `node kind key`, the value. */
async function stateOf(cluster) {
  const entries = (await cluster.list("/api/v1/nodes")).flatMap(
    ({ metadata: { name, labels }, spec: { taints = [] } }) => [
      ...Object.entries(labels).map(([key, value]) => [`${name} label ${key}`, value]),
      ...taints.map(({ key, value }) => [`${name} taint ${key}`, value]),
    ],
  );
  return Object.fromEntries(entries);
}

/** A wish maps slots to a value, or to null for "must be absent". */
function configOf({ selector, wish }) {
  const of = (kind, isRemoval) =>
    Object.entries(wish).flatMap(([slot, value]) =>
      slot.startsWith(kind) && (value === null) === isRemoval ? [[slot.split(" ")[1], value]] : [],
    );
  const remove = {
    labels: of("label", true).map(([key]) => key),
    taints: of("taint", true).map(([key]) => `${key}:NoSchedule`),
  };
  const taints = of("taint", false).map(([key, value]) => `${key}=${value}:NoSchedule`);
  return { pools: { p: { selector, labels: Object.fromEntries(of("label", false)), taints, remove } } };
}

const claimsOf = ({ selector, wish }) =>
  Object.fromEntries(
    MEMBERS[selector].flatMap((node) => Object.entries(wish).map(([slot, value]) => [`${node} ${slot}`, value])),
  );

const withoutAbsent = (state) => Object.fromEntries(Object.entries(state).filter(([, value]) => value !== null));

/** The state after the changes that a preview printed. */
function asPreviewed(state, output) {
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

async function editAsOther(cluster, place, value) {
  const [node, kind, key] = place.split(" ");
  if (kind === "label") return cluster.patch(`/api/v1/nodes/${node}`, { metadata: { labels: { [key]: value } } });
  const others = ((await cluster.node(node)).spec.taints ?? []).filter((taint) => taint.key !== key);
  await cluster.patch(`/api/v1/nodes/${node}`, {
    spec: { taints: value ? [...others, { key, value, effect: "NoSchedule" }] : others },
  });
}

const value = fc.constantFrom("1", "1", "2", null);
const stackName = fc.constantFrom("x", "y");
const step = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.record({
      up: stackName,
      selector: fc.constantFrom(...Object.keys(MEMBERS)),
      wish: fc.dictionary(fc.constantFrom(...SLOTS), value, { minKeys: 1, maxKeys: 3 }),
    }),
  },
  { weight: 1, arbitrary: fc.record({ destroy: stackName }) },
  {
    weight: 4,
    arbitrary: fc.record({
      node: fc.constantFrom("a", "b", "c"),
      slot: fc.constantFrom(...SLOTS, "label theirs", "taint theirs"),
      value: fc.constantFrom("9", null),
    }),
  },
);

async function play(steps) {
  const cluster = await useCluster({ nodes: NODES });
  const stacks = { x: await newStack(cluster, {}, { name: "x" }), y: await newStack(cluster, {}, { name: "y" }) };
  // What the cluster would be with no berth, what each stack holds, and others' edits to what is held.
  const [base, claims, drift] = [await stateOf(cluster), { x: {}, y: {} }, new Map()];
  const held = () => ({ ...claims.x, ...claims.y });

  function settle(name, next) {
    const before = held();
    claims[name] = next;
    for (const [place, theirs] of drift) {
      // Fixed drift is gone, unless the slot had always been empty. Drift that is let go of stays.
      const isKept =
        place in next
          ? before[place] === null && (base[place] ?? null) === null
          : !(place in held()) && theirs !== before[place];
      if (isKept) base[place] = theirs;
      if (place in next || !(place in held())) drift.delete(place);
    }
  }

  for (const { up, destroy, node, slot, value: theirs, ...pool } of [...steps, { destroy: "x" }, { destroy: "y" }]) {
    if (node) {
      const place = `${node} ${slot}`;
      await editAsOther(cluster, place, theirs);
      if (place in held()) drift.set(place, theirs);
      else base[place] = theirs;
    } else if (destroy) {
      await succeeds(stacks[destroy].destroy(NO_PREVIEW));
      settle(destroy, {});
    } else {
      const [wanted, others] = [claimsOf(pool), claims[up === "x" ? "y" : "x"]];
      const before = await stateOf(cluster);
      await stacks[up].configure(configOf(pool));
      const { ok, output } = await stacks[up].up();
      assert.equal(
        ok,
        !Object.keys(wanted).some((place) => place in others && others[place] !== wanted[place]),
        output,
      );
      if (ok)
        assert.deepEqual(
          await stateOf(cluster),
          asPreviewed(before, output.slice(0, output.indexOf("Updating ("))),
          output,
        );
      if (ok) settle(up, wanted);
    }
    assert.deepEqual(await stateOf(cluster), withoutAbsent({ ...base, ...held(), ...Object.fromEntries(drift) }));
  }
  assert.doesNotMatch(
    JSON.stringify(await cluster.list("/api/v1/nodes"), ["metadata", "annotations", "berth/ledger"]),
    /berth/,
  );
}

describe("random histories of two stacks and another writer, through the engine", () => {
  it(`lose no foreign entry, do what preview showed, and end at the start plus the other's edits (seed ${SEED})`, async function () {
    this.timeout(RUNS * 180_000);
    await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 12, maxLength: 12 }), play), {
      seed: SEED,
      numRuns: RUNS,
      unbiased: true,
      endOnFailure: true,
    });
  });
});
