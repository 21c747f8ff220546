import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rm, symlink } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, join } from "node:path";

export const cacheDirectory = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "berth");

/**
 * Where a tool with these pins is, once it has been installed.
 *
 * @param {string} name
 * @param {(string | Buffer)[]} pins
 */
export function cachePath(name, pins) {
  const hash = createHash("sha256").update(`${process.platform} ${process.arch}`);
  for (const pin of pins) hash.update(pin).update("\0");
  return join(cacheDirectory, `${name}-${hash.digest("hex").slice(0, 12)}`);
}

/**
 * Gives the folder of a tool, and installs the tool first unless these very pins are cached.
 * The folder is a link that is made last, so an interrupted install is never taken for done.
 * (A rename would not do: conda writes the install path into its files.)
 *
 * @param {string} name
 * @param {(string | Buffer)[]} pins Everything that decides what gets installed.
 * @param {(directory: string) => Promise<void>} install
 * @returns {Promise<string>}
 */
export async function cached(name, pins, install) {
  const link = cachePath(name, pins);
  if (existsSync(link)) return link;

  await mkdir(cacheDirectory, { recursive: true });
  const directory = await mkdtemp(`${link}.`);
  try {
    await install(directory);
    if (!existsSync(link)) await rm(link, { force: true }); // a link whose folder was deleted
    await symlink(basename(directory), link);
  } catch (error) {
    await rm(directory, { recursive: true, force: true });
    const anotherRunInstalledIt = existsSync(link);
    if (!anotherRunInstalledIt) throw error;
  }
  return link;
}
