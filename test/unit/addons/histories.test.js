import assert from "node:assert/strict";
import * as fc from "fast-check";
import { DEFAULT_NODES } from "../../../sandbox/cluster/nodes.ts";
import { addOnWorld } from "../../support/addon-world.js";
import { stackOn } from "../../support/in-process.js";
import { INFRA, SCANNER } from "../../support/kept-add-ons.js";
import { EVICTIONS_AND_LOSSES } from "../../support/services.js";

const NODES = DEFAULT_NODES.filter(({ name }) => /^(infra|worker|gpu)-[12]$/.test(name)).map((node) => ({
  ...node,
  taints: [],
}));
const OWN = { key: "own", operator: "Exists", effect: "NoSchedule" };
const STAND_INS = [
  { name: "rook", release: "1.17", cephNodes: [] },
  { name: "trident", tolerations: [OWN] },
  ...["dns", "virtualization", "scanner", "router"],
];
const DAEMON_SETS = {
  rook: "rook-ceph/csi-rbdplugin",
  trident: "trident/trident-node-linux",
  dns: "openshift-dns/dns-default",
  virtualization: "openshift-cnv/virt-handler",
  scanner: "scanner-system/scanner-agent",
};
const POOLS = [{ selector: INFRA }, { nodes: "gpu-1" }];
const OPTIONS = { allow: [...EVICTIONS_AND_LOSSES, "leftovers"], stallMs: 0 };

const step = fc.record({
  stack: fc.nat(1),
  /** Null for a destroy. */
  pool: fc.option(
    fc.record({
      taints: fc.subarray(["a=1:NoSchedule", "b:NoExecute", "c=1:NoExecute"], { maxLength: 2 }),
      keep: fc.subarray(Object.keys(DAEMON_SETS)),
      runs: fc.subarray(["router"]),
    }),
    { freq: 4 },
  ),
  writesUntilCut: fc.oneof(fc.constant(Infinity), fc.nat(8)),
  isStateLost: fc.nat(5).map((roll) => roll === 0),
});

const textOf = ({ key, value, effect = "" }) => `${key}${value ? `=${value}` : ""}:${effect}`;
const tolerationsIn = (world, word) => world.placement()[DAEMON_SETS[word]].tolerations.map(textOf).sort();

async function play(steps) {
  const world = addOnWorld(STAND_INS, { nodes: NODES });
  const original = world.snapshot();
  const defaults = new Map(Object.keys(DAEMON_SETS).map((word) => [word, tolerationsIn(world, word)]));
  let afterWrite;
  const update = (...args) => world.api.update(...args).then(afterWrite);
  const stacks = POOLS.map((_, index) => stackOn({ ...world.api, update }, `berth/${index}`));
  const applied = [null, null];

  async function run({ stack: index, pool, writesUntilCut = Infinity, isStateLost }) {
    const [stack, before] = [stacks[index], applied[index]];
    const keptThroughout = pool?.keep.filter((word) => before?.keep.includes(word) || !before?.taints[0]) ?? [];
    let writes = 0;
    afterWrite = () => {
      const taints = world.find("Node", ["infra-1", "gpu-1"][index]).spec?.taints?.map(textOf) ?? [];
      for (const word of keptThroughout) {
        const lacking = taints.filter((taint) => !tolerationsIn(world, word).includes(taint));
        assert.deepEqual(lacking, [], `${word} after ${world.writes.at(-1)}`);
      }
      assert.equal(world.nodesOf("router-default").length, 2, `the router after ${world.writes.at(-1)}`);
      if (writes++ === writesUntilCut) throw Object.assign(new Error("cut off"), { isCut: true });
    };
    const own = { ...POOLS[index], ...pool, runs: index === 0 ? pool?.runs : [] };
    const command = async () =>
      pool
        ? stack.up({ addons: { scanner: SCANNER }, pools: { own } }, OPTIONS)
        : stack.inventory && stack.destroy(OPTIONS);
    const { inventory } = stack;
    if (pool && isStateLost) stack.inventory = undefined;
    try {
      await command().catch((error) => (error.isCut ? command() : Promise.reject(error)));
      applied[index] = pool;
    } catch (error) {
      if (!error.findings?.every(({ code }) => code === "taintReplacedDuringMove")) throw error;
      stack.inventory = inventory;
    }

    for (const [word, had] of defaults) {
      const wanted = applied.flatMap((each) => (each?.keep.includes(word) ? each.taints : []));
      assert.deepEqual(tolerationsIn(world, word), [...new Set([...had, ...wanted])].sort(), word);
    }
  }

  for (const each of [...steps, { stack: 0, pool: null }, { stack: 1, pool: null }]) await run(each);
  assert.deepEqual(world.snapshot(), original);
}

describe("two stacks that keep add-ons, through any ups, destroys, cut-off runs and lost states,", () => {
  it("give each just what it had and what is wanted, never later than the taint, and restore it", () =>
    fc.assert(fc.asyncProperty(fc.array(step, { minLength: 4, maxLength: 6 }), play), {
      seed: 1,
      numRuns: 6,
      endOnFailure: true,
    }));
});
