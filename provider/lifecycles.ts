import type { Lifecycle } from "../engine/lifecycle.ts";

export type AnyLifecycle = Lifecycle<unknown, unknown>;

/** By type of step. Each is loaded when it is first needed, because the provider starts with every command. */
const LIFECYCLES: Readonly<Record<string, () => Promise<AnyLifecycle>>> = {
  Preflight: async () => (await import("../components/preflight.ts")).preflight,
  Overlay: async () => (await import("../overlay/lifecycle.ts")).overlay,
  OdfWait: async () => (await import("../components/tolerations/wait.ts")).odfWait,
  EvictionIntent: async () => (await import("../components/eviction/lifecycle.ts")).evictionIntent,
  Eviction: async () => (await import("../components/eviction/lifecycle.ts")).eviction,
  NodeServiceNamespace: async () => (await import("../components/nodeservice/namespace-step.ts")).nodeServiceNamespace,
  // An Overlay, under a name of its own because it also goes when only the nodeservice does.
  NodeServicePodSecurity: async () => (await import("../overlay/lifecycle.ts")).overlay,
  NodeServiceNodes: async () => (await import("../components/nodeservice/nodes-step.ts")).nodeServiceNodes,
  NodeServiceRollout: async () => (await import("../components/nodeservice/rollout-step.ts")).nodeServiceRollout,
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
