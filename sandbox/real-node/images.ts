import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { mkdir, mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { execa } from "execa";

/** An image made of this machine's own programs, since a real node can pull none. */
export interface LocalImage {
  name: string;
  /** Names on the system's PATH, or paths. Each comes with its libraries, and is on the image's PATH. */
  programs: string[];
  command?: string[];
}

export const SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

export const PAUSE_IMAGE: LocalImage = { name: "berth.test/pause:1", programs: ["sleep"], command: ["sleep", "inf"] };

/** Stands in for node:24-slim. It has no program that that image lacks. */
export const NODE_IMAGE: LocalImage = {
  name: "berth.test/node:24",
  programs: [process.execPath, "sh", "cat", "ls", "env", "sleep", "nsenter", "chroot", "lsblk", "blkid", "wipefs"],
  command: ["node"],
};

async function writeLayer(layer: string, programs: string[], scratch: string): Promise<void> {
  const lookUp = ["-ec", 'for program; do command -v "$program"; done', "sh", ...programs];
  const { stdout: paths } = await execa("/bin/sh", lookUp, { env: { PATH: SYSTEM_PATH }, lines: true });
  const { stdout: linked } = await execa("ldd", paths, { reject: false });
  const libraries = [...linked.matchAll(/(\/\S+) \(0x/g)].map(([, path = ""]) => join(path));

  for (const folder of ["bin", "tmp"]) await mkdir(join(scratch, folder));
  for (const path of paths) await symlink(path, join(scratch, "bin", path.replace(/.*\//, "")));
  await execa("tar", ["-cf", layer, "-C", scratch, "--mode=1777", "bin", "tmp"]);
  const files = [...new Set([...paths, ...libraries])].map((path) => path.slice(1));
  await execa("tar", ["-rf", layer, "--dereference", "--hard-dereference", "-C", "/", ...files]);
}

/** Writes the image as an archive that containerd can import. */
export async function buildImage({ name, programs, command }: LocalImage, archive: string): Promise<void> {
  const scratch = await mkdtemp(`${archive}-`);
  const [layer, hash] = [join(scratch, "layer.tar"), createHash("sha256")];
  await writeLayer(layer, programs, scratch);
  await pipeline(createReadStream(layer), hash);

  const config = {
    os: "linux",
    architecture: process.arch === "x64" ? "amd64" : process.arch,
    config: { Env: [`PATH=${SYSTEM_PATH}`], Cmd: command },
    rootfs: { type: "layers", diff_ids: [`sha256:${hash.digest("hex")}`] },
  };
  const manifest = [{ Config: "config.json", RepoTags: [name], Layers: ["layer.tar"] }];
  await writeFile(join(scratch, "config.json"), JSON.stringify(config));
  await writeFile(join(scratch, "manifest.json"), JSON.stringify(manifest));
  await execa("tar", ["-cf", archive, "-C", scratch, "manifest.json", "config.json", "layer.tar"]);
  await rm(scratch, { recursive: true });
}
