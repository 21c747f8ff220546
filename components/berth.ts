import * as pulumi from "@pulumi/pulumi";
import { UserError } from "../base/errors.ts";
import { printableLines } from "../base/text.ts";
import type { BerthSettings } from "../planner/config.ts";
import type { BerthOutputs } from "./deploy.ts";
import { requirePluginEntry } from "./plugin-entry.ts";

export interface BerthOptions extends pulumi.ComponentResourceOptions {
  /** Keeps whatever comes from the settings encrypted in state. An inline kubeconfig always is. */
  secret?: boolean;
}

/** A child does not inherit what its component depends on, so the first step has to be told. */
function dependenciesOf({ dependsOn = [] }: BerthOptions): Promise<pulumi.Resource[]> {
  return new Promise((resolve) => pulumi.output(dependsOn).apply((resources) => resolve([resources].flat())));
}

/** The SDK formats the stack of a RunError without showing it, and Node takes seconds to colour the SDK's frames. */
function refusal({ message }: UserError): pulumi.RunError {
  return Object.assign(new pulumi.RunError(printableLines(message)), { stack: "" });
}

/** Reads the cluster, logs the plan, and declares the steps. Each of berth's components is this with fewer settings. */
export abstract class BerthComponent extends pulumi.ComponentResource<BerthOutputs> {
  readonly outputs: pulumi.Output<BerthOutputs>;
  readonly #deployed: Promise<BerthOutputs>;

  protected constructor(type: string, name: string, settings: BerthSettings, options: BerthOptions) {
    // Arguments given here would go to state as they are, kubeconfig and all.
    super(`berth:index:${type}`, name, {}, options);
    this.#deployed = this.#deploy(name, settings, options).catch((error: unknown) => {
      throw error instanceof UserError ? refusal(error) : error;
    });
    this.outputs = pulumi.output(this.getData());
  }

  async #deploy(name: string, settings: BerthSettings, options: BerthOptions): Promise<BerthOutputs> {
    try {
      requirePluginEntry(pulumi.getRootDirectory());
      // The engine starts a provider when it first needs it. This way it does so while the rest loads and plans.
      void pulumi.runtime.invoke("berth:index:start", { willApply: !pulumi.runtime.isDryRun() });
    } finally {
      // Loading would hold that call up. And until then nothing listens to `outputs`, so Node would warn of a failure.
      await new Promise((resolve) => this.urn.apply(resolve));
    }
    const [after, { deploy }] = [await dependenciesOf(options), await import("./deploy.ts")];
    return deploy({ name, settings, isSecret: options.secret ?? false, parent: this, after });
  }

  /** Whoever depends on the component waits for this, and so for the steps that are declared late. */
  protected override async initialize(): Promise<BerthOutputs> {
    await Promise.resolve(); // it is called from within `super()`
    return this.#deployed;
  }
}

/** All of berth, in the order that keeps storage working: ODF's tolerations, pools, the nodeservice, thresholds. */
export class Berth extends BerthComponent {
  constructor(name: string, settings: BerthSettings, options: BerthOptions = {}) {
    super("Berth", name, settings, options);
  }
}
