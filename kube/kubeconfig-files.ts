import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { parse } from "yaml";
import { type ClusterAddress, isInline } from "./address.ts";
import { messageOf, UserError } from "../base/errors.ts";

// Finds and merges kubeconfigs by kubectl's rules. The library's own differ: it fails on a name that two files have,
// which is what OpenShift's installer writes, and on a missing file or a broken entry that nothing uses.

interface Source {
  text: string;
  /** What its relative paths start from. */
  folder: string;
}

interface Written {
  users?: { user?: { tokenFile?: string; "token-file"?: string; exec?: { command?: string } } | null }[] | null;
}

function readSource(path: string, isOptional: boolean): Source[] {
  try {
    return [{ text: readFileSync(path, "utf8"), folder: dirname(resolve(path)) }];
  } catch (error) {
    const { code = "" } = error as NodeJS.ErrnoException;
    if (isOptional && code === "ENOENT") return [];
    // What is no path may be a kubeconfig in base64 or on one line, token and all.
    const name = path.length < 200 && !path.includes(": ") ? path : "a value that is neither a path nor YAML or JSON";
    throw new UserError("kubeconfig", `Cannot read the kubeconfig from ${name}: ${code}`);
  }
}

function sourcesOf({ kubeconfig }: ClusterAddress): Source[] {
  if (kubeconfig !== undefined && isInline(kubeconfig)) return [{ text: kubeconfig, folder: process.cwd() }];
  if (kubeconfig !== undefined) return readSource(kubeconfig.replace(/^~(?=\/)/, homedir()), false);
  const listed = (process.env["KUBECONFIG"] ?? "").split(delimiter).filter(Boolean);
  return (listed.length > 0 ? listed : [join(homedir(), ".kube", "config")]).flatMap((path) => readSource(path, true));
}

function loadInto(config: KubeConfig, { text, folder }: Source): KubeConfig {
  try {
    const written = (parse(text, { logLevel: "error", uniqueKeys: false }) ?? {}) as Written;
    for (const { user } of written.users ?? []) {
      if (user?.tokenFile) user["token-file"] = resolve(folder, user.tokenFile);
      if (user?.exec?.command?.includes("/")) user.exec.command = resolve(folder, user.exec.command);
    }
    config.loadFromString(JSON.stringify(written), { onInvalidEntry: "filter" });
    config.makePathsAbsolute(folder);
    return config;
  } catch (error) {
    // After its first line, a YAML error quotes the file, tokens and all.
    throw new UserError("kubeconfig", `Cannot read the kubeconfig: ${messageOf(error).split("\n")[0] ?? ""}`);
  }
}

export function loadKubeconfig(address: ClusterAddress): KubeConfig {
  const parts = sourcesOf(address).map((source) => loadInto(new KubeConfig(), source));
  // Of several entries with one name, the library takes the first, as kubectl does.
  const merged = new KubeConfig();
  merged.loadFromOptions({
    clusters: parts.flatMap(({ clusters }) => clusters),
    users: parts.flatMap(({ users }) => users),
    contexts: parts.flatMap(({ contexts }) => contexts),
    currentContext: parts.map(({ currentContext }) => currentContext).find(Boolean) ?? "",
  });
  return merged;
}
