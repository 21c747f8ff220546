import { homedir } from "node:os";
import type { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { HttpMethod, RequestContext } from "@kubernetes/client-node/dist/gen/http/http.js";
import { type Dispatcher, getGlobalDispatcher } from "undici";
import { type ClusterAddress, isInline } from "./address.ts";
import { loadKubeconfigLibrary } from "./client-node.ts";
import { messageOf, UserError } from "./errors.ts";
import { listNames } from "./text.ts";

export interface Credentials {
  context: string;
  server: string;
  headers: Record<string, string>;
  dispatcher: Dispatcher;
}

async function load({ kubeconfig }: ClusterAddress): Promise<KubeConfig> {
  const config = new (await loadKubeconfigLibrary()).KubeConfig();
  try {
    if (kubeconfig === undefined) config.loadFromDefault();
    else if (isInline(kubeconfig)) config.loadFromString(kubeconfig);
    else config.loadFromFile(kubeconfig.replace(/^~(?=\/)/, homedir()));
  } catch (error) {
    // After its first line, a YAML error quotes the file, tokens and all.
    throw new UserError(`Cannot read the kubeconfig: ${messageOf(error).split("\n")[0] ?? ""}`);
  }
  return config;
}

/** With no kubeconfig at all, the client makes up a context for localhost:8080. That one does not count. */
export async function contextsOf(address: ClusterAddress): Promise<string[]> {
  return (await load(address)).contexts.flatMap(({ name }) => (name === "loaded-context" ? [] : name));
}

/** Reads the kubeconfig afresh and runs its credential plugin, if it has one. */
export async function signIn(address: ClusterAddress): Promise<Credentials> {
  const config = await load(address);
  const context = address.context ?? config.getCurrentContext();
  config.setCurrentContext(context);
  const server = config.getCurrentCluster()?.server;
  if (server === undefined) {
    const known = listNames(config.getContexts().map(({ name }) => name));
    const problem = context ? `has no context "${context}"` : "has no current context";
    throw new UserError(`The kubeconfig ${problem}. Set kubernetes:context to one that it has: ${known || "none"}.`);
  }

  const request = new RequestContext(server, HttpMethod.GET);
  try {
    await config.applySecurityAuthentication(request);
  } catch (error) {
    throw new UserError(`Cannot get credentials for context "${context}": ${messageOf(error).trim()}`);
  }
  return {
    context,
    server,
    headers: request.getHeaders(),
    dispatcher: request.getDispatcher() ?? getGlobalDispatcher(),
  };
}
