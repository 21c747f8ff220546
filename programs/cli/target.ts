import { resolve } from "node:path";
import { redactor } from "../../core/report/redact.ts";
import type { ClusterAddress } from "../../kube/address.ts";
import { KubeApi } from "../../kube/api.ts";
import { redactingErrors } from "./redacting-errors.ts";
import { connectToOne } from "./stack/connect.ts";
import { selectedStack } from "./stack/names.ts";
import { openStack } from "./stack/open.ts";
import type { Stack } from "./stack/stack.ts";
import { openWorkspace } from "./stack/workspace.ts";
import { progress, progressIfSlow } from "./terminal.ts";

const CONNECTING = "Connecting to the cluster";

export interface TargetOptions extends ClusterAddress {
  stack?: string;
}

export interface Target {
  api: KubeApi;
  /** Missing where only a cluster was named. */
  stack?: Stack;
}

/** Does some work on a stack's cluster, or on a cluster alone. Pulumi is loaded only for a stack. */
export async function onTarget<T>(options: TargetOptions, work: (target: Target) => Promise<T>): Promise<T> {
  const { stack: asked, context, kubeconfig } = options;
  async function start(target: Target): Promise<T> {
    const reading = `Reading the cluster of context ${(await target.api.identity()).context}`;
    progress(target.stack ? redactor(target.stack.secrets)(reading) : reading);
    return work(target);
  }
  if (asked === undefined && (context ?? kubeconfig) !== undefined) {
    progressIfSlow(CONNECTING);
    return start({ api: new KubeApi({ context, kubeconfig }) });
  }

  const flags = { context, kubeconfig: kubeconfig && resolve(kubeconfig) };
  const workspace = await openWorkspace();
  const name = asked ?? (await selectedStack(workspace));
  progress(`Reading stack ${name}`);
  const stack = await openStack(workspace, name);
  progressIfSlow(CONNECTING);
  return redactingErrors(stack.secrets, connectToOne(stack, flags).then(start));
}
