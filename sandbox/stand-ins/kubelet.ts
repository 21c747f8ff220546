import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import pRetry from "p-retry";
import { ignoring } from "../cluster/api.ts";
import type { ControlPlane } from "../cluster/control-plane.ts";
import type { V1Node, V1Pod } from "../cluster/kinds.ts";
import { readyStatus } from "../cluster/nodes.ts";
import { watch } from "../cluster/watch.ts";
import { isReady, podStatus, type PodState } from "./pod-status.ts";

const RESTART_DELAY_MS = 1000;

export interface Container {
  plane: ControlPlane;
  /** Aborts when the pod is deleted, its node goes down or the sandbox stops. `run` must then settle. */
  signal: AbortSignal;
  report: (state: PodState) => void;
}

/** Plays the containers of some pods. A pod that no runner handles runs nothing and is Ready at once. */
export interface ContainerRunner {
  handles(pod: V1Pod): boolean;
  /** Resolving is an exit with code 0, rejecting a crash. The pod's restart policy decides what follows. */
  run(pod: V1Pod, container: Container): Promise<void>;
}

interface Worker {
  stop: AbortController;
  done: Promise<unknown>;
}

const podPath = ({ metadata }: V1Pod): string =>
  `/api/v1/namespaces/${metadata?.namespace ?? ""}/pods/${metadata?.name ?? ""}`;

/** Runs a container again and again as the restart policy says, and gives the state in which it ends. */
async function runToEnd(runner: ContainerRunner, pod: V1Pod, container: Container): Promise<PodState> {
  const { signal, report } = container;
  const policy = pod.spec?.restartPolicy;
  let message = "the container exited";
  while (!signal.aborted) {
    try {
      await runner.run(pod, container);
      if (policy !== "Always") return { is: "succeeded" };
    } catch (error) {
      message = error instanceof Error ? error.message : String(error);
      if (policy === "Never") break;
    }
    report({ is: "waiting", reason: "CrashLoopBackOff", message });
    await sleep(RESTART_DELAY_MS, undefined, { signal }).catch(() => undefined);
  }
  return { is: "failed", message };
}

/** A stand-in for the kubelets of all nodes. It leaves the pods of a node that is not Ready as they are. */
export class Kubelet {
  readonly #plane: ControlPlane;
  readonly #stop = new AbortController();
  readonly #readyNodes = new Set<string | undefined>();
  readonly #deletedNodes = new Set<string | undefined>();
  readonly #pods = new Map<string | undefined, V1Pod>();
  readonly #workers = new Map<string | undefined, Worker>();
  readonly #tasks = new Set<Promise<unknown>>();
  #runners: ContainerRunner[];

  constructor(plane: ControlPlane, runners: ContainerRunner[]) {
    this.#plane = plane;
    this.#runners = runners;
  }

