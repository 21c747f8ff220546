import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { UnsupportedHost } from "../../features/thresholds/contract/protocol.ts";
import type { Files } from "./layout.ts";

// The pod shares the host's process IDs, so process 1 leads to the host's files and programs.

export const UNIT = "kubelet.service";

export function onHost(path: string): string {
  return `/proc/1/root${path}`;
}

export function runOnHost(...command: string[]): string {
  return execFileSync("nsenter", ["--target=1", "--mount", "--", ...command], { encoding: "utf8", stdio: "pipe" });
}

export const hostFiles: Files = {
  read(path) {
    const file = onHost(hostFiles.resolve(path));
    return existsSync(file) ? readFileSync(file, "utf8") : undefined;
  },
  list: (folder) => readdirSync(onHost(folder), { recursive: true, encoding: "utf8" }),
  // From here, an absolute link would be followed in the pod's own root.
  resolve: (path) => runOnHost("readlink", "-m", "--", path).trimEnd(),
};

export function kubeletCommandLine(): string[] {
  if (!existsSync(onHost("/run/systemd/system"))) throw new UnsupportedHost("the host does not run systemd");
  const [, pid = "0"] = /=(\d+)/.exec(runOnHost("systemctl", "show", "--property=MainPID", UNIT)) ?? [];
  if (pid === "0") throw new UnsupportedHost(`the kubelet does not run as ${UNIT}`);
  return readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0");
}
