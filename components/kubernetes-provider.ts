import * as pulumi from "@pulumi/pulumi";
import type { ProviderSettings } from "./state/resources.ts";

// Reads the settings of a provider of @pulumi/kubernetes, with no need of that package.

type Key = Exclude<keyof ProviderSettings, "remapsKubeconfig" | "isInDoubt">;
export type ProviderOutputs = Record<keyof ProviderSettings, pulumi.Output<unknown>>;

/** For each provider whose options berth has seen: whether it looks for a kubeconfig by other variables than berth. */
const remaps = new WeakMap<pulumi.Resource, boolean>();

const noteMappings: pulumi.ResourceTransformation = ({ resource, opts: { envVarMappings = {} } }) => {
  const isRemapped = Object.values(envVarMappings).some((name) => ["KUBECONFIG", "HOME"].includes(name));
  remaps.set(resource, isRemapped);
  return undefined;
};

/**
 * Notes the `envVarMappings` of the providers that this process goes on to declare. Only a transformation sees them,
 * and an inline program has no stack to register one with when it imports berth. So this adds one to the list that
 * the SDK assigns to each new provider. Should the SDK stop doing that, the options count as unseen, which is safe.
 */
export function watchProviders(): void {
  const key = "__transformations";
  Object.defineProperty(pulumi.ProviderResource.prototype, key, {
    configurable: true,
    set(this: pulumi.Resource, list: pulumi.ResourceTransformation[]) {
      const value = [...list, noteMappings];
      Object.defineProperty(this, key, { value, configurable: true, enumerable: true, writable: true });
    },
  });
}

/** Looks up a provider that has come from another process as a mere reference. It registers nothing. */
class Reference extends pulumi.CustomResource {
  constructor(urn: string) {
    const asked: Record<Key, undefined> = {
      context: undefined,
      kubeconfig: undefined,
      cluster: undefined,
      renderYamlToDirectory: undefined,
    };
    super("pulumi:providers:kubernetes", "reference", asked, { urn });
  }
}

/**
 * A resource's property, known to be undefined if it was not set. In a preview the SDK calls that unknown too, and
 * only the value inside the Output, which it does not document, tells the two apart.
 */
function propertyOf(resource: pulumi.Resource, key: Key): pulumi.Output<unknown> {
  const property = Reflect.get(resource, key) as pulumi.Output<unknown>;
  const inside = (property as unknown as { promise(withUnknowns: true): Promise<unknown> }).promise(true);
  return pulumi
    .output(pulumi.isSecret(property))
    .apply((isSecret) => (isSecret ? pulumi.secret : pulumi.output)(inside));
}

export function settingsOf(provider: pulumi.ProviderResource): Omit<ProviderOutputs, "isInDoubt"> {
  const source = pulumi.Output.isInstance(Reflect.get(provider, "kubeconfig"))
    ? pulumi.output(provider as pulumi.Resource)
    : provider.urn.apply((urn) => new Reference(urn));
  const setting = (key: Key): pulumi.Output<unknown> => source.apply((resource) => propertyOf(resource, key));
  return {
    context: setting("context"),
    kubeconfig: setting("kubeconfig"),
    cluster: setting("cluster"),
    renderYamlToDirectory: setting("renderYamlToDirectory"),
    remapsKubeconfig: pulumi.output(remaps.get(provider)),
  };
}
