// Measures the agent as its pod runs it: the bundle, with the pod's flags, token and environment, against a real API
// server, on loop devices. It needs root.    node sandbox/with-tools.js node bench/agent.ts [seconds at rest]
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import {
  copyFileSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { cpus, tmpdir } from "node:os";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { keeperName, NAMESPACE as KEEPERS } from "../features/keeper/contract/names.ts";
import { manifestsOf as keeperManifestsOf } from "../features/keeper/manifests.ts";
import { isOfHold, objectsOf } from "../features/keeper/objects.ts";
import { agentBundle } from "../features/nodeservice/bundle.ts";
import { environment, NODE_FLAGS } from "../features/nodeservice/daemon-set.ts";
import { manifestsOf } from "../features/nodeservice/manifests.ts";
import { CLAIMS } from "../features/nodeservice/contract/keys.ts";
import { IDENTITY, NAMESPACE } from "../features/nodeservice/contract/names.ts";
import { readPublished } from "../features/nodeservice/contract/published.ts";
import { type NodeServiceConfig, nodeserviceSchema } from "../features/nodeservice/index.ts";
import { pathOf } from "../kube/collections.ts";
import type { Node } from "../kube/objects.ts";
import { auditedDuring } from "../sandbox/cluster/audit.ts";
import { addNodes } from "../sandbox/cluster/cluster.ts";
import { ControlPlane } from "../sandbox/cluster/control-plane.ts";
import { freePort } from "../sandbox/cluster/daemon.ts";
import type { V1Pod } from "../sandbox/cluster/kinds.ts";
import { until } from "../sandbox/cluster/until.ts";
import { tokenOf } from "../sandbox/stand-ins/bundles.ts";

const REST_S = Number(process.argv[2] ?? 60);
const TICKS_PER_S = Number(execFileSync("getconf", ["CLK_TCK"]));
const LINKS_PER_DISK = 4;

const directory = mkdtempSync(join(tmpdir(), "berth-bench-"));
const links = join(directory, "by-id");
const devices: string[] = [];

function addDisks(total: number): void {
  while (devices.length < total) {
    const file = join(directory, `${devices.length}.img`);
    writeFileSync(file, "");
    truncateSync(file, 2 * 1024 ** 4);
    const device = execFileSync("losetup", ["--find", "--show", file], { encoding: "utf8" }).trim();
    devices.push(device);
    for (let index = 0; index < LINKS_PER_DISK; index++)
      symlinkSync(device, join(links, `${basename(device)}-${index}`));
  }
}

/** The process's own time and that of the programs it has run. */
function cpuSeconds(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(" ").slice(13, 17);
  return fields.reduce((sum, ticks) => sum + Number(ticks), 0) / TICKS_PER_S;
}

function mebibytes(pid: number, field: string): string {
  const kibibytes = new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1];
  return (Number(kibibytes) / 1024).toFixed(1);
}

interface Scenario {
  settings?: object;
  restSeconds?: number;
  /** A short pause packs hours of scans into the rest, to show whether memory grows. */
  scanEveryMs?: number;
}

