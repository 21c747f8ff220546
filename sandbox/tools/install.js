// This folder runs before anything is installed: on Node 20, with no npm package.
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { cacheDirectory } from "./cache.js";
import { fromConda } from "./conda.js";
import { installPackages } from "./packages.js";
import { buildPulumi, hasOfficialPulumi } from "./pulumi.js";

const NODE_MAJOR = 24;
const CONTROL_PLANE = ["kubernetes-server=1.34.3", "kubernetes-client=1.34.3", "etcd>=3.4.16,<4"];

export const checkout = dirname(fileURLToPath(new URL("../../package.json", import.meta.url)));

/**
 * @typedef {object} Tools
 * @property {string[]} directories To go in front of PATH.
 * @property {Record<string, string>} settings Variables that keep Pulumi away from the user's login and home.
 * @property {NodeJS.ProcessEnv} env This process's environment with both, less the user's cluster and Pulumi settings.
 */

/**
 * Installs whatever is missing. With everything cached it takes a few milliseconds.
 *
 * @param {{ withKubernetesProvider?: boolean }} [options] Only some tests and one benchmark need that provider.
 * @returns {Promise<Tools>}
 */
export async function installTools({ withKubernetesProvider = false } = {}) {
  const official = hasOfficialPulumi();
  const nodeIsNewEnough = parseInt(process.versions.node) >= NODE_MAJOR;
  const node = nodeIsNewEnough ? dirname(process.execPath) : await fromConda("node", [`nodejs=${NODE_MAJOR}`]);
  const directories = [
    await fromConda("control-plane", CONTROL_PLANE),
    ...(official ? [] : await buildPulumi(withKubernetesProvider)),
    node,
    join(checkout, "node_modules", ".bin"),
  ];
  const settings = {
    PULUMI_HOME: join(cacheDirectory, "pulumi-home"),
    PULUMI_CONFIG_PASSPHRASE: "",
    PULUMI_SKIP_UPDATE_CHECK: "true",
    PULUMI_LOG_ROTATION_MAX_TOTAL_MB: "1", // each command looks at every log that Pulumi has kept
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: String(!official),
  };
  const inherited = Object.entries(process.env).filter(([name]) => !/^(PULUMI_|KUBE|BERTH_ALLOW$)/.test(name));
  const PATH = [...new Set([...directories, ...(process.env.PATH ?? "").split(delimiter)])].join(delimiter);
  const env = { ...Object.fromEntries(inherited), ...settings, PATH };
  await installPackages(checkout, env);
  return { directories, settings, env };
}
