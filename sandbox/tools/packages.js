import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { runStep } from "./programs.js";

/** @param {string} path */
const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

/**
 * @param {string} project
 * @returns {boolean} Whether each package that the lock file requires is there, in its locked version.
 */
export function packagesAreCurrent(project) {
  /** @type {Record<string, { version: string, optional?: boolean }>} */
  const locked = readJson(join(project, "package-lock.json")).packages;
  return Object.entries(locked).every(([path, { version, optional }]) => {
    if (path === "" || optional) return true;
    const manifest = join(project, path, "package.json");
    return existsSync(manifest) && readJson(manifest).version === version;
  });
}

/**
 * @param {string} project
 * @param {NodeJS.ProcessEnv} env
 */
export async function installPackages(project, env) {
  if (packagesAreCurrent(project)) return;
  // The install scripts only download Pulumi plugins, which an official CLI does by itself when it needs them.
  await runStep("Installing npm packages", ["npm", "install", "--no-save", "--include=dev", "--ignore-scripts"], {
    cwd: project,
    env,
  });
}
