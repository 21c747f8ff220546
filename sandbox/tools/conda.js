import { join } from "node:path";
import { cached } from "./cache.js";
import { findProgram, runStep } from "./programs.js";

/**
 * Installs packages from conda-forge into the cache.
 *
 * @param {string} name
 * @param {string[]} packages
 * @returns {Promise<string>} The folder that holds their programs.
 */
export async function fromConda(name, packages) {
  const directory = await cached(name, packages, async (directory) => {
    const client = ["micromamba", "mamba", "conda"].map(findProgram).find(Boolean);
    if (!client) throw new Error(`Installing ${packages.join(", ")} takes micromamba, mamba or conda on PATH.`);
    const from = ["--override-channels", "--channel", "conda-forge"];
    const prefix = ["--prefix", join(directory, "env")];
    await runStep(`Installing ${packages.join(", ")}`, [client, "create", "--yes", ...from, ...prefix, ...packages]);
  });
  return join(directory, "env", "bin");
}
