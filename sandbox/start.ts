// `npm start`: starts the sandbox unless it is running, applies the dev stack, and shows the result.
import { spawn } from "node:child_process";
import { existsSync, mkdirSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { stripVTControlCharacters } from "node:util";
import { execa } from "execa";
import type { KubernetesListObject, KubernetesObject } from "./cluster/kinds.ts";
import { until } from "./cluster/until.ts";
import { paths, removeSandbox, runningRelease } from "./instance.js";
import { overview } from "./overview.ts";
import { shellEnv } from "./shell-env.ts";
import { DEFAULT_RELEASE, parseRelease } from "./stand-ins/odf/release.ts";
import { installTools } from "./tools/install.js";

async function startCluster(release: string, env: NodeJS.ProcessEnv): Promise<void> {
  await removeSandbox();
  for (const path of [paths.cluster, paths.state]) mkdirSync(path, { recursive: true, mode: 0o700 });
  const log = openSync(paths.log, "a");
  const server = spawn(process.execPath, [join(import.meta.dirname, "serve.ts"), paths.cluster, release], {
    env,
    detached: true,
    stdio: ["ignore", log, log],
  });
  server.unref();
  writeFileSync(paths.pid, String(server.pid));
  const hasEnded = (): boolean => server.exitCode !== null || server.signalCode !== null;
  await until(`the cluster (see ${paths.log})`, () => existsSync(paths.ready) || hasEnded(), 180);
  if (hasEnded()) throw new Error(`The cluster did not start:\n${readFileSync(paths.log, "utf8")}`);
}

async function start(): Promise<void> {
  const running = runningRelease();
  const asked = process.env.SANDBOX_ODF;
  const release = asked?.length ? asked : (running ?? DEFAULT_RELEASE);
  parseRelease(release);

  const tools = await installTools();
  const bin = join(import.meta.dirname, "bin");
  const settings = {
    ...tools.settings,
    KUBECONFIG: paths.kubeconfig,
    KUBECACHEDIR: join(paths.cluster, "kubectl"),
    PULUMI_BACKEND_URL: pathToFileURL(paths.state).href,
  };
  const env = { ...tools.env, ...settings, PATH: [bin, tools.env.PATH].join(delimiter) };
  const run = execa({ env, extendEnv: false });

  if (release === running) {
    console.log(`The sandbox is running, with stand-ins for ODF ${release}.`);
  } else {
    if (running) console.log(`Replacing the sandbox that has ODF ${running}.`);
    console.log(`Starting a Kubernetes control plane, with stand-ins for its kubelets and for ODF ${release} ...`);
    await startCluster(release, env);
  }
  writeFileSync(paths.env, shellEnv([bin, ...tools.directories], settings));

  await run`pulumi stack select --create dev`;
  const up = await run({ stdio: "inherit", reject: false })`pulumi up --yes`;
  if (up.failed) throw new Error("pulumi up failed. The sandbox is still running: `. .sandbox/env` reaches it.");

  const list = async (resource: string): Promise<KubernetesObject[]> => {
    const { stdout } = await run`kubectl get --raw /api/v1/${resource}`;
    return (JSON.parse(stdout) as KubernetesListObject<KubernetesObject>).items;
  };
  console.log(stripVTControlCharacters(overview(await list("nodes"), await list("pods"))));
}

await start().catch((error: unknown) => {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
});
