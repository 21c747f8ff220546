import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { GI, has } from "./fake-node.js";

export const canMakeLoops = () => process.getuid?.() === 0 && existsSync("/dev/loop-control") && has("losetup");

/** Loop devices on sparse files of their own. `diskNames` matches these alone, so the agent opens no other disk. */
export class Loops {
  directory = mkdtempSync(join(tmpdir(), "berth-loops-"));
  devices = [];
  #mounts = [];
  #onExit = () => this.remove();

  constructor() {
    process.once("exit", this.#onExit);
  }

  add(size = 2 * GI) {
    const file = join(this.directory, `${this.devices.length}.img`);
    writeFileSync(file, "");
    truncateSync(file, size);
    this.devices.push(execFileSync("losetup", ["--find", "--show", file], { encoding: "utf8" }).trim());
    return this.devices.at(-1);
  }

  mount(...args) {
    execFileSync("mount", args);
    this.#mounts.push(args.at(-1));
  }

  get diskNames() {
    return new RegExp(`^(${this.devices.map((device) => basename(device)).join("|")})$`);
  }

  remove() {
    process.off("exit", this.#onExit);
    for (const target of this.#mounts) spawnSync("umount", [target]);
    for (const device of this.devices.toReversed()) spawnSync("losetup", ["--detach", device]);
    rmSync(this.directory, { recursive: true });
  }
}
