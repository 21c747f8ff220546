import * as pulumi from "@pulumi/pulumi";
import type { StackContext } from "../core/steps/stack-context.ts";
import { Sequence } from "./step.ts";
import type { ClusterAddress } from "../kube/address.ts";
import { KubeApi } from "../kube/api.ts";
import { UserError } from "../base/errors.ts";
import { requirePermissions } from "../kube/cluster.ts";
import { type BerthSettings, type Config, parseConfig } from "../planner/config.ts";
import type { AksSetting } from "../features/thresholds/aks.ts";
import { declareEviction } from "./declare-thresholds.ts";
import { type Plan, planBerth } from "../planner/up.ts";
import type { PreflightWork } from "../planner/preflight.ts";
import { fileReport } from "../core/report/file.ts";
import { findingText, groupText } from "../core/report/text.ts";
import { isRefusal, type Report, withAnnotationsHidden } from "../core/report/report.ts";

export interface BerthOutputs {
  /** How many nodes each pool has. */
  pools: Record<string, number>;
  /** By pool, on AKS: the eviction setting for its agent pool, and whether the nodes have it. */
  aks?: Record<string, AksSetting>;
}

/** The spec of the last step. It tells `berth drift` what the last finished `up` was given. */
export interface GateSpec {
  /** As JSON, which keeps the empty values that state would drop. */
  settings: string;
}

export interface Deployment {
  name: string;
  settings: BerthSettings;
  /** Whether what comes from the settings must be kept secret in state. */
  isSecret: boolean;
  parent: pulumi.Resource;
  after: pulumi.Resource[];
}

function stackCluster(): ClusterAddress {
  const kubernetes = (key: string): string | undefined => {
    const value = pulumi.runtime.getConfig(`kubernetes:${key}`)?.trim();
    return value === "" ? undefined : value;
  };
  return { context: kubernetes("context"), kubeconfig: kubernetes("kubeconfig") };
}

/** Logs the plan. A refusal is thrown, because a program that merely returned would have its resources deleted. */
async function announce({ changes, findings }: Report, parent: pulumi.Resource): Promise<void> {
  const texts = (level: string): string[] => findings.filter((finding) => finding.level === level).map(findingText);
  const plan = changes.length > 0 ? changes.map(groupText) : ["Nothing to change on nodes or ODF objects."];
  await Promise.all([
    pulumi.log.info([...plan, ...texts("note")].join("\n"), parent),
    ...texts("warning").map((text) => pulumi.log.warn(text, parent)),
  ]);
  if (findings.some(isRefusal))
    throw new UserError(["berth refuses this change, and has written nothing.", ...texts("refusal")].join("\n"));
}

/** Make before break: tolerations, a wait for them to take hold, the nodes, and only then the stale tolerations. */
async function declare(plan: Plan, config: Config, gate: GateSpec, sequence: Sequence): Promise<void> {
  const { deployment, leaving } = plan.nodeservice;
  const spec = { ...plan.pools.preflight, runsNodeservice: deployment !== undefined };
  sequence.step("Preflight", "preflight", { spec, pending: leaving } satisfies PreflightWork);
  sequence.step("Overlay", "odf-add", plan.odf.overlay.work("add"));
  sequence.step("OdfWait", "odf-wait", plan.odfWait);
  // Declared even with no pools. The engine deletes dropped resources last, which would be after the lifting.
  sequence.step("Overlay", "nodes", plan.pools.overlay.work("both"));
  sequence.step("Overlay", "odf-lift", plan.odf.overlay.work("lift"));
  if (deployment) (await import("./declare-nodeservice.ts")).declareNodeService(deployment, sequence);
  declareEviction(plan.eviction, sequence);
  sequence.step("Gate", "gate", { spec: gate });
  if (Object.keys(config.smokeTests).length > 0)
    (await import("./smoke-tests.ts")).declareSmokeTests(config.smokeTests, sequence);
}

export async function deploy({
  name,
  settings: { cluster = stackCluster(), ...settings },
  ...options
}: Deployment): Promise<BerthOutputs> {
  const config = parseConfig(settings, cluster);
  const api = new KubeApi(cluster);
  const site: StackContext = {
    cluster: { ...cluster, ...(await api.identity()) },
    owner: config.owner ?? `${pulumi.getProject()}/${pulumi.getStack()}`,
    scope: name,
    allow: config.allow,
  };

  const isPreview = pulumi.runtime.isDryRun();
  const plan = await planBerth(config, { api, site, isPreview });
  const gate = { settings: JSON.stringify(settings) };
  await fileReport({ scope: name, isSecret: options.isSecret, ...gate, ...plan.report });
  await announce(options.isSecret ? withAnnotationsHidden(plan.report) : plan.report, options.parent);
  if (!isPreview) await requirePermissions(api, plan.permissions);

  const sequence = new Sequence(site, options);
  await declare(plan, config, gate, sequence);
  // Outputs are stored as soon as they are known, and must not tell of a run that a later step refuses.
  await sequence.finished();
  return {
    pools: Object.fromEntries(plan.members.map(({ pool, nodes }) => [pool.name, nodes.length])),
    aks: plan.eviction.aks,
  };
}
