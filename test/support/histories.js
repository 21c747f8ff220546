import * as fc from "fast-check";
import { MEMBERS } from "./model.js";

const SLOTS = ["label one", "label two", "taint one", "taint two"];

const weighted = (...choices) => fc.oneof(...choices.map(([weight, arbitrary]) => ({ weight, arbitrary })));
const node = fc.constantFrom(...MEMBERS.side);

const pool = fc.record({
  selector: fc.constantFrom(...Object.keys(MEMBERS)),
  odf: fc.constantFrom("mount", "mount", "mount", "mount", "none"),
  wish: fc.dictionary(fc.constantFrom(...SLOTS), fc.constantFrom("1", "1", "2", null), { minKeys: 1, maxKeys: 3 }),
});

const way = (name, ...resources) =>
  fc.record({ way: fc.constant(name), ...(resources.length > 0 && { resources: fc.constantFrom(...resources) }) });

/** `change` says what becomes of the stack's pool: it is kept, extended by the drawn wish, or swapped. */
const up = (stack, driving) =>
  fc
    .tuple(
      fc.record({
        stack,
        pool,
        change: fc.constantFrom("keep", "extend", "extend", "swap", "swap"),
        isInline: fc.constantFrom(false, false, false, false, true),
      }),
      driving,
    )
    .map((parts) => Object.assign({}, ...parts));

const anyStack = fc.constantFrom("x", "x", "x", "y");
const anyWay = weighted(
  [2, way("plain")],
  [3, way("target", "rollout", "claims", "both")],
  [3, way("replace", "rollout", "claims", "both", "all")],
  [2, way("rename")],
  [2, way("retype")],
  [2, way("move")],
);
const run = weighted([12, up(anyStack, anyWay)], [1, fc.record({ stack: anyStack, way: fc.constant("destroy") })]);

const slot = fc.constantFrom(...SLOTS, "label theirs", "taint theirs");
const edit = weighted(
  [6, fc.record({ node, slot, value: fc.constantFrom("9", null) })],
  [1, fc.record({ hasExtraToleration: fc.boolean() })],
  [2, fc.record({ podNode: node })],
);

const round = (command) => fc.tuple(fc.array(edit, { maxLength: 2 }), command);
const history = fc.tuple(round(up(fc.constant("x"), way("plain"))), round(run), round(run), round(run));

/** Four runs of Pulumi, which have a `stack`, with the other writer's edits between them. */
export async function historyOf(seed) {
  const [rounds] = await fc.sample(history, { seed, numRuns: 1, unbiased: true });
  return rounds.flat(2);
}

const RESHAPINGS = {
  rename: ({ name }) => ({ name: name === "n" ? "m" : "n" }),
  retype: ({ type }) => ({ type: type === "Berth" ? "NodePools" : "Berth" }),
  move: ({ parent }) => ({ parent: parent ? undefined : "Platform" }),
};

/**
 * Fits a drawn run to its stack. `last` is the pool that the stack has applied, and `shape` the type, name and parent
 * of its component. A stack that is not up can only be run plainly.
 */
export function fitted({ stack, pool, change, isInline, ...driving }, last, shape) {
  if (driving.way === "destroy") return { stack, ...driving, shape };
  if (!last) return { stack, way: "plain", isInline, pool, shape };
  const pools = { keep: last, extend: { ...last, wish: { ...pool.wish, ...last.wish } }, swap: pool };
  return {
    stack,
    ...driving,
    isInline,
    pool: pools[change],
    shape: { ...shape, ...RESHAPINGS[driving.way]?.(shape) },
  };
}
