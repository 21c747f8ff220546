import { cached } from "../../base/cache.ts";
import { onCoreResources } from "../../core/installs/manifest.ts";
import { LEDGER_ANNOTATION } from "../../core/overlay/ledger.ts";
import type { Match } from "../../kube/node-match.ts";
import type { Requirement, Taint } from "../../kube/objects.ts";
import { NOT_READY, taintId, taintText } from "../../kube/taints.ts";
import { DEFAULTS_ANNOTATION, FILLED } from "../nodeservice/contract/defaults.ts";
import { labelSlot, type NodePool, taintSlot } from "../pools/contract/model.ts";
import type { KeeperTable } from "./contract/table.ts";

// A Node is born with the taint `NOT_READY`. The hold is an admission policy that refuses to let it go too early.

/** CEL parses up to 100,000 characters, and a node's name has up to 253. */
const NAMES_IN_A_LIST = 350;

/** JSON's strings and lists of them are CEL's too, so text from the config stays text. */
const literal = (value: string | readonly string[]): string => JSON.stringify(value);

/** Gives the reference to a variable with this expression. */
type Define = (expression: string) => string;

/** The taints that a node of the pool is held for. */
export function heldTaints({ taints }: NodePool): Taint[] {
  return taints.filter(({ effect }) => effect !== "PreferNoSchedule");
}

export function heldPools({ keepsPools, pools }: KeeperTable): NodePool[] {
  return keepsPools ? pools.filter((pool) => heldTaints(pool).length > 0) : [];
}

function meets({ key, operator, values = [] }: Requirement): string {
  const [has, value] = [`${literal(key)} in variables.labels`, `variables.labels[${literal(key)}]`];
  const compares = (sign: string): string =>
    `(${has} && ${value}.matches("^[0-9]+$") && double(${value}) ${sign} double(${literal(values[0] ?? "")}))`;
  const isIn = `(${has} && ${value} in ${literal(values)})`;
  const others = { In: isIn, NotIn: `!${isIn}`, DoesNotExist: `!(${has})`, Gt: compares(">"), Lt: compares("<") };
  return (others as Record<string, string>)[operator] ?? has;
}

function isNamed(names: readonly string[], define: Define): string {
  const lists = Array.from({ length: Math.ceil(names.length / NAMES_IN_A_LIST) }, (_, index) =>
    names.slice(index * NAMES_IN_A_LIST, (index + 1) * NAMES_IN_A_LIST),
  );
  return `(${lists.map((list) => define(`object.metadata.name in ${literal(list)}`)).join(" || ") || "false"})`;
}

const records = (record: string, key: string): string => `variables.${record}.contains(${literal(`${literal(key)}:`)})`;

/**
 * CEL sees berth's own labels, and a pool's selector does not. A node on which berth has written a label that the
 * selector reads has had its turn already, and counts as outside the pool.
 */
function isOwnLabel(key: string, { pools, runsNodeservice }: KeeperTable): string[] {
  const isWritten = pools.some(({ labels, remove }) => Object.hasOwn(labels, key) || remove.labels.includes(key));
  return [
    ...(isWritten ? [records("ledger", labelSlot(key))] : []),
    ...(runsNodeservice && FILLED.labels.includes(key) ? [records("defaults", key)] : []),
  ];
}

function isMember(match: Match, table: KeeperTable, define: Define): string {
  if ("names" in match) return isNamed(match.names, define);
  const { requirements, except = [] } = match;
  const exceptions = [
    ...(except.length > 0 ? [isNamed(except, define)] : []),
    ...requirements.flatMap(({ key }) => isOwnLabel(key, table)),
  ];
  return [...requirements.map(meets), ...exceptions.map((each) => `!${each}`)].join(" && ");
}

/** A taint that is only in the ledger was taken off by an admin, and must not hold the node after a reboot. */
function mayOpen(pool: NodePool, table: KeeperTable, define: Define): string {
  const hasHad = (taint: Taint): string =>
    `(${literal(taintId(taint))} in variables.taints || ${records("ledger", taintSlot(taint))})`;
  return define(`!(${isMember(pool.match, table, define)}) || ${heldTaints(pool).map(hasHad).join(" && ")}`);
}

function isClosed(object: string): string {
  const isIt = `taint.key == ${literal(NOT_READY.key)} && taint.effect == ${literal(NOT_READY.effect)}`;
  return `${object}.spec.?taints.orValue([]).exists(taint, ${isIt})`;
}

const annotation = (key: string): string => `object.metadata.?annotations[?${literal(key)}].orValue("")`;

const COMMON = [
  { name: "labels", expression: "object.metadata.?labels.orValue({})" },
  { name: "taints", expression: 'object.spec.?taints.orValue([]).map(taint, taint.key + ":" + taint.effect)' },
  { name: "ledger", expression: annotation(LEDGER_ANNOTATION) },
  { name: "defaults", expression: annotation(DEFAULTS_ANNOTATION) },
];

/** The policy's spec. While one table takes the place of a `former` one, a node may open by either. */
export function holdSpec(table: KeeperTable, former?: KeeperTable): object {
  const names = new Map<string, string>();
  const define: Define = (expression) => `variables.${cached(names, expression, () => `v${names.size}`)}`;
  const byFormer =
    former &&
    define(
      heldPools(former)
        .map((pool) => mayOpen(pool, former, define))
        .join(" && ") || "true",
    );
  const validations = heldPools(table).map((pool) => ({
    expression: [mayOpen(pool, table, define), ...(byFormer ? [byFormer] : [])].join(" || "),
    message:
      `berth keeps the not-ready taint on this node until it has the taints of pool ${pool.name} of stack ${table.owner}. ` +
      `To add them yourself, run kubectl taint node NAME ${heldTaints(pool).map(taintText).join(" ")}`,
  }));
  return {
    // A fault in the policy must not keep nodes closed.
    failurePolicy: "Ignore",
    matchConstraints: onCoreResources(["UPDATE"], ["nodes"]),
    matchConditions: [{ name: "opens", expression: `${isClosed("oldObject")} && !${isClosed("object")}` }],
    variables: [...COMMON, ...[...names].map(([expression, name]) => ({ name, expression }))],
    validations,
  };
}
