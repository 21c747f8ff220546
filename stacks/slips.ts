import { distance } from "fastest-levenshtein";
import { type Document, isMap, isPair, isScalar, type Pair, visit } from "yaml";
import { nearest } from "../core/settings/nearest.ts";
import { NAMESPACE, POOL_KEYS, PREFIX, SETTINGS } from "./settings.ts";

// Pulumi passes over a key that is out of place, and berth would undo what that key stood for. These rules find such
// keys, and leave alone what may be another tool's.

/** A program that adds resources of its own may well have config of these names. */
const COMMON_WORDS = ["image", "imagePullSecrets", "allow", "owner"];

/** A line of a `|` text that was meant to end it. */
const SWALLOWED = new RegExp(String.raw`^\s*(${PREFIX}(?:${SETTINGS.join("|")})):(?:\s|$)`, "m");

export const MERGE = "<<";

const INDENT_POOL = `looks like a pool, but is not under ${PREFIX}pools; indent it`;
const INDENT_POOL_KEY = "looks like a setting of a pool, but is not under one; indent it";

export interface Scope {
  /** The project's name. */
  project: string;
  /** Somebody's own program may take its pools from any key. */
  isBerthsProgram: boolean;
  /** The keys under `config`. */
  keys: readonly string[];
}

export interface Slip {
  /** Where the key starts in the text, if there is a text. */
  offset?: number;
  message: string;
}

export function keyOf({ key }: Pair): string {
  return isScalar(key) ? (key.source ?? String(key.value)) : "";
}

function isPool(value: unknown): boolean {
  if (!isMap(value)) return false;
  const keys = value.items.map(keyOf);
  const hasNodes = keys.includes("nodes") && typeof value.get("nodes") !== "number";
  const hasMembers = hasNodes || keys.includes("selector") || keys.includes(MERGE);
  return hasMembers && keys.every((key) => key === MERGE || POOL_KEYS.includes(key));
}

const sorted = (word: string): string => word.split("").sort().join("");

/** The key of berth's that `breth:pools`, `Berth:pools`, `berth.pools` or `pulumi-berth:pools` stands for. */
function meantBy(key: string): string | undefined {
  const [, namespace = "", name = ""] = /^\W*(.+?)[\W_]+([a-z]+)\W*$/.exec(key.toLowerCase()) ?? [];
  const isNear =
    namespace.includes(NAMESPACE) || distance(namespace, NAMESPACE) < 2 || sorted(namespace) === sorted(NAMESPACE);
  const setting = isNear ? nearest(name, SETTINGS) : undefined;
  return setting && PREFIX + setting;
}

/** What is wrong with a key of the file itself, beside `config`. */
function atTop(key: string, value: unknown): string | undefined {
  if (key === "config") return undefined;
  if (nearest(key, ["config"])) return "is not a key that Pulumi reads; write config";
  if (/^(berth(:|$)|kubernetes:)/.test(key) || meantBy(key) || SETTINGS.includes(key))
    return "is outside config, where Pulumi does not read it; indent it under config, with spaces";
  if (isPool(value)) return INDENT_POOL;
  return POOL_KEYS.includes(key) ? INDENT_POOL_KEY : undefined;
}

/** What is wrong with a key in the project's namespace, where Pulumi also puts one that has none. */
function ofProject(name: string, value: unknown, isBare: boolean): string | undefined {
  if (name === NAMESPACE) return `is not read as a map; write each of its keys with the prefix, as in ${PREFIX}pools`;
  if (isPool(value)) return INDENT_POOL;
  if (SETTINGS.includes(name) && (isBare || !COMMON_WORDS.includes(name)))
    return `lacks berth's prefix; write ${PREFIX}${name}${POOL_KEYS.includes(name) ? ", or indent it under its pool" : ""}`;
  return isBare && POOL_KEYS.includes(name) ? INDENT_POOL_KEY : undefined;
}

/** The name of a key within the project's namespace, if it is in that. */
function nameInProject(key: string, { project }: Scope): string | undefined {
  if (key.startsWith(`${project}:`)) return key.slice(project.length + 1);
  return key.includes(":") ? undefined : key;
}

/** What is wrong with a key directly under `config`. The settings' schema checks those with the right prefix. */
function inConfig(key: string, value: unknown, scope: Scope): string | undefined {
  if (key.startsWith(PREFIX)) return undefined;
  const name = nameInProject(key, scope);
  const meant = meantBy(name ?? key);
  if (meant) return `is not a key of berth's; write ${meant}`;
  if (name === undefined || !scope.isBerthsProgram) return undefined;
  // In a project called berth, Pulumi adds the prefix itself. Of two such keys, it keeps either.
  if (scope.project === NAMESPACE && SETTINGS.includes(name))
    return scope.keys.includes(PREFIX + name) ? `is there twice, also as ${PREFIX}${name}; keep one` : undefined;
  return ofProject(name, value, name === key);
}

/** What is wrong with a key further down. `above` are the keys that lead to it. */
function deeper(key: string, value: unknown, above: readonly string[], scope: Scope): string | undefined {
  const [top, owner = ""] = above;
  if (top === "environment" && above.length > 1) return undefined; // ESC's own language
  if (key.startsWith(PREFIX) && nearest(key.slice(PREFIX.length), SETTINGS))
    return `is wrongly indented under ${above.at(-1) ?? ""}; it belongs directly under config`;
  if (top !== "config") return isPool(value) ? INDENT_POOL : undefined;

  const isProjects = nameInProject(owner, scope) !== undefined;
  // Pulumi's SDK drops this key on the way to the provider.
  if (owner.startsWith(PREFIX) || (isProjects && scope.project === NAMESPACE))
    return key === "__proto__" ? "is not a valid name or key; choose another" : undefined;
  if (!isPool(value) || !scope.isBerthsProgram) return undefined;
  if (isProjects) return INDENT_POOL;
  const hasPools = scope.keys.some((each) => [`${PREFIX}pools`, "pools"].includes(each));
  return hasPools ? undefined : `looks like a pool, but is under ${owner}; if that is right, add ${PREFIX}pools: {}`;
}

function problemOf(key: string, value: unknown, above: readonly string[], scope: Scope): string | undefined {
  const swallowed = isScalar(value) ? SWALLOWED.exec(String(value.value))?.[1] : undefined;
  if (swallowed) return `has ${swallowed} in its text; that belongs directly under config`;
  if (above.length === 0) return atTop(key, value);
  return above.join() === "config" ? inConfig(key, value, scope) : deeper(key, value, above, scope);
}

/** The keys of a stack file that were meant for berth, and that would not reach it. */
export function slipsIn(document: Document, scope: Scope): Slip[] {
  const slips: Slip[] = [];
  let isBeforeConfig = true;
  visit(document, {
    Pair(_, pair, path) {
      const [key, { value }] = [keyOf(pair), pair];
      const above = path.flatMap((node) => (isPair(node) && keyOf(node) !== MERGE ? keyOf(node) : []));
      isBeforeConfig &&= (above[0] ?? key) !== "config";
      // A block that config can use through an alias.
      if (isBeforeConfig && isMap(value) && value.anchor && !meantBy(key)) return visit.SKIP;
      const problem = key === MERGE ? undefined : problemOf(key, value, above, scope);
      if (problem === undefined) return undefined;
      const offset = isScalar(pair.key) ? pair.key.range?.[0] : undefined;
      slips.push({ offset, message: `${JSON.stringify(key)} ${problem}` });
      return visit.SKIP;
    },
  });
  return slips;
}
