import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { cacheDirectory } from "./cache.js";

const PROGRESS_INTERVAL_MS = 20_000;

/**
 * Looks on the user's own PATH, leaving out what a sourced `.sandbox/env` has added from the cache.
 *
 * @param {string} program
 * @returns {string | undefined}
 */
export function findProgram(program) {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .filter((directory) => !directory.startsWith(cacheDirectory))
    .map((directory) => join(directory, program))
    .find((path) => existsSync(path));
}

/**
 * Runs a long install step. It reports progress, and shows the program's output only if it fails.
 *
 * @param {string} title
 * @param {[string, ...string[]]} command
 * @param {import("node:child_process").SpawnOptionsWithoutStdio} [options]
 */
export async function runStep(title, [program, ...args], options) {
  const started = Date.now();
  const elapsed = () => `${Math.round((Date.now() - started) / 1000)} s`;
  console.error(`${title} ...`);
  const progress = setInterval(() => console.error(`  still at it (${elapsed()})`), PROGRESS_INTERVAL_MS);
  try {
    const child = spawn(program, args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
    let output = "";
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
    const [code] = await once(child, "close");
    if (code !== 0) throw new Error(`${title} failed:\n${output.trim().split("\n").slice(-30).join("\n")}`);
    console.error(`  done (${elapsed()})`);
  } finally {
    clearInterval(progress);
  }
}
