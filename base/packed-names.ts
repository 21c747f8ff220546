// State is indented JSON, written whole at every step. A list would spend more on its indentation than on its names.

export function packNames(names: readonly string[]): string {
  return names.join(" ");
}

export function unpackNames(packed: string): string[] {
  return packed === "" ? [] : packed.split(" ");
}
