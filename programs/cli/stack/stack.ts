import type { ConfigMap, LocalWorkspace } from "@pulumi/pulumi/automation/index.js";
import { assertSameCluster, type StackContext } from "../../../core/steps/stack-context.ts";
import type { ClusterAddress } from "../../../kube/address.ts";
import { KubeApi } from "../../../kube/api.ts";
import { UserError } from "../../../base/errors.ts";
import { settingsFrom } from "../../../stacks/settings.ts";
import { type Hide, hiding } from "./secrets.ts";
import { readState, type State } from "./state.ts";
import { askPulumi } from "./workspace.ts";

export interface Stack extends State {
  name: string;
  workspace: LocalWorkspace;
  /** The name under which the cluster records its entries, unless `berth:owner` gives another. */
  defaultOwner: string;
  /** From the stack file. */
  address: ClusterAddress;
  /** The `berth:` keys of the stack file. Missing where somebody's own program gives the settings. */
  settings?: Record<string, unknown>;
  hide: Hide;
  /** The config of the stack file as it is written, ciphertext and all. */
  written: object;
}

function valuesOf(config: ConfigMap): Record<string, string> {
  return Object.fromEntries(Object.entries(config).map(([key, { value }]) => [key, value]));
}

/** The config that is marked as secret, today's and that of the last `up`, with berth's keys as its settings have them. */
function markedSecret(config: ConfigMap, { applied, markedValues }: State): object[] {
  const secret = valuesOf(Object.fromEntries(Object.entries(config).filter(([, { secret }]) => secret)));
  const others = Object.fromEntries(Object.entries(secret).filter(([key]) => !key.startsWith("berth:")));
  const earlier = applied.filter(({ isSecret }) => isSecret).map(({ settings }) => JSON.parse(settings) as object);
  return [{ ...others, ...settingsFrom(secret) }, ...earlier, markedValues];
}

/** With no stack file to tell what is public, nothing that is marked is. */
async function writtenConfig(workspace: LocalWorkspace, name: string): Promise<object> {
  const { config = {} } = await workspace.stackSettings(name).catch(() => ({ config: {} }));
  return Object.fromEntries(Object.entries(config).map(([key, value]) => [key.replace(/^berth:/, ""), value]));
}

export async function openStack(workspace: LocalWorkspace, name: string): Promise<Stack> {
  const [project, config, exported] = await askPulumi(
    Promise.all([workspace.projectSettings(), workspace.getAllConfig(name), workspace.exportStack(name)]),
  );
  const state = readState(exported.deployment as Parameters<typeof readState>[0]);
  const values = valuesOf(config);
  const given = (key: string): string | undefined => (values[key]?.trim() ? values[key].trim() : undefined);
  const settings = settingsFrom(values);
  const written = await writtenConfig(workspace, name);
  return {
    ...state,
    name,
    workspace,
    defaultOwner: `${project.name}/${name.replace(/.*\//, "")}`,
    address: { context: given("kubernetes:context"), kubeconfig: given("kubernetes:kubeconfig") },
    settings: Object.keys(settings).length > 0 ? settings : undefined,
    hide: hiding(markedSecret(config, state), written),
    written,
  };
}

function isGiven({ context, kubeconfig }: ClusterAddress): boolean {
  return context !== undefined || kubeconfig !== undefined;
}

/** Somebody's own program may give a component another cluster than the stack file's. Only state knows that one. */
function addressOf({ address, settings }: Stack, site: StackContext | undefined): ClusterAddress {
  const mayDiffer =
    !settings && (!isGiven(address) || (address.context ?? site?.cluster.context) !== site?.cluster.context);
  return site && mayDiffer ? site.cluster : address;
}

/** Connects where the next `up` would, or where `flags` say, and refuses a cluster that is not the stack's. */
export async function connect(
  stack: Stack,
  sites: readonly StackContext[],
  flags: ClusterAddress = {},
): Promise<KubeApi> {
  const own = addressOf(stack, sites[0]);
  const address = { context: flags.context ?? own.context, kubeconfig: flags.kubeconfig ?? own.kubeconfig };
  if (!isGiven(address))
    throw new UserError(`Stack ${stack.name} names no cluster. Set kubernetes:context or kubernetes:kubeconfig.`);
  const api = new KubeApi(address);
  const identity = await api.identity();
  for (const { cluster } of sites) assertSameCluster(cluster, identity);
  return api;
}

/** An error may quote the config. */
export function hidingErrors<T>({ hide }: Pick<Stack, "hide">, work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) => {
    throw error instanceof UserError ? new UserError(hide(error.message)) : error;
  });
}
