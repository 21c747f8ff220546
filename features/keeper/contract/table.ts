import { UserError } from "../../../base/errors.ts";
import { taintText } from "../../../kube/taints.ts";
import type { ConfigMap, Labels } from "../../../kube/objects.ts";
import type { NodePool, Viewpoint } from "../../pools/contract/model.ts";

export const TABLE_KEY = "table.json";
const FORMAT = 1;

/** All that a keeper goes by. It watches the ConfigMap, and reads it again before it writes. Without one it does nothing. */
export interface KeeperTable extends Viewpoint {
  component: string;
  /** `berth:keeper` is set. Otherwise the keeper claims nothing and needs no pools: the nodeservice has a table of its own. */
  keepsPools: boolean;
  pools: NodePool[];
  /** The nodes from which an `up` is taking entries of these pools. The keeper would put those back. */
  leftAlone?: string[];
  /** The standing consent of `berth:allow`, never that for one run, as `patternsOf` gives it. */
  allow: Record<"evictions" | "reboots" | "stranding", string[]>;
}

/** The `data` of the table's ConfigMap. */
export function tableData(table: KeeperTable): Labels {
  return { [TABLE_KEY]: JSON.stringify({ format: FORMAT, ...table }) };
}

export function tableIn({ metadata, data }: ConfigMap): KeeperTable {
  try {
    const { format, ...table } = JSON.parse(data?.[TABLE_KEY] ?? "") as KeeperTable & { format: unknown };
    if (format === FORMAT && Array.isArray(table.pools)) return table;
  } catch {
    // Reported below.
  }
  throw new UserError(
    "damagedRecord",
    `ConfigMap ${metadata.name} has no keeper settings that this version of berth can read. Run pulumi up to restore them.`,
  );
}

/**
 * The pools as a table may have them. An entry with a secret in it is left out, and so is a pool that chooses its nodes
 * by one, because more people can read a ConfigMap than the stack's secrets. Those wait for the next `up`.
 */
export function tablePools(pools: readonly NodePool[], isSecret: (text: string) => boolean): NodePool[] {
  const isOpen = (...texts: readonly string[]): boolean => !texts.some(isSecret);
  const open = (values: Labels): Labels => Object.fromEntries(Object.entries(values).filter((pair) => isOpen(...pair)));
  const textsOf = ({ match }: NodePool): string[] =>
    "names" in match
      ? match.names
      : [...match.requirements.flatMap(({ key, values = [] }) => [key, ...values]), ...(match.except ?? [])];

  return pools
    .filter((pool) => isOpen(...textsOf(pool)))
    .map(({ name, match, labels, annotations, rackFromLabel, taints, remove }) => ({
      name,
      match,
      labels: open(labels),
      annotations: open(annotations),
      ...(rackFromLabel !== undefined && isOpen(rackFromLabel) && { rackFromLabel }),
      taints: taints.filter((taint) => isOpen(taintText(taint))),
      remove: {
        labels: remove.labels.filter((key) => isOpen(key)),
        annotations: remove.annotations.filter((key) => isOpen(key)),
        taints: remove.taints.filter(({ key }) => isOpen(key)),
      },
    }));
}
