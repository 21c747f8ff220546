import * as pulumi from "@pulumi/pulumi";

const TYPES = ["Berth", "NodePools", "OdfTolerations", "NodeService", "EvictionThresholds"] as const;
export type Type = (typeof TYPES)[number];

/** Each component goes by the others' types too, so that changing one into another is an update. */
export function withAliases(type: Type, options: pulumi.ComponentResourceOptions): pulumi.ComponentResourceOptions {
  const aliases = TYPES.filter((other) => other !== type).map((other) => ({ type: `berth:index:${other}` }));
  return pulumi.mergeOptions(options, { aliases });
}

/**
 * The URNs that a component's aliases stand for. The engine passes them on to its children only in the run that
 * renames the component in state, and that run may be refused before it gets to them.
 */
export function formerUrns(
  type: Type,
  name: string,
  options: pulumi.ComponentResourceOptions,
): pulumi.Output<string>[] {
  return (withAliases(type, options).aliases ?? []).map((given) =>
    pulumi.output(given).apply((alias) => {
      if (typeof alias === "string") return pulumi.output(alias);
      const parent = "parent" in alias ? alias.parent : options.parent;
      return pulumi.createUrn(
        alias.name ?? name,
        alias.type ?? `berth:index:${type}`,
        parent,
        alias.project,
        alias.stack,
      );
    }),
  );
}
