import { UserError } from "../../base/errors.ts";
import { isMap, type JsonMap, valueAt } from "../../base/json.ts";
import { listNames } from "../../base/text.ts";
import { unwrapped } from "../../components/state/secrets.ts";
import { asBoolean } from "../../core/settings/values.ts";
import type { Wire } from "./sdk.ts";

// Some slips leave a valid config, which only the last one can tell from an edit.

/** The keys whose absence undoes something, each with the value that says so outright. */
const NONE = { pools: "{}", nodeservice: "false", keeper: "false", odf: "{}" };

/** A pool's maps that take any key. */
const OPEN_MAPS = ["selector", "labels", "annotations"];

function isInUse(value: unknown): boolean {
  return isMap(value) ? Object.keys(value).length > 0 : asBoolean(value) === true;
}

/** In a file that berth cannot see, a key that was deleted looks just like one that has slipped out of `config:`. */
function unseenKeys(before: Wire, after: Wire): string[] {
  if (!before["__isFileUnseen"] && !after["__isFileUnseen"]) return [];
  const dropped = Object.entries(NONE).filter(([key]) => isInUse(before[key]) && (after[key] ?? "") === "");
  if (dropped.length === 0) return [];
  return [
    `The last up had ${dropped.map(([key]) => `berth:${key}`).join(" and ")}, which this config lacks. ` +
      "berth cannot read the file that the config is from, as with --config-file or ESC, so check it for a misspelt or wrongly indented key. " +
      `To undo what the last up did, write ${dropped.map(([key, none]) => `berth:${key}: ${none}`).join(" and ")}.`,
  ];
}

const asMap = (value: unknown): JsonMap => (isMap(value) ? value : {});

/** One `pulumi config set --path` gives a stack a `berth:pools` of its own, which replaces all of the project's. */
function lostProjectPools(before: Wire, hiddenPools: readonly string[]): string[] {
  // A stack that takes a key from the project has a config that is not its file's alone.
  const lost = before["__isFileUnseen"] ? hiddenPools.filter((pool) => valueAt(before, ["pools", pool])) : [];
  if (lost.length === 0) return [];
  return [
    "Pulumi does not merge the stack's berth:pools with the one in Pulumi.yaml, so this run would undo these pools " +
      `of the last up: ${listNames(lost)}. To keep them, move the project's pools to a file that berth:extends names. ` +
      "To undo them, set each to null in the stack's berth:pools.",
  ];
}

/** Whether a map has the key, or a `|` text with a line that would be that key. */
function holds(map: unknown, key: string): boolean {
  const hasLine = (value: unknown): boolean =>
    typeof value === "string" && value.split("\n").some((line) => line.trimStart().startsWith(`${key}:`));
  return Object.entries(asMap(map)).some(([name, value]) => name === key || hasLine(value));
}

/** The settings that have left a pool, and turned up in one of its maps. */
function slippedSettings(name: string, before: JsonMap, after: JsonMap): string[] {
  const gone = Object.keys(before).filter((key) => !(key in after));
  return gone.flatMap((key) =>
    OPEN_MAPS.filter((map) => holds(after[map], key) && !holds(before[map], key)).map(
      (map) =>
        `Pool ${name} had the setting ${key} in the last up, and now has it under ${map}. ` +
        `If it is indented too far, move it back to the left. If you do want it there, also add ${key}: "" to the pool.`,
    ),
  );
}

/** Refuses a Rollout that lacks a key of the last one, where a slip may be why. */
export function refuseDroppedKeys(olds: Wire, news: Wire, hiddenPools: readonly string[] = []): void {
  const [before, after] = [unwrapped(olds) as Wire, unwrapped(news) as Wire];
  const slipped = Object.entries(asMap(after["pools"])).flatMap(([name, pool]) =>
    slippedSettings(name, asMap(asMap(before["pools"])[name]), asMap(pool)),
  );
  const mistakes = [...unseenKeys(before, after), ...lostProjectPools(before, hiddenPools), ...slipped];
  if (mistakes.length > 0) throw new UserError("config", mistakes.join("\n"));
}
