export type Json = string | number | boolean | null | readonly Json[] | JsonMap;

export interface JsonMap {
  readonly [key: string]: Json | undefined;
}

/** The keys that lead from an object to one of its fields. */
export type Path = readonly string[];

export function isMap(value: unknown): value is JsonMap {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function valueAt(root: unknown, path: Path): Json | undefined {
  let value = root;
  // `constructor` is a valid label key, so inherited properties must not count.
  for (const key of path) value = isMap(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  return (value ?? undefined) as Json | undefined;
}

/** A copy with `value` at `path`, or without that field if it is undefined. All else is shared with `root`. */
export function withValueAt<T>(root: T, path: Path, value: Json | undefined): T {
  const [key, ...rest] = path;
  if (key === undefined) return value as T;
  if (value === undefined && valueAt(root, path) === undefined) return root;
  const map: JsonMap = isMap(root) ? root : {};
  const child = withValueAt(valueAt(map, [key]), rest, value);
  if (child !== undefined) return { ...map, [key]: child } as T;
  const { [key]: dropped, ...others } = map;
  return others as T;
}

export function startsWith(path: Path, prefix: Path): boolean {
  return prefix.every((key, index) => path[index] === key);
}

/** The JSON merge patch (RFC 7386) from one value to another. It skips whatever the two share by reference. */
export function mergePatch(from: unknown, to: unknown): Json {
  if (!isMap(from) || !isMap(to)) return (to ?? null) as Json;
  const changed = Object.keys({ ...from, ...to }).filter((key) => valueAt(from, [key]) !== valueAt(to, [key]));
  return Object.fromEntries(changed.map((key) => [key, mergePatch(valueAt(from, [key]), valueAt(to, [key]))]));
}

/** Whether `whole` has all that `part` has. An empty value equals a missing one, as it does for the API server. */
export function isSubset(part: unknown, whole: unknown): boolean {
  if (isMap(part)) return Object.entries(part).every(([key, field]) => isSubset(field, valueAt(whole, [key])));
  if (!Array.isArray(part)) return whole === undefined ? !part : part === undefined || part === whole;
  const items: unknown[] = Array.isArray(whole) ? whole : [];
  return part.length === items.length && part.every((item, index) => isSubset(item, items[index]));
}
