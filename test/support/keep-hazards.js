import assert from "node:assert/strict";
import { DEFAULT_NODES } from "../../sandbox/cluster/nodes.ts";
import { addOnWorld } from "./addon-world.js";
import { stackOn } from "./in-process.js";

export const TAINT = { key: "dedicated", value: "infra", effect: "NoSchedule" };
export const TOLERATION = { ...TAINT, operator: "Equal" };
export const AT_ONCE = { stallMs: 0 };

export const tainting = (pattern) =>
  DEFAULT_NODES.map((node) => (pattern.test(node.name) ? { ...node, taints: [TAINT] } : node));
export const keysOf = (world, workload) => world.placement()[workload].tolerations.map(({ key }) => key);
export const isTainted = (world) => world.find("Node", "infra-1").spec?.taints?.length > 0;

export function start(addOns, options) {
  const world = addOnWorld(addOns, options);
  return { world, stack: stackOn(world.api), original: world.snapshot() };
}

export async function assertRefused({ world, stack }, settings, ...patterns) {
  const { text } = await stack.preview(settings);
  for (const pattern of patterns) assert.match(text, pattern);
  await assert.rejects(stack.up(settings), { code: "refused" });
  assert.deepEqual(world.writes, []);
}
