import { existsSync } from "node:fs";
import { cp, mkdir, mkdtemp, symlink } from "node:fs/promises";
import { delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { cacheDirectory } from "../../sandbox/tools/cache.js";
import { checkout } from "../../sandbox/tools/install.js";

/** The context that the docs use. */
export const CONTEXT = "prod-east";

/** A folder outside the checkout, and the environment of somebody who has the tools but not berth. */
export async function newUser(cluster) {
  const home = await mkdtemp(join(cluster.plane.directory, "user-"));
  await mkdir(join(home, "state"));
  const own = Object.entries(cluster.plane.env).filter(([name]) => !/^npm_(?!config_(registry|cache))/.test(name));
  const folders = cluster.plane.env.PATH.split(delimiter).filter((folder) => !folder.startsWith(checkout));
  const withoutPulumi = folders.filter((folder) => !existsSync(join(folder, "pulumi")));
  const env = {
    ...Object.fromEntries(own),
    PATH: folders.join(delimiter),
    // For npm. With Pulumi at hand, the install scripts of its SDKs would download plugins.
    NPM_PATH: [dirname(process.execPath), ...withoutPulumi].join(delimiter),
    npm_config_prefer_offline: "true",
    npm_config_audit: "false",
    npm_config_update_notifier: "false",
    KUBECONFIG: await cluster.kubeconfigFor({ context: CONTEXT }),
    KUBECACHEDIR: join(home, "kubectl"),
    PULUMI_BACKEND_URL: pathToFileURL(join(home, "state")).href,
    PULUMI_SKIP_CONFIRMATIONS: "true",
    NODE_COMPILE_CACHE: join(cacheDirectory, "node-compile-cache"),
    GOGC: "400",
  };
  return { home, env, cwd: home };
}

/** Runs a script as that user, who answers yes. The folder that it ends in, and its PATH, hold for the next. */
export async function shell(user, script) {
  const whole = ['npm() { PATH="$NPM_PATH" command npm "$@"; }', script, 'printf "%s\\n" "$PWD" "$PATH" >&3'].join(
    "\n",
  );
  const stdio = [new TextEncoder().encode("yes\n"), "pipe", "pipe", "pipe"];
  const options = { cwd: user.cwd, env: user.env, extendEnv: false, all: true, reject: false, stdio };
  const { failed, exitCode, all, stdio: outputs } = await execa("bash", ["-ec", whole], options);
  if (!failed) [user.cwd, user.env.PATH] = outputs[3].split("\n");
  return { ok: !failed, exitCode, output: all };
}

/** Copies the checkout as it stands, with no build and no packages, to `berth` in the user's folder. */
export async function copySource({ home }) {
  const { stdout } = await execa("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
    cwd: checkout,
  });
  const files = stdout.split("\0").filter((file) => file && existsSync(join(checkout, file)));
  await Promise.all(files.map((file) => cp(join(checkout, file), join(home, "berth", file))));
}

/** Stands in for an installed package where only its files are needed. */
export async function linkPackage({ home }) {
  await mkdir(join(home, "node_modules"));
  await symlink(checkout, join(home, "node_modules", "pulumi-berth"));
}
