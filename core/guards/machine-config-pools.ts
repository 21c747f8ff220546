import type { Collection } from "../../kube/collections.ts";
import { type KubeObject, type LabelSelector, nameOf, type Node } from "../../kube/objects.ts";
import { requirementsOf, selects } from "../../kube/selectors.ts";
import { type Finding, gather } from "../report/report.ts";

export const MACHINE_CONFIG_POOLS: Collection = {
  apiVersion: "machineconfiguration.openshift.io/v1",
  kind: "MachineConfigPool",
};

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

export function findReboots(
  changes: readonly { before: Node; after: Node }[],
  pools: readonly SelectsNodes[],
): Finding[] {
  return gather(
    changes.flatMap(({ before, after }): Finding[] => {
      const [from, to] = [before, after].map((node) => machineConfigPoolOf(node, pools)?.metadata.name);
      if (from === to) return [];
      const names = [nameOf(before)];
      if (to === undefined) {
        const message = `Labels take these nodes out of MachineConfigPool ${from ?? ""} and leave them in none, or in two`;
        return [{ level: "warning", topic: "unmanaged", message, names, cure: "They will get no more updates." }];
      }
      const message = `Labels move these nodes from MachineConfigPool ${from ?? "(none)"} to ${to}, which drains and reboots them`;
      return [{ level: "refusal", topic: "reboots", consent: "reboots", message, names }];
    }),
  );
}
