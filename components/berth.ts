import * as pulumi from "@pulumi/pulumi";
import { UserError } from "../base/errors.ts";
import { printableLines } from "../base/text.ts";
import { type ClusterAddress, isInline } from "../kube/address.ts";
import type { BerthSettings } from "../planner/config.ts";
import type { BerthOutputs } from "../planner/plan.ts";
import { formerUrns, type Type, withAliases } from "./aliases.ts";
import { requirePluginEntry } from "./plugin-entry.ts";
import { Claims, Rollout } from "./resources.ts";
import { withSecretTexts } from "./secret-texts.ts";
import { declareSmokeTests } from "./smoke-tests.ts";

export interface BerthOptions extends pulumi.ComponentResourceOptions {
  /** Keeps every text in the settings encrypted in state, and out of logs and reports. An inline kubeconfig always is. */
  secret?: boolean;
}

function stackCluster(): ClusterAddress {
  const kubernetes = (key: string): string | undefined => {
    const value = pulumi.runtime.getConfig(`kubernetes:${key}`)?.trim();
    return value === "" ? undefined : value;
  };
  return { context: kubernetes("context"), kubeconfig: kubernetes("kubeconfig") };
}

/** The SDK formats the stack of a RunError without showing it, and Node takes seconds to colour the SDK's frames. */
function requireProvider(): void {
  try {
    requirePluginEntry(pulumi.getRootDirectory());
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw Object.assign(new pulumi.RunError(printableLines(error.message)), { stack: "" });
  }
}

/** Hands the settings to berth's provider, which plans and applies them. Each component is this with fewer settings. */
export abstract class BerthComponent extends pulumi.ComponentResource {
  readonly outputs: pulumi.Output<BerthOutputs>;

  protected constructor(type: Type, name: string, given: BerthSettings, options: BerthOptions) {
    requireProvider();
    // Arguments given here would go to state as they are, kubeconfig and all.
    super(`berth:index:${type}`, name, {}, withAliases(type, options));
    const { cluster: { context, kubeconfig } = stackCluster(), ...plain } = given;
    const settings = options.secret ? withSecretTexts(plain) : plain;

    const address = {
      context,
      kubeconfig: kubeconfig && isInline(kubeconfig) ? pulumi.secret(kubeconfig) : kubeconfig,
    };
    const claims = new Claims(name, address, settings, formerUrns(type, name, options), {
      parent: this,
      dependsOn: options.dependsOn, // a child does not inherit this
    });
    const rollout = new Rollout(name, settings, claims, { parent: this });
    declareSmokeTests(name, settings.smokeTests, { context: claims.context, kubeconfig }, rollout, this);

    this.outputs = rollout.summary;
    this.registerOutputs();
  }
}

/** All of berth, in the order that keeps storage working: ODF's tolerations, pools, the nodeservice, thresholds. */
export class Berth extends BerthComponent {
  constructor(name: string, settings: BerthSettings, options: BerthOptions = {}) {
    super("Berth", name, settings, options);
  }
}
