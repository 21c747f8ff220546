import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { checkout } from "../../sandbox/tools/install.js";

/** Runs the checkout's `berth` in the project of a test's stack. */
export function berth(stack, args, options) {
  return stack.run("node", [join(checkout, "dist", "cli", "main.js"), ...args], options);
}

/** The same with `--format json`. The result also has the parsed `json`. */
export async function berthJson(stack, args, options) {
  const result = await berth(stack, [...args, "--format", "json"], options);
  if (result.stdout === "") throw new Error(result.output);
  return { ...result, json: JSON.parse(result.stdout) };
}

export const readProjectFile = (...path) => readFile(join(checkout, ...path), "utf8");
