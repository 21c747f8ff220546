import type { Lifecycle } from "../../core/steps/lifecycle.ts";

export type AnyLifecycle = Lifecycle<unknown, unknown>;

/** By type of step. Each is loaded when it is first needed, because the provider starts with every command. */
const LIFECYCLES: Readonly<Record<string, () => Promise<AnyLifecycle>>> = {
  Preflight: async () => (await import("../../planner/preflight.ts")).preflight,
  Overlay: async () => (await import("../../core/overlay/lifecycle.ts")).overlay,
  OdfWait: async () => (await import("../../features/addons/odf/wait.ts")).odfWait,
  EvictionIntent: async () => (await import("../../features/thresholds/lifecycle.ts")).evictionIntent,
  Eviction: async () => (await import("../../features/thresholds/lifecycle.ts")).eviction,
  NodeServiceNamespace: async () =>
    (await import("../../features/nodeservice/apply/namespace.ts")).nodeServiceNamespace,
  // An Overlay, under a name of its own because it also goes when only the nodeservice does.
  NodeServicePodSecurity: async () => (await import("../../core/overlay/lifecycle.ts")).overlay,
  NodeServiceNodes: async () => (await import("../../features/nodeservice/apply/nodes.ts")).nodeServiceNodes,
  NodeServiceRollout: async () => (await import("../../features/nodeservice/apply/rollout.ts")).nodeServiceRollout,
  Gate: () => Promise.resolve({}),
};

export function typeOf(urn: string): string {
  return urn.split("::")[2]?.split(":").at(-1) ?? "";
}

export function lifecycleOf(urn: string): Promise<AnyLifecycle> {
  const load = LIFECYCLES[typeOf(urn)];
  if (!load) throw new Error(`This version of berth has no step of type ${typeOf(urn)}.`);
  return load();
}
