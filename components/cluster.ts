import * as pulumi from "@pulumi/pulumi";
import { UserError } from "../base/errors.ts";
import { isMap } from "../base/json.ts";
import { nearest } from "../core/settings/nearest.ts";
import { type ClusterAddress, isInline } from "../kube/address.ts";
import { fieldOf, isAsync, outputOf } from "./inputs.ts";
import { type ProviderOutputs, settingsOf } from "./kubernetes-provider.ts";
import { berthProvider } from "./plugin-entry.ts";
import { asRunError } from "./run-error.ts";
import { isSecretConfig } from "./secret-texts.ts";
import { stackCluster } from "./stack-cluster.ts";
import { OFFER_ADDRESS } from "./state/resources.ts";

export type AddressOutputs = Record<keyof ClusterAddress, pulumi.Output<string | undefined>>;

export interface Cluster {
  /** How berth reaches it. */
  address: AddressOutputs;
  /** berth's provider holds the address against these. */
  provider?: ProviderOutputs;
}

/** Like the Kubernetes provider, berth takes a kubeconfig that is a map, and an empty text for none. */
function textIn(address: unknown, key: keyof ClusterAddress): pulumi.Output<string | undefined> {
  const field = fieldOf(address, key);
  const text = field.apply((value) => (typeof value === "string" ? value : JSON.stringify(value)));
  // A secret with nothing in it would reach the provider as a value.
  return pulumi.unsecret(field).apply((value) => (value ? text : pulumi.output(undefined)));
}

function addressIn(given: unknown): AddressOutputs {
  const secretIfInline = (text?: string): pulumi.Output<string | undefined> =>
    text && isInline(text) ? pulumi.secret(text) : pulumi.output(text);
  return { context: textIn(given, "context"), kubeconfig: textIn(given, "kubeconfig").apply(secretIfInline) };
}

function addressInConfig(): AddressOutputs {
  const address = stackCluster(pulumi.runtime.getConfig);
  const field = (key: keyof ClusterAddress): unknown =>
    isSecretConfig(`kubernetes:${key}`) ? pulumi.secret(address[key]) : address[key];
  return addressIn({ context: field("context"), kubeconfig: field("kubeconfig") });
}

/** A provider with no kubeconfig takes the value of `KUBECONFIG`. That names no cluster, and holds on one machine. */
function unlessAmbient(kubeconfig: unknown): unknown {
  const ambient = process.env["KUBECONFIG"] ?? "";
  return kubeconfig === ambient && !isInline(ambient) ? undefined : kubeconfig;
}

function choose(isFirst: pulumi.Output<boolean>, first: AddressOutputs, second: AddressOutputs): AddressOutputs {
  const field = (key: keyof ClusterAddress): pulumi.Output<string | undefined> =>
    pulumi.unsecret(isFirst).apply((yes) => (yes ? first : second)[key]);
  return { context: field("context"), kubeconfig: field("kubeconfig") };
}

/** Refuses a misspelt key. With no `context`, berth would take the current one of the kubeconfig. */
function checkSpelling(setting: unknown): void {
  const keys = Object.keys(isMap(setting) ? setting : {});
  for (const meant of ["context", "kubeconfig"].filter((key) => !keys.includes(key))) {
    const slip = keys.find((key) => nearest(key, [meant]));
    if (slip) throw new UserError("config", `The setting cluster has the key "${slip}"; write "${meant}".`);
  }
}

/** Whether only a provider's context names the cluster, in a kubeconfig that options which berth has not seen may choose. */
function restsOnUnseenOptions(facts: Readonly<Record<string, unknown>>): boolean {
  const { remapsKubeconfig, kubeconfig, context, stackContext, isSet } = facts;
  return remapsKubeconfig === undefined && !kubeconfig && !isSet && context !== undefined && context !== stackContext;
}

/** A component's cluster is named by its setting, else by its Kubernetes provider, else by the stack's config. */
export function clusterOf(setting: unknown, provider: pulumi.ProviderResource | undefined): Cluster {
  const settings = provider && settingsOf(provider);
  const provided = addressIn({ context: settings?.context, kubeconfig: settings?.kubeconfig.apply(unlessAmbient) });
  const isProvided = pulumi.all([provided.context, provided.kubeconfig]).apply((fields) => fields.some(Boolean));
  function checked(value: unknown): boolean {
    asRunError(() => checkSpelling(value));
    return Boolean(value);
  }
  const isSet = isAsync(setting) ? outputOf(setting).apply(checked) : pulumi.output(checked(setting));
  const configured = addressInConfig();
  const address = choose(isSet, addressIn(setting), choose(isProvided, provided, configured));
  if (!settings) return { address };

  const facts = { ...settings, context: provided.context, stackContext: configured.context, isSet };
  const isInDoubt = pulumi.output(facts).apply(restsOnUnseenOptions);
  return { address, provider: { ...settings, ...provided, isInDoubt: pulumi.unsecret(isInDoubt) } };
}

/** Tells berth's provider of today's address. With `--run-program`, a destroy passes on a call, but no new inputs. */
export function offerAddress(address: AddressOutputs): void {
  const options = { provider: berthProvider() };
  // Nothing else depends on it, and a program's unit tests should need no mock for it.
  pulumi.output(address).apply((known) => pulumi.runtime.invoke(OFFER_ADDRESS, known, options).catch(() => undefined));
}
