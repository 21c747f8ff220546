// The sandbox of the project in the current folder. Like `npm stop`, this needs no npm package.
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const directory = resolve(".sandbox");
const cluster = join(directory, "cluster");

export const paths = {
  env: join(directory, "env"),
  state: join(directory, "state"),
  cluster,
  kubeconfig: join(cluster, "kubeconfig"),
  log: join(cluster, "stand-ins.log"),
  pid: join(cluster, "pid"),
  /** Holds the ODF release, once the cluster is ready. */
  ready: join(cluster, "ready"),
};

/** @param {string} path */
function read(path) {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return undefined;
  }
}

/**
 * The sandbox is one process group, and each of its servers names the cluster's folder on its command line.
 * Both have to match, because after a reboot the recorded id may be anybody's.
 */
function servers() {
  const group = read(paths.pid);
  return execFileSync("ps", ["-A", "-ww", "-o", "pgid=,args="], { encoding: "utf8", maxBuffer: Infinity })
    .split("\n")
    .filter((line) => group && line.trimStart().startsWith(`${group} `) && line.includes(cluster));
}

/** @returns {string | undefined} The ODF release of the sandbox, if all of it is running. */
export function runningRelease() {
  const running = servers().join("\n");
  const whole = ["serve.ts", "etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"];
  return whole.every((program) => running.includes(`${program} `)) ? read(paths.ready) : undefined;
}

/**
 * Ends the sandbox, and removes the cluster and the Pulumi state that describes it.
 *
 * @returns {Promise<boolean>} Whether any of it was running.
 */
export async function removeSandbox() {
  const wasRunning = servers().length > 0;
  if (wasRunning) process.kill(-Number(read(paths.pid)), "SIGKILL");
  while (servers().length > 0) await sleep(50);
  for (const path of [paths.cluster, paths.state, paths.env]) rmSync(path, { recursive: true, force: true });
  return wasRunning;
}
