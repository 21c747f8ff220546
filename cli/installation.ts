import { readFileSync } from "node:fs";
import { join } from "node:path";

/** The checkout, or the installed package, which has this file in `dist/`. */
export const PACKAGE_ROOT = join(import.meta.dirname, import.meta.filename.endsWith(".ts") ? ".." : "../..");

export const PACKAGE = JSON.parse(readFileSync(join(PACKAGE_ROOT, "package.json"), "utf8")) as {
  name: string;
  version: string;
};
