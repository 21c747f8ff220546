import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { RealNode } from "../../sandbox/real-node/real-node.ts";
import { KubeletTunnel } from "../../sandbox/real-node/tunnel.ts";
import { afterRun } from "./cluster-hooks.js";
import { startBareCluster } from "./cluster.js";

export { NODE_IMAGE } from "../../sandbox/real-node/images.ts";
export { whyNoRealNodes } from "../../sandbox/real-node/real-node.ts";

/**
 * Starts a control plane of its own whose API server can call kubelets. It has no nodes and no stand-ins.
 * `addRealNode({ name, files, devices })` needs `controllers`. End it with `stop()`.
 */
export async function startTunnelledCluster({ controllers = true } = {}) {
  const directory = await mkdtemp(join(tmpdir(), "berth-tunnel-"));
  const tunnel = await KubeletTunnel.start(directory);
  const bare = await startBareCluster({ apiServerFlags: tunnel.apiServerFlags });
  const starts = [];

  async function stop() {
    for (const { value: node } of await Promise.allSettled(starts)) await node?.stop();
    await bare.stop();
    tunnel.stop();
    await rm(directory, { recursive: true, force: true });
  }
  afterRun(stop);
  if (controllers) await bare.plane.startControllers();

  function addRealNode(spec) {
    starts.push(RealNode.start(bare.plane, tunnel, spec));
    return starts.at(-1);
  }
  return { ...bare, tunnel, addRealNode, stop };
}
