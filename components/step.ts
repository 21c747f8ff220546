import * as pulumi from "@pulumi/pulumi";
import { isInline } from "../kube/address.ts";
import type { Work } from "../core/steps/lifecycle.ts";
import type { StackContext } from "../core/steps/stack-context.ts";

/** A resource of berth's provider, which hands it to the lifecycle of its type. */
export class Step extends pulumi.CustomResource {
  /** Changes each time that the step is applied. */
  declare readonly revision: pulumi.Output<string>;

  constructor(type: string, name: string, inputs: pulumi.Inputs, options: pulumi.CustomResourceOptions) {
    super(`berth:index:${type}`, name, { ...inputs, revision: undefined }, options);
  }
}

/** Declares resources so that each waits for all before it, and is deleted before them. */
export class Sequence {
  readonly site: StackContext;
  /** One for each step so far. */
  readonly revisions: pulumi.Output<string>[] = [];
  readonly #parent: pulumi.Resource;
  readonly #isSecret: boolean;
  #last: pulumi.Resource[];

  constructor(site: StackContext, options: { parent: pulumi.Resource; after: pulumi.Resource[]; isSecret: boolean }) {
    this.site = site;
    this.#parent = options.parent;
    this.#last = options.after;
    this.#isSecret = options.isSecret;
  }

  /** The stack's kubeconfig, as a secret where it holds credentials. */
  get kubeconfig(): pulumi.Input<string> | undefined {
    const { kubeconfig } = this.site.cluster;
    return kubeconfig !== undefined && isInline(kubeconfig) ? pulumi.secret(kubeconfig) : kubeconfig;
  }

  /** Marks a value that comes from the config as a secret, if any of the config is one. */
  protect<T>(value: T): pulumi.Input<T> {
    return this.#isSecret && value !== undefined ? (pulumi.secret(value) as pulumi.Output<T>) : value;
  }

  step<Spec, Pending>(type: string, name: string, { spec, pending }: Work<Spec, Pending>): Step {
    const site = { ...this.site, cluster: { ...this.site.cluster, kubeconfig: this.kubeconfig } };
    const inputs = { site, spec: this.protect(spec), pending: this.protect(pending) };
    const step = new Step(type, `${this.site.scope}-${name}`, inputs, { parent: this.#parent, dependsOn: this.#last });
    this.#last = [step];
    this.revisions.push(step.revision);
    return step;
  }

  /** Resolves when the engine is through with all that was declared. After a failure it ends the program instead. */
  finished(): Promise<unknown> {
    return new Promise((resolve) => pulumi.all(this.#last.map(({ urn }) => urn)).apply(resolve));
  }

  /** Takes other providers' resources into the order. `declare` gives each the options that it is handed. */
  include(declare: (options: { parent: pulumi.Resource; dependsOn: pulumi.Resource[] }) => pulumi.Resource[]): void {
    this.#last = [...this.#last, ...declare({ parent: this.#parent, dependsOn: this.#last })];
  }
}
