import { planNodeService } from "../../features/nodeservice/plan.ts";
import { nodeserviceSchema } from "../../features/nodeservice/schema.ts";
import { poolsSchema } from "../../features/pools/schema.ts";
import { KubeApi } from "../../kube/api.ts";
import { NODES, pathOf } from "../../kube/collections.ts";
import { lifecycleOf } from "../../programs/provider/lifecycles.ts";

export const AGENTS = "/api/v1/namespaces/hpe-nodesvc/pods";

/** The nodeservice's plan and steps with no engine around them, which takes a fraction of the time. */
export async function nodeserviceOn(cluster, { owner = "berth/test", scope = "berth", image = "node:24-slim" } = {}) {
  const api = new KubeApi({ kubeconfig: cluster.kubeconfig });
  const site = { cluster: await api.identity(), owner, scope, allow: [] };
  const warnings = [];
  const applied = {};
  const run = { api, site, signal: new AbortController().signal, progress() {}, warn: (text) => warnings.push(text) };
  const step = (type) => lifecycleOf(`urn:pulumi:test::berth::berth:index:NodeService${type}::step`);

  async function plan({ settings = true, pools = {} } = {}) {
    const context = { api, site, nodes: await api.list(NODES), image: { image, imagePullSecrets: [] } };
    return planNodeService(nodeserviceSchema.parse(settings), { ...context, pools: poolsSchema.parse(pools) });
  }

  /** `adjust` may change each manifest first, and `applies` says which are sent. */
  async function up({ patienceMs = 60_000, adjust, applies = () => true, ...config } = {}) {
    const { steps, stages } = (await plan(config)).deployment;
    Object.assign(applied, steps);
    await (await step("Namespace")).apply(steps.namespace, run);
    await (await step("PodSecurity")).apply(steps.podSecurity, run);
    await (await step("Nodes")).apply(steps.nodes, run);
    for (const manifest of stages.flatMap(Object.values)) {
      adjust?.(manifest);
      const { name, namespace } = manifest.metadata;
      if (applies(manifest)) await cluster.apply(pathOf({ ...manifest, namespace }, name), manifest);
    }
    await (await step("Rollout")).apply({ ...steps.rollout, spec: { ...steps.rollout.spec, patienceMs } }, run);
  }

  return { plan, up, warnings, remove: async (type) => (await step(type)).remove(applied[type.toLowerCase()], run) };
}
