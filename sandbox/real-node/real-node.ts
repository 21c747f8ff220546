// A real kubelet and containerd under a real systemd, joined to a sandbox control plane. It needs root.
// The node has its own namespaces and cgroups and a root in memory; of this machine it sees /usr, read-only.
//
//   if (whyNoRealNodes()) this.skip();
//   const cluster = await startTunnelledCluster();            // test/support/tunnelled-cluster.js
//   const node = await cluster.addRealNode({ name: "host-1" });
//   // Pods can now use the image NODE_IMAGE.name, and reach the API server by its Service address.
//   await node.run("journalctl", "-u", "kubelet");
//   await readFile(node.path("/var/lib/kubelet/config.yaml"));
import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { mkdir, open, writeFile } from "node:fs/promises";
import { connect, createServer, type Server } from "node:net";
import { dirname, join } from "node:path";
import type { V1Node } from "@kubernetes/client-node";
import { execa } from "execa";
import { ignoring } from "../cluster/api.ts";
import type { ControlPlane } from "../cluster/control-plane.ts";
import { until } from "../cluster/until.ts";
import { isReady } from "../stand-ins/pod-status.ts";
import { makeCgroups, removeCgroup } from "./cgroups.ts";
import { API_ADDRESS, filesOf } from "./files.ts";
import { buildImage, type LocalImage, NODE_IMAGE, PAUSE_IMAGE, SYSTEM_PATH } from "./images.ts";
import { type KubeletTunnel, splice } from "./tunnel.ts";

export interface RealNodeSpec {
  name: string;
  /** By path: more files, or other contents for those of files.ts. */
  files?: Record<string, string>;
  /** Device files to copy into the node's /dev, which has no disks otherwise. */
  devices?: string[];
}

const FILE_OF_PACKAGE = {
  systemd: "/lib/systemd/systemd",
  containerd: "/usr/bin/containerd",
  runc: "/usr/sbin/runc",
  "containernetworking-plugins": "/usr/lib/cni/ptp",
  iproute2: "/bin/ip",
  procps: "/bin/ps",
};

/** What keeps real nodes from running here, if anything. */
export function whyNoRealNodes(): string | undefined {
  if (process.platform !== "linux" || process.getuid?.() !== 0) return "a real node needs root on Linux";
  const missing = Object.entries(FILE_OF_PACKAGE).flatMap(([name, file]) => (existsSync(file) ? [] : name));
  return missing.length > 0 ? `a real node needs the Debian packages ${missing.join(", ")}` : undefined;
}

/** Joins the cgroups named before `--`, and runs the rest in new namespaces that end when this process does. */
const ENTER = `while [ "$1" != -- ]; do echo $$ >"$1/cgroup.procs"; shift; done; shift
exec setpriv --pdeathsig KILL unshare --mount --pid --net --uts --ipc --cgroup --kill-child sh "$@"`;

const builds = new Map<string, Promise<void>>();

export class RealNode {
  readonly name: string;
  readonly #plane: ControlPlane;
  readonly #folder: string;
  readonly #relay: Server;
  #cgroups: string[] = [];
  #keeper?: ChildProcess;
  #systemd = "";

