import type { LocalWorkspace } from "@pulumi/pulumi/automation/index.js";
import { UserError } from "../../../base/errors.ts";
import { joinSecrets, type Secrets } from "../../../core/report/redact.ts";
import { assertSameCluster } from "../../../core/steps/stack-context.ts";
import type { ClusterAddress } from "../../../kube/address.ts";
import { KubeApi } from "../../../kube/api.ts";
import { settingsFrom } from "../../../stacks/settings.ts";
import { secretsOfConfig } from "./config-secrets.ts";
import { type ComponentState, readState, type State } from "./state.ts";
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
  /** Those of its config, and the former ones that its state knows. */
  secrets: Secrets;
}

export async function openStack(workspace: LocalWorkspace, name: string): Promise<Stack> {
  const [project, config, exported] = await askPulumi(
    Promise.all([workspace.projectSettings(), workspace.getAllConfig(name), workspace.exportStack(name)]),
  );
  const state = readState(exported.deployment as Parameters<typeof readState>[0]);
  const values = Object.fromEntries(Object.entries(config).map(([key, { value }]) => [key, value]));
  const given = (key: string): string | undefined => (values[key]?.trim() ? values[key].trim() : undefined);
  const settings = settingsFrom(values);
  // With no stack file to tell what is public, nothing that is marked is.
  const { config: written = {} } = await workspace.stackSettings(name).catch(() => ({ config: {} }));
  const former = { certain: [], possible: state.components.flatMap(({ secrets }) => secrets) };
  return {
    ...state,
    name,
    workspace,
    defaultOwner: `${project.name}/${name.replace(/.*\//, "")}`,
    address: { context: given("kubernetes:context"), kubeconfig: given("kubernetes:kubeconfig") },
    settings: Object.keys(settings).length > 0 ? settings : undefined,
    secrets: joinSecrets(secretsOfConfig(config, written), former),
  };
}

function isGiven({ context, kubeconfig }: ClusterAddress): boolean {
  return context !== undefined || kubeconfig !== undefined;
}

/** Somebody's own program may give a component another cluster than the stack file's. Only state knows that one. */
function addressOf({ address, settings }: Stack, stored: ClusterAddress | undefined): ClusterAddress {
  const mayDiffer = !settings && (!isGiven(address) || (address.context ?? stored?.context) !== stored?.context);
  return stored && mayDiffer ? stored : address;
}

/** Connects where the next `up` would, or where `flags` say, and refuses a cluster that is not those components'. */
export async function connect(
  stack: Stack,
  components: readonly ComponentState[],
  flags: ClusterAddress = {},
): Promise<KubeApi> {
  const own = addressOf(stack, components[0]?.cluster);
  const address = { context: flags.context ?? own.context, kubeconfig: flags.kubeconfig ?? own.kubeconfig };
  if (!isGiven(address)) {
    const message = `Stack ${stack.name} names no cluster. Set kubernetes:context or kubernetes:kubeconfig.`;
    throw new UserError("config", message);
  }
  const api = new KubeApi(address);
  const identity = await api.identity();
  for (const { cluster } of components) assertSameCluster(cluster, identity);
  return api;
}
