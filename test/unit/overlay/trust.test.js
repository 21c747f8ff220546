import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import * as fc from "fast-check";
import { inventoryText, rememberedIn, sealsText } from "../../../components/state/resources.ts";
import { read, write } from "../../../core/overlay/access.ts";
import { listsAll } from "../../../core/overlay/claimed.ts";
import { claimsOf } from "../../../core/overlay/inventory.ts";
import { readLedger, withLedger } from "../../../core/overlay/ledger.ts";
import { applyConsent } from "../../../core/report/apply-consent.ts";
import { isRefusal } from "../../../core/report/finding.ts";
import { nodeRewrite, planPools } from "../../../features/pools/index.ts";
import { parseConfig } from "../../../planner/config.ts";
import { checkLedgers } from "../../../planner/ledgers.ts";
import { released } from "../../../programs/cli/release/plan.ts";
import { freshInstall } from "../../../sandbox/stand-ins/odf/fresh-install.ts";
import { memoryWorld, odfStack } from "../../support/odf-world.js";
import { reportText, stackContext } from "../../support/reports.js";

const [WORKER, SECURE] = ["node-role.kubernetes.io/worker", "node-restriction.kubernetes.io/secure"];
const [TIER, ROLE, EVICT] = ["metadata.labels.tier", `metadata.labels[${WORKER}]`, "spec.taints(old:NoExecute)"];
const POOL = { selector: "pool", labels: { tier: "new" }, remove: { labels: WORKER, taints: "old:NoExecute" } };
const NO_EXECUTE = { key: "old", effect: "NoExecute" };
const CLAIMANT = "berth/a#berth/pools";
const ALLOWED = { consent: ["leftovers"] };

const newNode = (labels, name = "n") => ({
  metadata: { name, uid: randomUUID(), labels: { pool: "", ...labels }, annotations: {} },
  spec: {},
});

