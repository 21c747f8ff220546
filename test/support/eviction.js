import { planEviction } from "../../features/thresholds/plan.ts";
import { eviction } from "../../features/thresholds/lifecycle.ts";
import { findingText, groupText } from "../../core/report/text.ts";
import { applyConsent, isRefusal } from "../../core/report/report.ts";
import { KubeApi } from "../../kube/api.ts";
import { NODES } from "../../kube/collections.ts";
import { NODE_IMAGE } from "./tunnelled-cluster.js";

/** What a kubelet has with no config, as `/configz` shows it. */
export const DEFAULT_SIGNALS = {
  "imagefs.available": "15%",
  "imagefs.inodesFree": "5%",
  "memory.available": "100Mi",
  "nodefs.available": "10%",
  "nodefs.inodesFree": "5%",
};

export async function configz(cluster, node) {
  return (await cluster.get(`/api/v1/nodes/${node}/proxy/configz`)).kubeletconfig;
}

/**
 * Plans and applies thresholds in this process, as one stack would, without the seconds that the engine takes.
 * A pool is `name: { nodes: [names], eviction }`.
 */
export function evictionStack(
  cluster,
  { owner = "berth/test", allow = ["reboots"], kubeconfig = cluster.kubeconfig } = {},
) {
  const api = new KubeApi({ kubeconfig });
  const site = { cluster: {}, owner, scope: "berth", allow };
  const messages = [];
  const say = (message) => void messages.push(message);
  const run = { api, site, signal: new AbortController().signal, progress: say, warn: say };
  let stored;

  async function plan(pools) {
    const nodes = await api.list(NODES);
    const list = Object.entries(pools).map(([name, pool]) => {
      return {
        name,
        eviction: pool.eviction,
        nodes: nodes.filter(({ metadata }) => pool.nodes.includes(metadata.name)),
      };
    });
    const image = { image: NODE_IMAGE.name, imagePullSecrets: [] };
    const planned = await planEviction(list, { api, site, nodes, image, read: (_, reading) => reading });
    const findings = applyConsent(planned.report.findings, new Set(allow));
    const text = [...planned.report.changes.map(groupText), ...findings.map(findingText)].join("\n");
    return { ...planned, findings, text, refusal: findings.filter(isRefusal).map(findingText).join("\n") };
  }

  /** `spec` replaces parts of the planned one. */
  async function up(pools, { spec, signal = run.signal } = {}) {
    const planned = await plan(pools);
    if (planned.refusal) throw new Error(planned.refusal);
    const work = { ...planned.work, spec: { ...planned.work.spec, ...spec } };
    eviction.review(work, stored, run);
    stored = work;
    await eviction.apply(work, { ...run, signal });
    return planned;
  }

  return { run, messages, plan, up, destroy: () => eviction.remove(stored, run) };
}
