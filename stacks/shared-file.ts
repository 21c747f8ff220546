import { isMap as isYamlMap, isPair, isScalar, type Pair, Scalar, visit } from "yaml";
import { messageOf } from "../base/errors.ts";
import { isMap, type JsonMap } from "../base/json.ts";
import { nearest } from "../core/settings/nearest.ts";
import { NOT_SHARED } from "./not-shared.ts";
import { decode, PREFIX, SETTINGS, takesEmptyValues } from "./settings.ts";
import { keyOf, MERGE } from "./slips.ts";
import { isLeftEmpty, readYaml, type YamlFile } from "./yaml.ts";

/** A file that `berth:extends` names. */
export interface SharedFile {
  settings: JsonMap;
  yaml: YamlFile;
}

/** These are no likely names for a label, nor for a line of a script. */
const TELLING = ["extends", "pools", "nodeservice", "keeper", "addons"];
const SWALLOWED = new RegExp(String.raw`^\s*(${[...TELLING, "odf"].join("|")}):(?:\s|$)`, "m");
const DATE = /^\d{4}-\d\d?-\d\d?([Tt]\d\d?:\d\d?:\d\d?(\.\d+)?(Z|[-+]\d\d:\d\d)| \d\d?:\d\d?:\d\d?(\.\d+)?)?$/;
const ENCRYPTED =
  "this value is encrypted, and Pulumi decrypts only a stack's own file; set it there with pulumi config set --secret";
const MOST_ALIASES = 100_000;

function isUnquoted(node: unknown): node is Scalar {
  return isScalar(node) && node.type === Scalar.PLAIN && !node.tag;
}

function atTop(key: string): string | undefined {
  if (key === "config")
    return `is for stack files; in a shared file, write the settings at the top level, without ${PREFIX}`;
  if (key.startsWith("kubernetes:")) return "belongs in the stack file, which names the cluster";
  if (Object.hasOwn(NOT_SHARED, key)) return `belongs in the stack file, because ${NOT_SHARED[key] ?? ""}`;
  if (SETTINGS.includes(key)) return undefined;
  const meant = nearest(key, SETTINGS);
  return `is not a setting; ${meant ? `did you mean "${meant}"?` : "indent it under the setting that it belongs to"}`;
}

/** What is wrong with one key and its value. The settings' schema finds the rest. */
function problemOf(pair: Pair, above: readonly string[]): string | undefined {
  const [key, { value }] = [keyOf(pair), pair];
  if (key.startsWith(PREFIX)) return `has a prefix that only stack files take; write ${key.slice(PREFIX.length)}`;
  if (key === "__proto__") return "is not a valid name or key; choose another";
  const misplaced = above.length === 0 ? atTop(key) : undefined;
  if (misplaced) return misplaced;
  if (isLeftEmpty(value) && !takesEmptyValues(above))
    return "has no value, as if the file were cut short; add a value, or write null to remove an inherited one";

  // Where any name will do, the schema would take a setting for a label or a test.
  const suspects = above.join() === "smokeTests" ? SETTINGS : takesEmptyValues(above) ? TELLING : [];
  if (suspects.includes(key) && isUnquoted(pair.key))
    return `looks like a setting that is wrongly indented under ${above.at(-1) ?? ""}; unindent it, or else quote the name`;
  const swallowed = isScalar(value) && above.length > 0 ? SWALLOWED.exec(String(value.value))?.[1] : undefined;
  return swallowed && isScalar(value) && value.type?.startsWith("BLOCK")
    ? `has ${swallowed}: in its text; unindent that`
    : undefined;
}

function mistakesIn({ document, laterStarts, at }: YamlFile): string[] {
  const mistakes = [
    ...[...document.errors, ...document.warnings].map(
      ({ code, pos, message }) =>
        `${at(pos[0])} ${code === "DUPLICATE_KEY" ? "this key is there twice; keep one" : message}`,
    ),
    ...laterStarts.map((start) => `${at(start)} a second YAML document starts here; join it to the first`),
  ];
  if (mistakes.length > 0) return mistakes;
  if (!isYamlMap(document.contents) || document.contents.items.length === 0)
    return [`${at()} the file has no settings; restore them, or remove the file from extends`];

  visit(document, {
    Pair(_, pair, path) {
      const above = path.flatMap((node) => (isPair(node) && keyOf(node) !== MERGE ? keyOf(node) : []));
      const problem = keyOf(pair) === MERGE ? undefined : problemOf(pair, above);
      if (problem === undefined) return undefined;
      mistakes.push(`${at(isScalar(pair.key) ? pair.key.range?.[0] : 0)} ${JSON.stringify(keyOf(pair))} ${problem}`);
      return visit.SKIP;
    },
    Map(_, map) {
      if (map.items.length === 1 && map.has("secure")) mistakes.push(`${at(map.range?.[0])} ${ENCRYPTED}`);
    },
    Scalar(_, scalar) {
      if (isUnquoted(scalar) && DATE.test(scalar.source ?? ""))
        mistakes.push(`${at(scalar.range?.[0])} YAML reads this as a date, not as you wrote it; quote it`);
    },
  });
  return mistakes;
}

/** As Pulumi hands over the value of a key in a stack file. */
function asHandedOver(value: unknown): unknown {
  return value === null ? null : decode(typeof value === "string" ? value : JSON.stringify(value));
}

/**
 * Gives a shared file's settings as a stack file with the same YAML would, or else its mistakes.
 * To berth a missing key means "undo that", so whatever would lose one is a mistake.
 */
export function readSharedFile(path: string, name: string): SharedFile | string[] {
  const yaml = readYaml(path, name);
  const mistakes = mistakesIn(yaml);
  if (mistakes.length > 0) return mistakes;
  try {
    const written: unknown = yaml.document.toJS({ maxAliasCount: MOST_ALIASES });
    const entries = Object.entries(isMap(written) ? written : {});
    // An alias can bring a key to the top that was in its place where it was written.
    const brought = entries.flatMap(([key]) =>
      atTop(key) ? `${name}: ${JSON.stringify(key)} ${atTop(key) ?? ""}` : [],
    );
    if (brought.length > 0) return brought;
    const settings = entries.map(([key, value]) => [key, asHandedOver(value)]);
    return { settings: Object.fromEntries(settings) as JsonMap, yaml };
  } catch (error) {
    return [`${name}: ${messageOf(error).replace(/\n[^]*/, "")}`]; // an alias of nothing, or of itself
  }
}
