import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { UnsupportedHost } from "../../features/thresholds/contract/protocol.ts";
import type { Files } from "./layout.ts";
import { type RunningKubelet, UNIT_PROPERTIES } from "./pending.ts";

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

export function modifiedAt(path: string): number | undefined {
  return statSync(onHost(hostFiles.resolve(path)), { throwIfNoEntry: false })?.mtimeMs;
}

export function runningKubelet(): RunningKubelet {
  if (!existsSync(onHost("/run/systemd/system"))) throw new UnsupportedHost("the host does not run systemd");
  const unit = runOnHost("env", "TZ=UTC", "systemctl", "show", `--property=MainPID,${UNIT_PROPERTIES.join()}`, UNIT);
  const [, pid = "0"] = /^MainPID=(\d+)/m.exec(unit) ?? [];
  if (pid === "0") throw new UnsupportedHost(`the kubelet does not run as ${UNIT}`);
  const argv = readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0");
  return { argv, executable: readlinkSync(`/proc/${pid}/exe`), unit };
}
