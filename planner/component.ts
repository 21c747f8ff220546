import { UserError } from "../base/errors.ts";
import { consentForRun } from "../core/report/consent.ts";
import type { Secrets } from "../core/report/redact.ts";
import { assertSameCluster, type StackContext } from "../core/steps/stack-context.ts";
import type { KubeApi } from "../kube/api.ts";
import type { Config } from "./config.ts";

/** A component as a program declares it. */
interface Declared {
  component: string;
  /** Unless the settings name another. */
  owner: string;
  kubeconfig?: string;
}

type Identity = Pick<StackContext, "cluster" | "owner" | "component">;

function assertSameStack(before: Identity, { cluster, owner }: Identity): void {
  assertSameCluster(before.cluster, cluster);
  if (before.owner === owner) return;
  throw new UserError(
    "config",
    `The cluster records this stack's changes under "${before.owner}", but its owner is now "${owner}". ` +
      `Set berth:owner to "${before.owner}" to keep them.`,
  );
}

/** Where a component's run acts, and in whose name. It refuses another cluster or owner than state has in `before`. */
export async function contextOf(
  api: KubeApi,
  declared: Declared,
  config: Config,
  secrets: Secrets,
  before: Identity | undefined,
): Promise<StackContext> {
  const stack = {
    cluster: { kubeconfig: declared.kubeconfig, ...(await api.identity()) },
    owner: config.owner ?? declared.owner,
    // A component that is renamed with an alias keeps the name under which the cluster knows it.
    component: before?.component ?? declared.component,
    consent: consentForRun(config.allow),
    secrets,
  };
  if (before) assertSameStack(before, stack);
  return stack;
}
