import { hasCode, UserError } from "../../../base/errors.ts";
import type { Finding } from "../../../core/report/finding.ts";
import type { WorkloadRef } from "../../../core/scheduling/index.ts";
import type { Run } from "../../../core/steps/run.ts";
import { waitFor } from "../../../core/steps/wait.ts";
import { evict } from "../../../kube/eviction.ts";
import { fullName, isReady, type Pod } from "../../../kube/objects.ts";
import type { PodFinding } from "../workloads.ts";
import { finding } from "./findings.ts";
import type { LiveView } from "./live-view.ts";
import { type Replicas, shortfall } from "./replicas.ts";

interface Job extends Pick<Run, "api" | "signal" | "progress"> {
  stallTimeoutMs: number;
}

/** One workload on its way: the UIDs of the pods that it had at first, and of those that are to go. */
interface Move {
  workload: WorkloadRef;
  former: ReadonlySet<string | undefined>;
  leaving: ReadonlySet<string | undefined>;
}

/** `needless`: the pod has gone, or the taint has. A finding says why it stays, and with `mayPass` it is tried again. */
type Attempt = "evicted" | "needless" | { stays: Finding; mayPass?: string[] };

/** Evicts pods one at a time, and keeps the score. */
export class Mover {
  readonly evicted: Pod[] = [];
  readonly findings: PodFinding[] = [];
  readonly #job: Job;
  readonly #view: LiveView;

  constructor(job: Job, view: LiveView) {
    this.#job = job;
    this.#view = view;
  }

  /** Gives false if a pod that was Ready got no Ready replacement. */
  async move(workload: WorkloadRef, pods: readonly Pod[]): Promise<boolean> {
    const uidsOf = (some: readonly Pod[]): Move["former"] => new Set(some.map(({ metadata }) => metadata.uid));
    const move = { workload, former: uidsOf((await this.#view.replicas(workload)).pods), leaving: uidsOf(pods) };
    // Those that are not Ready go first: a StatefulSet makes no replacement behind one.
    const queue = pods.toSorted((a, b) => Number(isReady(a)) - Number(isReady(b)));
    for (const [index, pod] of queue.entries()) {
      const note = (some: readonly Pod[], found: Finding): void => {
        for (const each of some) this.findings.push({ pod: each, finding: found });
      };
      const attempt = await this.#evictWhenAllowed(move, pod);
      if (attempt === "needless") continue;
      if (attempt !== "evicted") {
        // What has not passed for one pod will not for the next.
        note(attempt.mayPass ? queue.slice(index) : [pod], attempt.stays);
        if (attempt.mayPass) break;
        continue;
      }

      const lacks = await this.#waitFor(`the replacement of ${fullName(pod)}`, async () =>
        this.#shortfall(move, await this.#view.replicas(workload)),
      );
      if (lacks.length > 0) {
        note([pod], finding("replacementNotReady", { lacks }));
        note(queue.slice(index + 1), finding("unhealthy", { lacks }));
        return !isReady(pod);
      }
      if (this.#hasComeBack(move)) {
        note(queue.slice(index), finding("cameBack"));
        break;
      }
    }
    return true;
  }

  async #evictWhenAllowed(move: Move, pod: Pod): Promise<Attempt> {
    let attempt: Attempt = "needless";
    await this.#waitFor(`a safe moment to evict ${fullName(pod)}`, async () => {
      attempt = await this.#attempt(move, pod);
      return typeof attempt === "string" ? [] : (attempt.mayPass ?? []);
    });
    return attempt;
  }

  async #attempt(move: Move, { metadata: { uid } }: Pod): Promise<Attempt> {
    const { api, signal, progress } = this.#job;
    const replicas = await this.#view.replicas(move.workload);
    const pod = replicas.pods.find(({ metadata }) => metadata.uid === uid);
    if (!pod) return "needless";
    const lacks = this.#shortfall(move, replicas);
    if (lacks.length > 0) return { stays: finding("unhealthy", { lacks }), mayPass: lacks };

    const verdict = await this.#view.judge(pod, replicas.object);
    if (!this.#view.isUnwelcome(pod)) return "needless";
    if ("stays" in verdict) return verdict;
    if (signal.aborted) throw new UserError("cancelled", "Stopped.");
    const answer = await evict(api, pod);
    if ("reason" in answer) {
      const budgets = this.#view.budgetsOver(pod);
      const mayPass = answer.outcome === "deferred" ? [answer.reason] : undefined;
      return { stays: finding("declined", { reason: answer.reason, budgets }), mayPass };
    }
    if (answer.outcome === "gone") return "needless";
    this.evicted.push(pod);
    progress(`Evicted ${fullName(pod)} from ${pod.spec.nodeName ?? ""}`);
    return "evicted";
  }

  #shortfall({ former, leaving }: Move, replicas: Replicas): string[] {
    return shortfall(replicas, former.size, ({ metadata }) => leaving.has(metadata.uid));
  }

  /** A controller that names the node itself goes round the scheduler, and so round the taint. */
  #hasComeBack({ workload, former }: Move): boolean {
    const isNew = ({ metadata }: Pod): boolean => !former.has(metadata.uid);
    return this.#view.podsOf(workload).some((pod) => isNew(pod) && this.#view.isUnwelcome(pod));
  }

  /** Gives what is still outstanding when the time is up. */
  async #waitFor(what: string, check: () => Promise<string[]>): Promise<string[]> {
    let left: string[] = [];
    const outstanding = async (): Promise<string[]> => (left = await check());
    await waitFor(
      {
        what,
        stallTimeoutMs: this.#job.stallTimeoutMs,
        outstanding,
        advice: "A pod that was already evicted will still be replaced.",
      },
      this.#job,
    ).catch((error: unknown) => {
      if (!hasCode(error, "stalled")) throw error;
    });
    return left;
  }
}
