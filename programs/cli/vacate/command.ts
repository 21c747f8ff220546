import pMap from "p-map";
import { UserError } from "../../../base/errors.ts";
import { count, printable } from "../../../base/text.ts";
import { byWorkload, nodeOfPod } from "../../../core/guards/subjects.ts";
import { isRefusal } from "../../../core/report/finding.ts";
import { secretsOn } from "../../../core/overlay/views.ts";
import { joinSecrets, redactor } from "../../../core/report/redact.ts";
import { subjectText } from "../../../core/report/subject.ts";
import { worded } from "../../../core/report/text.ts";
import { workloadKey, workloadsOf } from "../../../core/scheduling/index.ts";
import { duration } from "../../../core/settings/values.ts";
import type { KubeApi } from "../../../kube/api.ts";
import { PODS, within } from "../../../kube/collections.ts";
import type { Pod } from "../../../kube/objects.ts";
import { requirePermissions } from "../../../kube/permissions.ts";
import { redactingErrors } from "../redacting-errors.ts";
import { membershipsOf } from "../status/pools.ts";
import { onTarget, type Target, type TargetOptions } from "../target.ts";
import { confirm, paint, print, progress, progressIfSlow, type Tone } from "../terminal.ts";
import { aboutPods, type PodFinding } from "../workloads.ts";
import { type Cluster, readCluster } from "./cluster.ts";
import { VACATE_FINDINGS } from "./findings.ts";
import { judgeFor } from "./judge.ts";
import { LiveView } from "./live-view.ts";
import { Mover } from "./mover.ts";
import { findUnwelcome, poolNamed } from "./plan.ts";
import { readWorkload } from "./replicas.ts";

export interface VacateOptions extends TargetOptions {
  pool: string;
  timeout: string;
  yes?: boolean;
}

/** One workload that breaks may be its own fault. This many in a row point to the nodes that they go to. */
const MOST_FAILURES = 2;
const READS_AT_ONCE = 16;

async function sortOut(api: KubeApi, cluster: Cluster, pods: Pod[]): Promise<{ going: Pod[]; staying: PodFinding[] }> {
  const workloads = workloadsOf(pods);
  if (pods.length > 0) progress(`Checking where the pods of ${count(workloads.length, "workload")} can be scheduled`);
  const objects = await pMap(workloads, ({ workload }) => readWorkload(api, workload), { concurrency: READS_AT_ONCE });
  const judge = judgeFor(cluster);
  const judged = workloads.flatMap((each, index) => each.pods.map((pod) => ({ pod, ...judge(pod, objects[index]) })));
  return {
    going: judged.flatMap((each) => ("stays" in each ? [] : each.pod)),
    staying: judged.flatMap((each) => ("stays" in each ? { pod: each.pod, finding: each.stays } : [])),
  };
}

/** Every workload is named, since each needs somebody's attention. */
function findingLines(found: readonly PodFinding[]): string[] {
  return aboutPods(found).flatMap((each) => {
    const { message, names = [], cure = "" } = worded(each, VACATE_FINDINGS);
    return ["", `${message}:`, ...names.map((name) => `  ${name}`), `  → ${cure}`];
  });
}

async function askFirst(api: KubeApi, going: readonly Pod[], yes = false): Promise<void> {
  const namespaces = [...new Set(going.map(({ metadata }) => metadata.namespace ?? ""))];
  const toEvict = namespaces.map((each) => ({
    verb: "create",
    collection: within(each, PODS),
    subresource: "eviction",
  }));
  progressIfSlow("Checking permissions");
  await requirePermissions(api, toEvict, "deployer.yaml");
  if (!yes && !(await confirm(`Evict ${count(going.length, "pod")}, one at a time?`)))
    throw new UserError("cancelled", "Nothing was evicted. Answer yes, or add --yes.");
}

async function moveAll(mover: Mover, going: readonly Pod[], tell: (message: string) => void): Promise<void> {
  const workloads = workloadsOf(going);
  let failures = 0;
  for (const [index, { workload, pods }] of workloads.entries()) {
    if (failures === MOST_FAILURES)
      throw new UserError(
        "stalled",
        `Stopped, because ${failures} workloads in a row did not become Ready on other nodes.`,
      );
    tell(`Moving ${workloadKey(workload)} (${index + 1} of ${workloads.length})`);
    failures = (await mover.move(workload, pods)) ? 0 : failures + 1;
  }
}

async function vacateOn({ api, stack }: Target, options: VacateOptions, stallTimeoutMs: number): Promise<number> {
  if (!stack) throw new UserError("usage", "Pools are defined in a stack. Add --stack.");
  const [{ context }, cluster] = await Promise.all([api.identity(), readCluster(api)]);
  const membership = poolNamed(options.pool, membershipsOf(stack, context, cluster.nodes));
  const secrets = joinSecrets(stack.secrets, secretsOn(cluster.nodes));
  const redact = redactor(secrets);
  const show = (lines: string[], tone?: Tone): void => {
    if (lines.length > 0) print(paint(redact(lines).map(printable).join("\n"), tone));
  };

  const where = `pool ${options.pool} (${count(membership.members.length, "node")}) in the cluster of context ${context}`;
  const { going, staying } = await sortOut(api, cluster, findUnwelcome(membership, cluster));
  if (going.length + staying.length === 0) {
    show([`Nothing to evict: every pod tolerates the taints of ${where}.`]);
    return 0;
  }
  show([`The taints of ${where} are not tolerated by ${count(going.length + staying.length, "pod")} running there.`]);
  show([
    ...findingLines(staying),
    ...(going.length > 0
      ? ["", "To evict:", ...byWorkload(going, nodeOfPod).map((each) => `  ${subjectText(each)}`)]
      : []),
  ]);
  if (going.length > 0) await askFirst(api, going, options.yes);

  // The first Ctrl-C ends the run with its report. A second one is Node's to handle.
  const stop = new AbortController();
  process.once("SIGINT", () => stop.abort());
  const job = { api, stallTimeoutMs, signal: stop.signal, progress: (message: string) => progress(redact(message)) };
  const mover = new Mover(job, new LiveView(api, membership.pool, cluster));
  try {
    await redactingErrors(secrets, moveAll(mover, going, job.progress));
  } finally {
    show(findingLines(mover.findings));
    show(["", `Evicted ${mover.evicted.length} of ${count(going.length + staying.length, "pod")}.`], "bold");
  }
  const findings = [...staying, ...mover.findings].map(({ finding }) => finding);
  if (findings.length === 0) return 0;
  return findings.every(isRefusal) ? 1 : 2;
}

export async function vacate(options: VacateOptions): Promise<number> {
  const { data: stallTimeoutMs } = duration.safeParse(options.timeout);
  if (!stallTimeoutMs) throw new UserError("usage", "--timeout must be a time with its unit, such as 90s or 15m.");
  return onTarget(options, (target) => vacateOn(target, options, stallTimeoutMs));
}
