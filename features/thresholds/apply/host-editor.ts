import type { Run } from "../../../core/steps/run.ts";
import { waitFor } from "../../../core/steps/wait.ts";
import { UserError } from "../../../base/errors.ts";
import type { Pod } from "../../../kube/objects.ts";
import { whyNotReady } from "../../../kube/pods.ts";
import { HOST_PODS, type Launch, podFor, podNameFor } from "../hosts/pods.ts";
import type { Answer, Order } from "../contract/protocol.ts";

/** For pulling the image, or for a kubelet to start again after its old config is back. */
const START_MS = 5 * 60_000;
const CANNOT_START = /^(ImagePullBackOff|InvalidImageName|ErrImageNeverPull|CreateContainerConfigError)\b/;

interface Termination {
  exitCode: number;
  message?: string;
}

type HostPod = Pod & {
  spec: { containers: { env?: { value?: string }[] }[] };
  status?: { message?: string; containerStatuses?: { state?: { terminated?: Termination } }[] };
};

/** The kubelet reports this a second or two before the pod's phase, which waits for the sandbox to be torn down. */
function terminationOf({ status }: HostPod): Termination | undefined {
  return status?.containerStatuses?.[0]?.state?.terminated;
}

/** Runs the kubelet editor on one host, in a pod of its own for each order. */
export class HostEditor {
  readonly #run: Run;
  readonly #launch: Launch;
  readonly #stallTimeoutMs: number;

  constructor(run: Run, launch: Launch, trialSeconds: number) {
    this.#run = run;
    this.#launch = launch;
    this.#stallTimeoutMs = START_MS + trialSeconds * 1000;
  }

  /** Only a running kubelet reports a pod's end, so an answer also shows that the kubelet is back. */
  async run(order: Order): Promise<Answer> {
    const name = podNameFor(this.#launch.node, order.verb === "try" ? "try" : "end");
    // An interrupted run's pod must not be killed between two writes.
    if ((await this.#get(name))?.status?.phase === "Running") await this.#ended(name);
    await this.#delete(name);
    await this.#create(name, order);

    const pod = await this.#ended(name);
    const { exitCode, message = pod.status?.message ?? "" } = terminationOf(pod) ?? {};
    if (exitCode === 0) return JSON.parse(message) as Answer;
    await this.#delete(name);
    throw new UserError("incomplete", `Pod kube-system/${name} failed on node ${this.#launch.node}: ${message.trim()}`);
  }

  /** Says that the host has no change under way. */
  async close(): Promise<void> {
    for (const step of ["end", "try"] as const) await this.#delete(podNameFor(this.#launch.node, step));
  }

  #get(name: string): Promise<HostPod | undefined> {
    return this.#run.api.get<HostPod>(HOST_PODS, name);
  }

  async #create(name: string, order: Order): Promise<void> {
    const body = podFor(name, order, this.#launch);
    // Admission may add to a pod, so it is known by its order. Any other pod of this name is another run's.
    const hasOrder = ({ spec }: HostPod): boolean => spec.containers[0]?.env?.[0]?.value === JSON.stringify(order);
    await this.#run.api.create(HOST_PODS, body, hasOrder);
  }

  #delete(name: string): Promise<void> {
    return this.#run.api.delete(HOST_PODS, name, { gracePeriodSeconds: 0 });
  }

  async #ended(name: string): Promise<HostPod> {
    const { node } = this.#launch;
    let pod = undefined as HostPod | undefined;
    const outstanding = async (): Promise<string[]> => {
      pod = await this.#get(name);
      if (!pod)
        throw new UserError(
          "incomplete",
          `Pod kube-system/${name} was deleted while berth waited for it on node ${node}.`,
        );
      if (terminationOf(pod) || pod.status?.phase === "Failed") return [];
      const why = whyNotReady(pod);
      if (!CANNOT_START.test(why)) return [`pod kube-system/${name} (${why})`];
      await this.#delete(name);
      throw new UserError(
        "incomplete",
        `berth's pod cannot start on node ${node}: ${why}\n` +
          "Set berth:image to a mirror that the node can pull. Any berth:imagePullSecrets must exist in kube-system too.",
      );
    };
    const advice =
      "The host restores its old kubelet config by itself unless berth confirms the change. " +
      `If the node stays down, run journalctl -u kubelet on ${node}. The remaining nodes were not changed.`;
    await waitFor({ what: `node ${node}`, stallTimeoutMs: this.#stallTimeoutMs, outstanding, advice }, this.#run);
    return pod as HostPod;
  }
}