  async start(): Promise<void> {
    const { api } = this.#plane;
    await watch<V1Node>(api, "/api/v1/nodes", this.#stop.signal, (node, deleted) => this.#onNode(node, deleted));
    await watch<V1Pod>(api, "/api/v1/pods", this.#stop.signal, (pod, deleted) => this.#onPod(pod, deleted));
  }

  async stop(): Promise<void> {
    this.#stop.abort();
    for (const { stop } of this.#workers.values()) stop.abort();
    await Promise.all(this.#tasks);
  }

  /** Puts a runner before the others, for pods that start from now on. Taking it away again restarts its pods. */
  addRunner(runner: ContainerRunner): () => void {
    this.#runners = [runner, ...this.#runners];
    return () => {
      this.#runners = this.#runners.filter((other) => other !== runner);
      for (const pod of this.#pods.values()) {
        if (runner.handles(pod) && !isReady(pod)) this.#track(this.#halt(pod).then(() => this.#sync(pod)));
      }
    };
  }

  #onNode(node: V1Node, deleted: boolean): void {
    const name = node.metadata?.name ?? "";
    if (!deleted && !node.status?.conditions) {
      this.#send(() => this.#plane.api.patch(`/api/v1/nodes/${name}/status`, { status: readyStatus(name) }));
    }
    if (deleted) this.#deletedNodes.add(name);
    else this.#deletedNodes.delete(name);
    const ready = !deleted && isReady(node);
    if (!deleted && ready === this.#readyNodes.has(name)) return;
    if (ready) this.#readyNodes.add(name);
    else this.#readyNodes.delete(name);

    for (const pod of this.#pods.values()) {
      if (pod.spec?.nodeName !== name) continue;
      // Kubernetes' own collector takes a minute to notice the pods of a deleted node.
      if (deleted) this.#remove(pod);
      else this.#sync(pod);
    }
  }

  #onPod(pod: V1Pod, deleted: boolean): void {
    if (deleted) this.#pods.delete(pod.metadata?.uid);
    else this.#pods.set(pod.metadata?.uid, pod);
    this.#sync(pod);
    if (!deleted && this.#deletedNodes.has(pod.spec?.nodeName)) this.#send(() => this.#removeIfOrphaned(pod));
  }

  /** The scheduler can bind a pod to a node that has just been deleted. The node may be back by now, so ask. */
  async #removeIfOrphaned(pod: V1Pod): Promise<void> {
    const node = await this.#plane.api.get(`/api/v1/nodes/${pod.spec?.nodeName ?? ""}`).catch(ignoring(404));
    if (!node) this.#remove(pod);
  }

  #sync(pod: V1Pod): void {
    const uid = pod.metadata?.uid;
    if (this.#stop.signal.aborted || !this.#pods.has(uid) || !this.#readyNodes.has(pod.spec?.nodeName)) {
      void this.#halt(pod);
    } else if (pod.metadata?.deletionTimestamp) {
      if (pod.metadata.deletionGracePeriodSeconds !== 0) this.#remove(pod);
    } else if (!this.#workers.has(uid) && !["Succeeded", "Failed"].includes(pod.status?.phase ?? "")) {
      const stop = new AbortController();
      const done = this.#run(pod, stop.signal);
      this.#workers.set(uid, { stop, done });
      this.#track(done);
    }
  }

  async #run(pod: V1Pod, signal: AbortSignal): Promise<void> {
    let reported: Promise<unknown> = Promise.resolve();
    let last: PodState | undefined;
    const report = (state: PodState): void => {
      if (signal.aborted || isDeepStrictEqual(state, last)) return;
      last = state;
      const patch = { metadata: { uid: pod.metadata?.uid }, status: podStatus(pod, state) };
      reported = reported.then(() => this.#retry(() => this.#plane.api.patch(`${podPath(pod)}/status`, patch)));
    };
    const runner = this.#runners.find((candidate) => candidate.handles(pod));
    report(runner ? await runToEnd(runner, pod, { plane: this.#plane, signal, report }) : { is: "ready" });
    // Or a report that is still on its way could overwrite the next run's.
    await reported;
  }

  async #halt({ metadata }: V1Pod): Promise<void> {
    const worker = this.#workers.get(metadata?.uid);
    worker?.stop.abort();
    await worker?.done;
    if (this.#workers.get(metadata?.uid) === worker) this.#workers.delete(metadata?.uid);
  }

  #remove(pod: V1Pod): void {
    const options = { gracePeriodSeconds: 0, preconditions: { uid: pod.metadata?.uid } };
    this.#send(() => this.#halt(pod).then(() => this.#plane.api.delete(podPath(pod), options)));
  }

  #send(request: () => Promise<unknown>): void {
    this.#track(this.#retry(request));
  }

  /** An object that is gone or was replaced needs nothing more. Other failures pass when the API server is back. */
  async #retry(request: () => Promise<unknown>): Promise<void> {
    const options = { retries: Infinity, minTimeout: 100, maxTimeout: 1000, signal: this.#stop.signal };
    await pRetry(() => request().catch(ignoring(404, 409, 422)), options).catch(() => undefined);
  }

  #track(task: Promise<unknown>): void {
    this.#tasks.add(task);
    void task.finally(() => this.#tasks.delete(task));
  }
}
