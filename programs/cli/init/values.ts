import type { PoolSettings } from "../../../features/pools/index.ts";
import {
  COMPUTE,
  DATA_PLATFORM,
  EXCLUSIVE_CLUSTER,
  RACK,
  USE_NODE,
} from "../../../features/nodeservice/contract/keys.ts";
import { plainName } from "../../../core/settings/syntax.ts";
import type { Node } from "../../../kube/objects.ts";
import { holdsDefault } from "../../../features/nodeservice/contract/defaults.ts";
import { slotOf } from "../../../base/slot.ts";
import { ZONE_LABEL } from "../../../kube/well-known.ts";
import { isManagedLabel } from "../node-labels.ts";
import type { KeeperOf } from "./groups.ts";
import { sharedLabels } from "./selector.ts";

const FLAGS = { compute: COMPUTE, dataplatform: DATA_PLATFORM, usenode: USE_NODE } as const;
const RACK_LABELS = ["topology.rook.io/rack", ZONE_LABEL];

/** Pulumi takes a map with only this key for an encrypted value. */
const CIPHERTEXT_KEY = "secure";

function isByHand(nodes: readonly Node[], path: string[], keeperOf: KeeperOf): boolean {
  const slot = slotOf(path);
  const valueOn = ({ metadata }: Node): string | undefined =>
    (path[1] === "labels" ? metadata.labels : metadata.annotations)?.[path[2] ?? ""];
  return nodes.every((node) => !keeperOf(node, slot) && !holdsDefault(node, slot, valueOn(node)));
}

function rackOf(nodes: readonly Node[], keeperOf: KeeperOf): Pick<PoolSettings, "rack" | "rackFromLabel"> {
  const racks = nodes.map(({ metadata }) => metadata.annotations?.[RACK]);
  if (racks.includes(undefined) || !isByHand(nodes, ["metadata", "annotations", RACK], keeperOf)) return {};
  const rackFromLabel = RACK_LABELS.find((key) =>
    nodes.every(({ metadata }, index) => metadata.labels?.[key] === racks[index]),
  );
  if (rackFromLabel) return { rackFromLabel };
  const [rack, ...others] = new Set(racks);
  return others.length === 0 && plainName.safeParse(rack).data === rack ? { rack } : {};
}

/** What somebody gave all these nodes by hand. A value that a pool's own key would respell stays a plain label. */
export function valuesOf(nodes: readonly Node[], selector: readonly string[], keeperOf: KeeperOf): PoolSettings {
  const selectedBy = selector.map((term) => term.replace(/=.*/, ""));
  const labels = new Map(
    sharedLabels(nodes).filter(
      ([key]) =>
        !isManagedLabel(key) &&
        ![CIPHERTEXT_KEY, ...selectedBy].includes(key) &&
        isByHand(nodes, ["metadata", "labels", key], keeperOf),
    ),
  );
  function take(key: string, pattern: RegExp): string | undefined {
    const value = labels.get(key);
    return value !== undefined && pattern.test(value) && labels.delete(key) ? value : undefined;
  }

  const flags = Object.entries(FLAGS).flatMap(([name, key]) => {
    const value = take(key, /^(true|false)$/);
    return value === undefined ? [] : [[name, value === "true"] as const];
  });
  const exclusivecluster = take(EXCLUSIVE_CLUSTER, /^(none$|(?![Nn][Oo][Nn][Ee]$).)/);
  return {
    ...Object.fromEntries(flags),
    ...(exclusivecluster && { exclusivecluster }),
    ...rackOf(nodes, keeperOf),
    ...(labels.size > 0 && { labels: Object.fromEntries(labels) }),
  };
}