async function measure(
  plane: ControlPlane,
  name: string,
  { settings = {}, restSeconds = 0, scanEveryMs }: Scenario,
): Promise<void> {
  const { api } = plane;
  const config = nodeserviceSchema.parse(settings) as NodeServiceConfig;
  await addNodes(plane, [{ name, realistic: true, annotations: { [CLAIMS]: "[]" } }]);
  const bootID = readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
  await api.patch(`/api/v1/nodes/${name}/status`, { status: { nodeInfo: { bootID } } });
  const spec = { nodeName: name, serviceAccountName: IDENTITY, containers: [{ name: "agent", image: "none" }] };
  const pod = await api.create<V1Pod>(`/api/v1/namespaces/${NAMESPACE}/pods`, { metadata: { name }, spec });
  writeFileSync(join(directory, "token"), await tokenOf(plane, pod));

  const diskNames = `/^(${devices.map((device) => basename(device)).join("|")})$/`;
  const options = `{ root: "", account: ${JSON.stringify(directory)}, port: ${await freePort()}, diskNames: ${diskNames}, scanEveryMs: ${String(scanEveryMs)} }`;
  const { hostname, port } = new URL(plane.server);
  const address = { NODE_NAME: name, KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port };
  const started = performance.now();
  const agent = spawn(process.execPath, [...NODE_FLAGS, "--eval", `require("./agent.cjs").main(${options})`], {
    cwd: directory,
    env: { PATH: process.env["PATH"], ...environment({ config, bundle }), ...address },
    stdio: ["ignore", "ignore", "inherit"],
  });
  const pid = agent.pid ?? 0;
  const showsFree = (amount: number): Promise<boolean> =>
    until(`${amount} free disks`, async () => {
      const disks = readPublished(await api.get<Node>(`/api/v1/nodes/${name}`))?.disks ?? [];
      return disks.filter(({ reason }) => reason === undefined).length === amount;
    });
  const secondsSince = (start: number): string => ((performance.now() - start) / 1000).toFixed(2);

  try {
    await showsFree(devices.length);
    console.log(`\n${name}\n  from start to published lists: ${secondsSince(started)} s`);
    if (scanEveryMs !== undefined) await sleep(restSeconds * 1000);
    else if (restSeconds > 0) {
      const before = cpuSeconds(pid);
      const requests = await auditedDuring(plane.auditLog, () => sleep(restSeconds * 1000));
      console.log(
        `  at rest for ${restSeconds} s: ${((100 * (cpuSeconds(pid) - before)) / restSeconds).toFixed(2)}% of a core`,
      );
      console.log(`  writes at rest: ${requests.filter(({ verb }) => verb !== "watch").length}`);

      const formatted = performance.now();
      execFileSync("mkswap", [devices[0] ?? ""], { stdio: "ignore" });
      await showsFree(devices.length - 1);
      console.log(`  from mkswap to off the list: ${secondsSince(formatted)} s`);
      execFileSync("dd", ["if=/dev/zero", `of=${devices[0] ?? ""}`, "bs=1M", "count=1"], { stdio: "ignore" });
    }
    console.log(`  resident: ${mebibytes(pid, "VmRSS")} MiB, at most ${mebibytes(pid, "VmHWM")} MiB`);
  } finally {
    agent.kill();
    await once(agent, "exit");
  }
}

process.once("SIGINT", () => process.exit(1)).once("SIGTERM", () => process.exit(1));
process.once("exit", () => {
  for (const device of devices) execFileSync("losetup", ["--detach", device]);
  rmSync(directory, { recursive: true, force: true });
});

const bundle = agentBundle();
const plane = await ControlPlane.start({ directory, env: process.env, audit: true });
try {
  mkdirSync(links);
  writeFileSync(join(directory, "agent.cjs"), bundle.code);
  copyFileSync(plane.certificateFile, join(directory, "ca.crt"));
  for (const name of [NAMESPACE, KEEPERS]) await plane.api.create("/api/v1/namespaces", { metadata: { name } });
  const pod = {
    bundle,
    config: nodeserviceSchema.parse(true) as NodeServiceConfig,
    image: { image: "none", imagePullSecrets: [] },
  };
  const platform = { hasAdmissionPolicies: true, isOpenShift: false };
  const table = { owner: "bench", component: "berth", pools: [] };
  const keeper = { namespace: KEEPERS, account: keeperName(table) };
  const keeperTable = {
    ...table,
    runsNodeservice: true,
    keepsPools: false,
    allow: { evictions: [], reboots: [], stranding: [] },
  };
  const manifests = [
    ...manifestsOf({ pod, table, component: table.component, keeper, platform }),
    ...keeperManifestsOf(keeperTable, bundle, { image: pod.image, tolerations: [], isOpenShift: false }),
  ].filter((manifest) => !isOfHold(manifest));
  for (const { collection, name, object } of manifests) {
    await plane.api.apply(pathOf(collection, name), {
      apiVersion: collection.apiVersion,
      kind: collection.kind,
      ...object,
    });
  }
  // No keeper runs here. The agent only has to see one that is Ready.
  const { deployment } = objectsOf(table);
  const status = { replicas: 1, readyReplicas: 1 };
  await plane.api.patch(`${pathOf(deployment.collection, deployment.name)}/status`, { status });

  console.log(
    `Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model ?? ""}; bundle of ${bundle.code.length} bytes`,
  );
  addDisks(24);
  await measure(plane, "24-disks", { restSeconds: REST_S });
  const settings = { disks: { class: { [`${links}/*`]: "ssd" } } };
  await measure(plane, "24-disks-and-96-links", { settings, restSeconds: REST_S });
  await measure(plane, "the-same-scanned-without-pause", { settings, restSeconds: REST_S / 2, scanEveryMs: 1 });
  addDisks(100);
  await measure(plane, "100-disks", {});
} finally {
  await plane.stop();
}