  /** The control plane must run its controllers, and its API server must have the tunnel's flags. */
  static async start(plane: ControlPlane, tunnel: KubeletTunnel, spec: RealNodeSpec): Promise<RealNode> {
    const node = new RealNode(plane, spec.name);
    try {
      await node.#boot(tunnel, spec);
      await Promise.all([PAUSE_IMAGE, NODE_IMAGE].map((image) => node.load(image)));
      await node.ready();
      return node;
    } catch (error) {
      const log = await node.run("journalctl", "--lines=30").catch(() => readFileSync(node.#console, "utf8"));
      await node.stop();
      throw new Error(`Node ${spec.name} did not start:\n${log}`, { cause: error });
    }
  }

  private constructor(plane: ControlPlane, name: string) {
    this.name = name;
    this.#plane = plane;
    this.#folder = join(plane.directory, name);
    this.#relay = createServer((socket) => splice(socket, connect(Number(new URL(plane.server).port), "127.0.0.1")));
  }

  /** Where this process finds one of the node's files. */
  path(inNode: string): string {
    return join("/proc", this.#systemd, "root", inNode);
  }

  /** Runs a program in the node, and gives its output. */
  async run(...command: string[]): Promise<string> {
    const options = { env: { PATH: SYSTEM_PATH }, extendEnv: false, stdin: "ignore" } as const;
    return (await execa("nsenter", [`--target=${this.#systemd}`, "--all", "--", ...command], options)).stdout;
  }

  async load(image: LocalImage): Promise<void> {
    const file = `${image.name.replace(/\W/g, "-")}.tar`;
    const archive = join(this.#plane.directory, "images", file);
    if (!builds.has(archive)) builds.set(archive, buildImage(image, archive));
    await builds.get(archive);
    await this.run("ctr", "--namespace=k8s.io", "images", "import", `/mnt/images/${file}`);
  }

  /** Waits until the kubelet answers through the API server and its Node is Ready. */
  async ready(): Promise<void> {
    const path = `/api/v1/nodes/${this.name}`;
    await until(`node ${this.name} to be Ready`, async () => {
      const answer = await this.#plane.api.get(`${path}/proxy/configz`).catch(ignoring(400, 404, 500, 502, 503));
      return answer && isReady(await this.#plane.api.get<V1Node>(path));
    });
  }

  /** Ends every process of the node. Its Node object stays. */
  async stop(): Promise<void> {
    this.#keeper?.kill("SIGKILL");
    this.#relay.close();
    await until(`the cgroups of ${this.name} to empty`, () => {
      try {
        this.#cgroups.forEach(removeCgroup);
        return true;
      } catch {
        return false;
      }
    });
  }

  get #console(): string {
    return join(this.#folder, "console.log");
  }

  async #boot(tunnel: KubeletTunnel, { name, files, devices = [] }: RealNodeSpec): Promise<void> {
    const [plane, folder] = [this.#plane, this.#folder];
    for (const part of ["root", "sockets", "../images"]) await mkdir(join(folder, part), { recursive: true });
    await using log = await open(this.#console, "a");
    await once(this.#relay.listen(join(folder, "sockets/api")).unref(), "listening");

    const address = tunnel.addressFor(join(folder, "sockets/kubelet"));
    const kubeconfig = plane.writeKubeconfig({ token: plane.tokens.sandbox, server: `https://${API_ADDRESS}` });
    const contents = { ...filesOf(name, address, readFileSync(kubeconfig, "utf8")), ...files };
    for (const [path, text] of Object.entries(contents)) {
      await mkdir(dirname(join(folder, "files", path)), { recursive: true });
      await writeFile(join(folder, "files", path), text);
    }

    const { stdout: kubelet } = await execa("sh", ["-c", "command -v kubelet"], { env: plane.env });
    const boot = [join(import.meta.dirname, "boot.sh"), folder, name, address, kubelet, ...devices];
    this.#cgroups = makeCgroups(`berth-node-${randomUUID()}`);
    const keeper = (this.#keeper = spawn("sh", ["-ec", ENTER, "sh", ...this.#cgroups, "--", ...boot], {
      env: { PATH: SYSTEM_PATH },
      stdio: ["ignore", log.fd, log.fd],
      detached: true,
    }));

    // Until systemd has made this socket, the node's first process may still see the machine's own root.
    await until(`systemd in ${name}`, () => {
      if (keeper.exitCode !== null) throw new Error("It ended while booting.");
      return existsSync(join(folder, "sockets/kubelet"));
    });
    this.#systemd = (await execa("ps", ["-o", "pid=", "--ppid", String(keeper.pid)])).stdout.trim();
    await this.run("systemctl", "start", "containerd.service");
  }
}
