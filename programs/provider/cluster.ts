import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { cached } from "../../base/cache.ts";
import { hasCode, UserError } from "../../base/errors.ts";
import { stackCluster } from "../../components/stack-cluster.ts";
import type { ClaimsArgs, Remembered } from "../../components/state/resources.ts";
import { fallbacksFor, type Connections } from "../../core/steps/connections.ts";
import { type ClusterAddress, isGiven } from "../../kube/address.ts";
import type { KubeApi } from "../../kube/api.ts";
import { clusterNameOf } from "../../kube/kubeconfig/index.ts";
import type { Operation } from "./operation.ts";

function refuse(reason: string): never {
  throw new UserError("config", `The component's Kubernetes provider ${reason}`);
}

/** Refuses a Kubernetes provider that berth cannot follow. It reads no cluster. */
export function checkProvider({ __kubernetes: provider, ...address }: ClaimsArgs, before?: Remembered): void {
  if (!provider) return;
  if (provider.renderYamlToDirectory)
    refuse(
      "has renderYamlToDirectory, so it changes no cluster. berth cannot render YAML: use another provider for the component.",
    );
  if (provider.remapsKubeconfig && provider.kubeconfig === undefined)
    refuse("finds its kubeconfig through envVarMappings, which berth does not follow. Set its kubeconfig instead.");
  // A component that is in state is bound to its cluster already.
  if (provider.isInDoubt && !before)
    refuse(
      "has a context but no kubeconfig, and berth cannot see whether its envVarMappings option points to another " +
        "kubeconfig, because it was created in another process or before berth was imported. Set its kubeconfig, " +
        "import pulumi-berth first, or repeat the context in the component's cluster setting.",
    );
  if (!isGiven(address))
    refuse("names no cluster. Set its context, because berth never acts on whichever context is current.");
  if (provider.cluster && provider.cluster !== clusterNameOf(provider))
    refuse("sets cluster to another cluster than that of its context. Use a context for that cluster instead.");
}

/** Connects as the program says, unless the component's Kubernetes provider would change another cluster. */
export async function connectAsDeclared(args: ClaimsArgs, connections: Connections): Promise<KubeApi> {
  const api = connections.to(args);
  const [own, provided] = await Promise.all([api.identity(), connections.to(args.__kubernetes ?? args).identity()]);
  if (own.uid === provided.uid) return api;
  throw new UserError(
    "wrongCluster",
    `The component is set to the cluster of context "${own.context}", but its Kubernetes provider leads to another ` +
      `one, by context "${provided.context}". Nothing was written. Name the cluster in the provider alone, ` +
      "or pass the component a provider for its own cluster.",
  );
}

/** What the stack's config names today. The engine does not tell a provider, so this asks the CLI. */
async function configuredAddress(stack: string): Promise<ClusterAddress> {
  const args = ["config", "--json", "--show-secrets", "--non-interactive", `--stack=${stack}`];
  try {
    const { stdout } = await promisify(execFile)("pulumi", args, { maxBuffer: Infinity });
    const config = JSON.parse(stdout) as Partial<Record<string, { value?: string }>>;
    return stackCluster((key) => config[key]?.value);
  } catch {
    return {}; // outside a project there is no config, and other addresses are left to try
  }
}

const configured = new Map<string, Promise<ClusterAddress>>();

async function* addressesFor(
  urn: string,
  stored: ClusterAddress,
  { offered }: Operation,
): AsyncIterable<ClusterAddress> {
  yield* [stored, ...offered].filter(isGiven);
  const stack = urn.replace(/^urn:pulumi:|::.*/gs, "");
  yield* [await cached(configured, stack, () => configuredAddress(stack))].filter(isGiven);
  yield* fallbacksFor(stored);
}

/** Connects to the cluster in state, for a resource that no program declares. Its credentials may have expired. */
export function reconnect(urn: string, { cluster }: Remembered, operation: Operation): Promise<KubeApi> {
  return operation.connections.find([cluster], addressesFor(urn, cluster, operation));
}

/**
 * Refuses a refresh whose stored address now leads to another cluster, if no other address leads to its own.
 * One that leads nowhere must not block the `up` that brings a new one.
 */
export async function checkStoredAddress(urn: string, remembered: Remembered, operation: Operation): Promise<void> {
  const { cluster, secrets } = remembered;
  const failure: unknown = await operation.connections.find([cluster], [cluster]).catch((error: unknown) => error);
  if (!hasCode(failure, "wrongCluster")) return;
  await reconnect(urn, remembered, operation).catch((error: unknown) => {
    throw new Error(operation.messages(urn, { certain: secrets }).errorText(error));
  });
}
