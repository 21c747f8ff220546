import { realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import type { Layer } from "./merge.ts";
import { readSharedFile } from "./shared-file.ts";
import { isLeftEmpty } from "./yaml.ts";

/**
 * Reads the files that a stack extends, each after those that it extends itself. A file that several extend counts
 * once, at its first place, or it would undo what was laid over it in between.
 */
export function readExtended(root: string, stackFile: string, named: unknown): { layers: Layer[]; mistakes: string[] } {
  const [layers, mistakes] = [[] as Layer[], [] as string[]];
  const seen = new Set<string>();
  /** By real path, the names of the files that are being read. */
  const open = new Map<string, string>();

  function readAll(from: string, names: unknown): void {
    for (const file of [names ?? []].flat()) {
      if (typeof file !== "string" || file.trim() === "")
        mistakes.push(
          `${from}: extends must be the path of a YAML file, or a list of them; to extend nothing, write []`,
        );
      else if (!statSync(resolve(root, file), { throwIfNoEntry: false })?.isFile())
        mistakes.push(
          `${from}: extends ${file}, but there is no such file; paths are relative to the project's folder`,
        );
      else read(from, file, realpathSync(resolve(root, file)));
    }
  }

  function read(from: string, file: string, path: string): void {
    if (open.has(path)) mistakes.push(`${from}: extends goes in a circle: ${[...open.values(), file].join(" → ")}`);
    if (seen.has(path)) return;
    seen.add(path);
    const shared = readSharedFile(path, file);
    if (Array.isArray(shared)) return void mistakes.push(...shared);

    const { extends: further, ...settings } = shared.settings;
    open.set(path, file);
    readAll(file, further);
    open.delete(path);
    layers.push({ file, settings, isLeftEmpty: (keys) => isLeftEmpty(shared.yaml.document.getIn(keys, true)) });
  }

  readAll(stackFile, named);
  return { layers, mistakes };
}
