import { isMap, type JsonMap, type Path, valueAt } from "../base/json.ts";
import { count } from "../base/text.ts";
import { type Project, stackFilePath } from "../components/project.ts";
import { nearest } from "../core/settings/nearest.ts";
import { configError } from "../core/settings/mistakes.ts";
import type { Files } from "../planner/origins.ts";
import { readExtended } from "./extends.ts";
import { type Layer, mergeLayers, originsOf } from "./merge.ts";
import { NAMESPACE, PREFIX, SETTINGS, settingsFrom } from "./settings.ts";
import { checkStackFile, type Config, type StackFile } from "./stack-file.ts";

export interface StackSettings extends StackFile {
  /** The stack's `berth:` keys over those of the files that it extends. The schema has yet to check them. */
  settings: Record<string, unknown>;
  /** What those files spell out, which is no secret. */
  shared: unknown[];
  files: Files;
}

interface Options {
  /** False where somebody's own program may read the config. */
  isBerthsProgram: boolean;
  /** Marks the secrets in one of the stack's own settings, given also as its file has it. */
  protect?: (key: string, value: unknown, written: unknown) => unknown;
}

/** The project's pools, if the stack's own replace them. Pulumi takes a key from one file or the other, whole. */
function replacedPools({ name, config }: Project, written: JsonMap): string[] {
  const keys = name === NAMESPACE ? [`${PREFIX}pools`, "pools"] : [`${PREFIX}pools`];
  if (!keys.some((key) => key in written)) return [];
  const declared = keys.map((key) => valueAt(config, [key, "value"]) ?? valueAt(config, [key, "default"])).find(isMap);
  return Object.keys(declared ?? {});
}

function without(map: JsonMap, keys: readonly string[]): JsonMap {
  return Object.fromEntries(Object.entries(map).filter(([key]) => !keys.includes(key)));
}

/** A stack's settings, from its config as Pulumi has read it. The program and the `berth` command both go by these. */
export function readSettings(project: Project, stack: string, config: Config, options: Options): StackSettings {
  const { isBerthsProgram, protect = (_: string, value: unknown): unknown => value } = options;
  const stackFile = checkStackFile(project, stack, config, isBerthsProgram);
  const { written, isSource, isLeftEmpty } = stackFile;
  const file = isSource ? stackFilePath(project, stack) : "the stack's config";

  const { extends: named, ...given } = settingsFrom(config);
  const { layers: shared, mistakes } = readExtended(project.root, file, named);
  for (const key of Object.keys(given).filter((each) => nearest(each, SETTINGS) === "extends"))
    mistakes.push(`${file}: unknown key "${PREFIX}${key}"; did you mean "${PREFIX}extends"?`);

  const own = Object.fromEntries(
    Object.entries(given).map(([key, value]) => [key, protect(key, value, written[PREFIX + key])]),
  );
  const isEmptyText = (path: Path): boolean => [PREFIX, ""].some((start) => written[start + path.join(".")] === "");
  const layers: Layer[] = [...shared, { file, settings: own, isLeftEmpty, isEmptyText }];
  // With nothing to inherit, null is an empty value.
  const { settings, mistakes: unclear } = shared.length > 0 ? mergeLayers(layers) : { settings: own, mistakes: [] };
  mistakes.push(...unclear);
  if (mistakes.length > 0) throw configError(`The config has ${count(mistakes.length, "mistake")}:`, mistakes);

  // With null, the stack says that it means to lack a pool of the project's.
  const [replaced, ownPools, pools] = [replacedPools(project, written), given["pools"], settings["pools"]];
  const declined = replaced.filter(
    (pool) => isMap(ownPools) && ownPools[pool] === null && !isLeftEmpty(["pools", pool]),
  );
  if (declined.length > 0 && isMap(pools)) settings["pools"] = without(pools, declined);

  const files = {
    ...(shared.length > 0 && { origins: originsOf(settings, layers) }),
    hiddenPools: replaced.filter((pool) => !declined.includes(pool) && valueAt(pools, [pool]) === undefined),
  };
  return { ...stackFile, settings, shared: shared.map((layer) => layer.settings), files };
}
