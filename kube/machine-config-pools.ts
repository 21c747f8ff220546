import { collection } from "./collections.ts";
import { type KubeObject, type LabelSelector, nameOf, type Node } from "./objects.ts";
import { requirementsOf, selects } from "./selectors.ts";

export const MACHINE_CONFIG_POOLS = collection(
  "machineconfiguration.openshift.io/v1",
  "MachineConfigPool",
  "machineconfigpools",
);

export interface SelectsNodes extends KubeObject {
  spec: { nodeSelector?: LabelSelector };
}

/**
 * The MachineConfigPool that configures a node: master before a custom pool, and that before worker.
 * A node that two custom pools select is managed by none.
 */
export function machineConfigPoolOf<Pool extends SelectsNodes>(node: Node, pools: readonly Pool[]): Pool | undefined {
  const matching = pools.filter(
    ({ spec: { nodeSelector = {} } }) =>
      requirementsOf(nodeSelector).length > 0 && selects(nodeSelector, node.metadata.labels),
  );
  const named = (name: string): Pool | undefined => matching.find((pool) => nameOf(pool) === name);
  const custom = matching.filter((pool) => !["master", "worker"].includes(nameOf(pool)));
  return custom.length > 1 ? undefined : (named("master") ?? custom[0] ?? named("worker"));
}