describe("a ledger that somebody can edit", () => {
  let nodes;
  const valueIn = (slot) => read(nodes[0], slot);
  const codesOf = ({ findings }) => findings.map(({ level, code }) => `${level} ${code}`);

  function editRow(slot, fields) {
    const ledger = readLedger(nodes[0]);
    const entries = { ...ledger.entries, [slot]: { ...ledger.entries[slot], ...fields } };
    nodes[0] = withLedger(nodes[0], { ...ledger, entries });
  }

  /** A component's pools on `nodes`, with its inventory stored as Pulumi's state has it. */
  function stackOf(owner = "berth/a", component = "berth") {
    const self = {
      state: undefined,
      /** `meanwhile` comes between the plan and the writes. `isKilled` stops the run there. */
      run(pools, { consent = [], meanwhile, isKilled, declared = [component] } = {}) {
        const stack = { ...stackContext(owner), component, consent };
        const config = parseConfig({ pools }, stack.cluster);
        const inventory = self.state && rememberedIn(self.state).inventory;
        const { overlay, work } = planPools({ stack, pools: config.pools, runsNodeservice: true }, nodes);
        const goal = { stack, config, inventory, declared };
        const findings = applyConsent(checkLedgers(goal, [overlay], overlay, inventory?.claims ?? []), consent);
        const claims = claimsOf([overlay], inventory?.claims ?? [], consent);
        if (!findings.some(isRefusal)) {
          self.state = { __inventory: inventoryText({ claims }, []), __seals: sealsText({ claims }) };
          meanwhile?.();
          if (!isKilled) nodes = nodes.map(nodeRewrite(JSON.parse(JSON.stringify(work)), stack));
        }
        const isNews = !listsAll(inventory?.claims ?? [], claims);
        return { findings, isNews, text: reportText({ changes: [], findings }) };
      },
      up: (pool = POOL, options = undefined) => self.run({ p: pool }, options),
      destroy: (options) => self.run({}, options),
    };
    return self;
  }

  let stack;
  beforeEach(() => {
    nodes = [newNode({ tier: "old" })];
    stack = stackOf();
  });

  const FORGERIES = {
    "another former value": [TIER, "forged"],
    "a label that a kubelet may not set": [ROLE, ""],
    "a taint that evicts": [EVICT, NO_EXECUTE],
  };
  for (const [what, [slot, before]] of Object.entries(FORGERIES)) {
    it(`gets ${what} written only with consent, however many ups come first`, () => {
      stack.up();
      editRow(slot, { before });
      for (const tier of ["new", "newer", "newest"]) {
        assert.deepEqual(codesOf(stack.up({ ...POOL, labels: { tier } })), ["warning rowInDoubt"]);
      }
      assert.deepEqual(codesOf(stack.destroy()), ["refusal rowNotVouchedFor"]);
      assert.deepEqual(codesOf(stack.up({ selector: "pool" })), ["refusal rowNotVouchedFor"]);
      assert.notDeepEqual(valueIn(slot), before);
      assert.deepEqual(codesOf(stack.destroy(ALLOWED)), ["warning rowNotVouchedFor"]);
      assert.deepEqual(valueIn(slot), before);
    });

    it(`does not get ${what} taken in by consent for another node`, () => {
      stack.up();
      editRow(slot, { before });
      assert.deepEqual(codesOf(stack.up(POOL, { consent: ["leftovers:other"] })), ["warning rowInDoubt"]);
      assert.deepEqual(codesOf(stack.destroy({ consent: ["leftovers:other"] })), ["refusal rowNotVouchedFor"]);
      assert.deepEqual(codesOf(stack.up(POOL, { consent: ["leftovers:n"] })), ["warning rowNotVouchedFor"]);
      assert.deepEqual(codesOf(stack.destroy()), []);
    });

    it(`does not get ${what} written by an edit between the plan and the write`, () => {
      stack.up();
      const meanwhile = () => editRow(slot, { before });
      assert.throws(() => stack.destroy({ meanwhile }), /has changed since berth checked it/);
    });
  }

  it("is shown with its values, and counts again once it is corrected", () => {
    stack.up();
    editRow(TIER, { before: "forged" });
    assert.match(
      stack.destroy().text,
      /label tier was "forged" before berth set it to "new", but .*, on: n\.\n.*=leftovers/,
    );
    editRow(TIER, { before: "old" });
    assert.deepEqual([codesOf(stack.destroy()), valueIn(TIER)], [[], "old"]);
  });

  it("is shown without a value that is, or may be, a secret", () => {
    stack.up({ ...POOL, annotations: { token: "hushed" } });
    editRow(TIER, { before: "hushed", secret: true });
    editRow("metadata.annotations.token", { before: "hushed" });
    const { text, findings } = stack.destroy();
    assert.deepEqual([findings.length, text.includes("hushed")], [2, false]);
  });

  it("cannot have a value taken off that was there before berth, or that somebody has put there since", () => {
    nodes = [newNode({ tier: "new" })];
    stack.up();
    editRow(TIER, { before: undefined });
    assert.deepEqual(codesOf(stack.destroy()), ["refusal rowNotVouchedFor"]);
    nodes = [write(nodes[0], TIER, "theirs")];
    editRow(TIER, { before: "new", wrote: "theirs" });
    assert.deepEqual(codesOf(stack.destroy()), ["refusal rowNotVouchedFor"]);
  });

  it("gains nothing by naming another claimant for a while", () => {
    stack.up();
    editRow(TIER, { before: "forged", by: ["nobody#berth/pools"] });
    stack.up();
    const meanwhile = () => editRow(TIER, { by: [CLAIMANT] });
    assert.throws(() => stack.destroy({ meanwhile }), /has changed since berth checked it/);
    assert.deepEqual(codesOf(stack.destroy()), ["refusal rowNotVouchedFor"]);
  });

  it("cannot have an original taken off by naming another claimant for one up", () => {
    nodes = [newNode({ tier: "new" })];
    stack.up();
    editRow(TIER, { before: undefined, by: ["nobody#berth/pools"] });
    stack.up();
    editRow(TIER, { by: [CLAIMANT] });
    assert.deepEqual(codesOf(stack.destroy()), ["refusal rowNotVouchedFor"]);
  });

  it("is not doubted where another stack has claimed what this one had let go of", () => {
    const [other, pool] = [stackOf("berth/b"), { selector: "pool", labels: { tier: "theirs" } }];
    for (const each of [POOL, { selector: "pool" }]) stack.up(each);
    other.up(pool);
    assert.deepEqual(codesOf(stack.up(pool)), ["note rowTakenIn"]);
  });

  it("cannot slip in a former value through a row that seems to change nothing", () => {
    editRow(ROLE, { before: "forged", wrote: "forged", by: [CLAIMANT] });
    stack.up();
    assert.deepEqual(codesOf(stack.destroy()), ["refusal rowNotVouchedFor"]);
  });

  it("shows what a leftover would put back", () => {
    stack.up({ selector: "pool" });
    editRow(TIER, { before: "forged", wrote: "old", by: [CLAIMANT] });
    assert.deepEqual(codesOf(stack.destroy()), ["refusal leftovers", "refusal rowNotVouchedFor"]);
  });

  describe("and a selector", () => {
    const pools = { secure: { selector: SECURE, labels: { "node-role.kubernetes.io/vault": "" }, mayBeEmpty: true } };
    const slot = `metadata.labels[${SECURE}]`;

    for (const claimant of ["berth/a#nobody/pools", "berth/a#berth/nothing"]) {
      it(`does not get a node into a pool by a row of ${claimant}`, () => {
        stack.run(pools);
        editRow(slot, { before: "yes", by: [claimant] });
        assert.deepEqual(codesOf(stack.run(pools)), ["refusal rowNotVouchedFor"]);
      });
    }

    it("does not get a node into a pool by a row that the stack keeps", () => {
      const both = { ...pools, open: { selector: "pool", remove: { labels: SECURE } } };
      stack.run(both);
      editRow(slot, { before: "yes" });
      assert.ok(codesOf(stack.run(both)).includes("refusal rowNotVouchedFor"));
    });

    it("goes by the row of another component of the program", () => {
      nodes = [newNode({ [SECURE]: "yes" })];
      stackOf("berth/a", "other").up({ selector: "pool", remove: { labels: SECURE } });
      assert.deepEqual(codesOf(stack.run(pools, { declared: ["berth", "other"] })), []);
    });

    it("does not lose a label, nor a destroy an original, to the nodeservice's record of its defaults", () => {
      nodes = [newNode({ [SECURE]: "yes", tier: "old" })];
      nodes[0].metadata.annotations["berth/defaults"] = JSON.stringify({ labels: nodes[0].metadata.labels });
      stack.up({ selector: SECURE, labels: { tier: "new" } });
      assert.equal(valueIn(TIER), "new");
      stack.destroy();
      assert.equal(valueIn(TIER), "old");
    });
  });

  /** Each gives a stack whose state has not seen the rows made. */
  const NEWCOMERS = {
    "a second stack"() {
      const second = stackOf("berth/b");
      return { heir: second, afterUp: () => stack.destroy() };
    },
    "a renamed component": () => ({ heir: stackOf("berth/a", "renamed"), afterUp: () => stack.destroy() }),
    "a stack whose state is lost": () => ({ heir: stackOf() }),
    "a stack whose state has no seals": () => (delete stack.state.__seals, { heir: stack }),
    "a stack whose node was made anew, and written by somebody else"() {
      nodes = [{ ...nodes[0], metadata: { ...nodes[0].metadata, uid: "anew" } }];
      return { heir: stack };
    },
  };
  for (const [who, arrive] of Object.entries(NEWCOMERS)) {
    it(`is shown to ${who}, which from then on vouches for it`, () => {
      stack.up();
      const { heir, afterUp } = arrive();
      assert.match(heir.up().text, /^To undo this later, .* berth\/ledger, which says that the label tier was "old"/);
      assert.deepEqual([codesOf(heir.up()), afterUp?.().findings ?? []], [[], []]);
      editRow(TIER, { before: "forged" });
      assert.deepEqual(codesOf(heir.destroy()), ["refusal rowNotVouchedFor"]);
      editRow(TIER, { before: "old" });
      assert.deepEqual([codesOf(heir.destroy()), valueIn(TIER)], [[], "old"]);
    });

    it(`needs one consent from ${who} for what a kubelet could not write itself`, () => {
      nodes = [write(newNode({ [WORKER]: "" }), EVICT, NO_EXECUTE)];
      stack.up();
      const { heir, afterUp } = arrive();
      assert.deepEqual(codesOf(heir.up()), ["warning rowInDoubt", "warning rowInDoubt"]);
      assert.deepEqual(afterUp?.().findings ?? [], []);
      assert.deepEqual(codesOf(heir.destroy()), ["refusal rowNotVouchedFor", "refusal rowNotVouchedFor"]);
      assert.ok(heir.up(POOL, ALLOWED).isNews);
      assert.deepEqual([codesOf(heir.destroy()), valueIn(ROLE), valueIn(EVICT)], [[], "", NO_EXECUTE]);
    });
  }

  it("gives back what another stack has since taken off for both, with consent only if a kubelet could not", () => {
    function destroyBoth(key) {
      [nodes, stack] = [[newNode()], stackOf()];
      const [pool, other] = [{ selector: "pool", remove: { labels: key } }, stackOf("berth/b")];
      for (const each of [stack, other]) each.up(pool);
      nodes[0].metadata.labels[key] = "theirs";
      other.up(pool);
      return [codesOf(other.destroy()), codesOf(stack.destroy()), nodes[0].metadata.labels[key]];
    }
    assert.deepEqual(destroyBoth("late"), [[], ["note rowTakenIn"], "theirs"]);
    assert.deepEqual(destroyBoth(WORKER), [[], ["refusal rowNotVouchedFor"], undefined]);
  });

  it("gets no toleration that it alone tells of moved from Rook's ConfigMap to the StorageCluster", async () => {
    const world = memoryWorld(freshInstall({ release: "4.17" }));
    const row = (field, key) => [
      `data.CSI_PLUGIN_TOLERATIONS(${key})`,
      { [field]: { key, operator: "Exists" }, by: ["nobody#berth/odf"] },
    ];
    const entries = Object.fromEntries([row("wrote", "forged-1"), row("before", "forged-2")]);
    const annotations = { "berth/ledger": JSON.stringify({ format: 1, entries }) };
    world.edit("ConfigMap", "rook-ceph-operator-config", { metadata: { annotations } });
    await odfStack(world).up({ odf: { nodePluginTolerations: "xyz:NoSchedule" } });
    const { tolerations } = world.find("StorageCluster").spec.placement["csi-plugin"];
    assert.deepEqual(
      tolerations.map(({ key }) => key),
      ["xyz"],
    );
  });

  it("can have berth release change no value", () => {
    const slot = "spec.placement.mds.tolerations(a)";
    const ledger = { entries: { [slot]: { by: [CLAIMANT] } }, created: ["spec.placement.mds"], texts: {} };
    const object = { metadata: { name: "n", annotations: {} }, spec: { placement: { mds: {} } } };
    assert.deepEqual(released(withLedger(object, ledger), { owner: "berth/a" }), object);
  });

  it("raises no doubt while nobody edits it, whichever runs are killed and whatever drifts", async () => {
    const value = fc.constantFrom("1", "2", undefined);
    const step = fc.oneof(
      fc.record({ wish: fc.constantFrom("1", "2", "absent", undefined), isKilled: fc.boolean() }),
      fc.record({ at: fc.nat(2), drift: value }),
      fc.record({ at: fc.nat(2), anew: value, isNew: fc.constant(true) }),
    );
    const poolFor = (wish) =>
      wish === "absent" ? { remove: { labels: WORKER } } : { labels: wish ? { [WORKER]: wish } : {} };
    const nodeWith = (role, index) => write(newNode({}, `n${index}`), ROLE, role);
    await fc.assert(
      fc.property(fc.tuple(value, value, value), fc.array(step, { maxLength: 10 }), (start, steps) => {
        [nodes, stack] = [start.map(nodeWith), stackOf()];
        const doubts = ({ findings }) => findings.filter(({ code }) => code !== "ledgerLost");
        for (const { wish, isKilled, at, drift, anew, isNew } of steps) {
          if (at !== undefined) nodes[at] = isNew ? nodeWith(anew, at) : write(nodes[at], ROLE, drift);
          else assert.deepEqual(doubts(stack.up({ selector: "pool", ...poolFor(wish) }, { isKilled })), []);
        }
        assert.deepEqual(doubts(stack.destroy()), []);
      }),
      { seed: 1, numRuns: 150 },
    );
  });

  it("raises no doubt between two stacks that share a plain label, whatever drifts", async () => {
    const value = fc.constantFrom("1", "2", undefined, undefined);
    const wish = fc.constantFrom("1", "absent", "absent", "absent", undefined);
    const step = fc.record({ drift: value, who: fc.nat(1), wish });
    const poolFor = (wish) =>
      wish === "absent" ? { remove: { labels: "tier" } } : { labels: wish ? { tier: wish } : {} };
    const assertNoDoubt = ({ findings, text }) => assert.ok(!findings.some(({ level }) => level !== "note"), text);
    await fc.assert(
      fc.property(fc.array(step, { maxLength: 8 }), (steps) => {
        nodes = [newNode()];
        const [stacks, wishes] = [[stackOf(), stackOf("berth/b")], []];
        for (const { who, wish, drift } of steps) {
          nodes = [write(nodes[0], TIER, drift)];
          if (!wish || (wishes[1 - who] ?? wish) === wish)
            assertNoDoubt(stacks[who].up({ selector: "pool", ...poolFor((wishes[who] = wish)) }));
        }
        for (const each of stacks) assertNoDoubt(each.destroy());
      }),
      { seed: 1, numRuns: 150 },
    );
  });

  it("costs state a few bytes for each node, all apart from the inventory, and no update when nothing has changed", () => {
    const bytesPerNode = (tierOf) => {
      [nodes, stack] = [Array.from({ length: 200 }, (_, at) => newNode({ tier: tierOf(at) }, `n${at}`)), stackOf()];
      stack.up();
      assert.equal(stack.up().isNews, false);
      assert.doesNotMatch(stack.state.__inventory, /seals|former/);
      return stack.state.__seals.length / nodes.length;
    };
    assert.ok(bytesPerNode(() => "former") < 5);
    assert.ok(bytesPerNode((at) => `former-${at}`) < 17);
  });
});
