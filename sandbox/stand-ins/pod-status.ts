import type { V1ContainerState, V1Pod, V1PodStatus } from "../cluster/kinds.ts";

export type PodState =
  | { is: "starting" | "ready" | "succeeded" }
  | { is: "failed"; message: string }
  | { is: "waiting"; reason: string; message?: string };

function describe(state: PodState): { phase: string; container: V1ContainerState } {
  switch (state.is) {
    case "starting":
    case "ready":
      return { phase: "Running", container: { running: { startedAt: new Date() } } };
    case "succeeded":
      return { phase: "Succeeded", container: { terminated: { exitCode: 0, reason: "Completed" } } };
    case "failed":
      return { phase: "Failed", container: { terminated: { exitCode: 1, reason: "Error", message: state.message } } };
    case "waiting":
      return {
        phase: state.reason === "CrashLoopBackOff" ? "Running" : "Pending",
        container: { waiting: { reason: state.reason, message: state.message } },
      };
  }
}

/** The status that a kubelet would report for a pod whose containers are all in this state. */
export function podStatus(pod: V1Pod, state: PodState): V1PodStatus {
  const ready = state.is === "ready";
  const { phase, container } = describe(state);
  const conditions = { PodScheduled: true, Initialized: true, ContainersReady: ready, Ready: ready };
  return {
    phase,
    conditions: Object.entries(conditions).map(([type, holds]) => ({
      type,
      status: holds ? "True" : "False",
      lastTransitionTime: new Date(),
    })),
    containerStatuses: pod.spec?.containers.map(({ name, image = "" }) => ({
      name,
      image,
      imageID: "",
      ready,
      restartCount: 0,
      state: container,
    })),
  };
}

export function isReady({ status }: { status?: { conditions?: { type: string; status: string }[] } }): boolean {
  return status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;
}
