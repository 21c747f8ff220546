import { readFileSync } from "node:fs";
import { findPackageJSON } from "node:module";
import { dirname, join } from "node:path";

/** The checkout, or the installed package. */
export const PACKAGE_ROOT = dirname(findPackageJSON(import.meta.url) ?? "");

export const PACKAGE = JSON.parse(readFileSync(join(PACKAGE_ROOT, "package.json"), "utf8")) as {
  name: string;
  version: string;
};

/** The code of a program that runs in a pod. */
export function readBundle(program: "agent" | "kubelet-editor"): string {
  return readFileSync(join(PACKAGE_ROOT, "dist", `${program}.cjs`), "utf8");
}
