import * as log from "@pulumi/pulumi/log/index.js";
import type { Resource } from "@pulumi/pulumi";
import type { Run } from "../../core/steps/lifecycle.ts";
import { assertSameCluster, type StackContext } from "../../core/steps/stack-context.ts";
import type { KubeApi } from "../../kube/api.ts";
import { printableLines } from "../../base/text.ts";

const connections = new Map<string, Promise<KubeApi>>();

/** The client is loaded on first use, so that the engine does not wait for it to start the provider. */
export function connect({ cluster }: StackContext): Promise<KubeApi> {
  const key = JSON.stringify([cluster.context, cluster.kubeconfig]);
  const api = connections.get(key) ?? import("../../kube/api.ts").then(({ KubeApi }) => new KubeApi(cluster));
  connections.set(key, api);
  return api;
}

export async function preloadClient(): Promise<void> {
  await import("../../kube/api.ts");
}

/** The log reads nothing of a resource but its URN. */
export function loggedAs(urn: string): Resource {
  return { urn: { promise: () => Promise.resolve(urn) } } as unknown as Resource;
}

export function messagesFor(urn: string): Pick<Run, "progress" | "warn"> {
  const resource = loggedAs(urn);
  return {
    progress: (message) => void log.info(printableLines(message), resource, undefined, true),
    warn: (message) => void log.warn(printableLines(message), resource),
  };
}

export async function startRun(urn: string, site: StackContext, signal: AbortSignal): Promise<Run> {
  const api = await connect(site);
  assertSameCluster(site.cluster, await api.identity());
  return { api, site, signal, ...messagesFor(urn) };
}
