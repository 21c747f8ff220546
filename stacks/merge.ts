import { isMap, type Path } from "../base/json.ts";
import { isAsync } from "../components/inputs.ts";
import { pathText } from "../core/settings/mistakes.ts";
import type { Origins } from "../planner/origins.ts";
import { takesEmptyValues } from "./settings.ts";

type Settings = Record<string, unknown>;

/** The settings of one file. */
export interface Layer {
  file: string;
  settings: Settings;
  /** Whether a key has nothing after its colon. */
  isLeftEmpty: (path: Path) => boolean;
  /** Whether it has `""`, which is how Pulumi saves a whole key that was left empty. */
  isEmptyText?: (path: Path) => boolean;
}

/** A secret is an Output, which is one value. */
function hasKeys(value: unknown): value is Settings {
  return isMap(value) && !isAsync(value);
}

const LEFT_EMPTY = "has no value; delete the line to inherit it, or write null to remove it";
const SAVED_EMPTY = "is empty; delete the line to inherit the pools, or write null for each one to remove";
const NOTHING_INHERITED = 'is null, but is not inherited; delete the line, or write "" for an empty value';

/** Lays each file's settings over those before it. It guesses nothing where a null could mean two things. */
export function mergeLayers(layers: readonly Layer[]): { settings: Settings; mistakes: string[] } {
  const mistakes: string[] = [];
  function merge(below: unknown, above: Settings, at: Path, layer: Layer): Settings {
    const merged = new Map(Object.entries(hasKeys(below) ? below : {}));
    for (const [key, value] of Object.entries(above)) {
      const path = [...at, key];
      const refuse = (reason: string): number => mistakes.push(`${layer.file}: ${pathText(path)} ${reason}`);
      // Pulumi hands over the null of a whole key as empty text, and writes that back when it saves the file.
      const isNull = value === null || (value === "" && at.length === 0);
      if (key === "pools" && isNull && merged.has(key) && layer.isEmptyText?.(path)) refuse(SAVED_EMPTY);
      else if (hasKeys(value)) merged.set(key, merge(merged.get(key), value, path, layer));
      else if (!isNull) merged.set(key, value);
      else if (layer.isLeftEmpty(path)) {
        if (merged.has(key) && !takesEmptyValues(at)) refuse(LEFT_EMPTY);
        else merged.set(key, value);
      } else if (!merged.delete(key) && takesEmptyValues(at)) refuse(NOTHING_INHERITED);
    }
    return Object.fromEntries(merged);
  }
  return { settings: layers.reduce((below, layer) => merge(below, layer.settings, [], layer), {}), mistakes };
}

/** `sources` has each file's part of `merged`, in the order in which they were merged. */
export function originsOf(merged: unknown, sources: readonly { file: string; settings: unknown }[]): Origins {
  if (!hasKeys(merged) || Object.keys(merged).length === 0) return sources.at(-1)?.file ?? "";
  const under = (key: string): typeof sources =>
    sources.flatMap(({ file, settings }) =>
      hasKeys(settings) && Object.hasOwn(settings, key) ? { file, settings: settings[key] } : [],
    );
  return Object.fromEntries(Object.entries(merged).map(([key, value]) => [key, originsOf(value, under(key))]));
}
