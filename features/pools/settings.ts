import type { EvictionSettings } from "../thresholds/index.ts";
import type { TaintSetting } from "../../core/settings/syntax.ts";

/** Which nodes are in a pool. Give `selector` or `nodes`. */
export interface PoolMembers {
  /** A kubectl selector or a map of labels. It sees nodes as they would be without this stack's own labels. */
  selector?: string | Record<string, string>;
  /** Node names. */
  nodes?: string | string[];
  /** Names of nodes that the selector leaves out. */
  except?: string | string[];
  /** No matching node is fine, as in a pool that scales to zero. berth adds its tolerations anyway. */
  mayBeEmpty?: boolean;
}

/** Some nodes, and what they are to carry. Pools may overlap as long as they agree. */
export interface PoolSettings extends PoolMembers {
  /** The `hpe.com/compute` label. `false` is a weak hint: pods still land here when nowhere else has room. */
  compute?: boolean;
  /** The `hpe.com/dataplatform` label. `false` is a weak hint too. */
  dataplatform?: boolean;
  /** The `hpe.com/usenode` label. HPE's charts only test that it exists; to keep them off, `remove` it instead. */
  usenode?: boolean;
  /** `none`, or the one storage cluster that may use these nodes. */
  exclusivecluster?: string;
  /** The `hpe.com/rack` annotation. */
  rack?: string;
  /** The node label to take `hpe.com/rack` from. */
  rackFromLabel?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  /** A NoExecute taint that would evict running pods is refused unless `evictions` is allowed. */
  taints?: TaintSetting | TaintSetting[];
  /** Taints that somebody else sets on these nodes. berth derives tolerations from them and never writes them. */
  tolerate?: TaintSetting | TaintSetting[];
  /** Keys that must be absent; for a taint, `key` or `key:Effect`. Destroy puts them back. */
  remove?: { labels?: string | string[]; annotations?: string | string[]; taints?: string | string[] };
  /**
   * What ODF must do here despite the taints. `mount` (the default): pods can use its volumes.
   * `host`: ODF itself can run here; a new toleration for that restarts every Ceph daemon in turn.
   */
  odf?: "mount" | "host" | "none";
  /**
   * What must go on running here despite the taints: `storage` for every CSI driver, an add-on such as `dns`, a name
   * from `addons`, or DaemonSets as `namespace/name` with `*`. A new toleration restarts their pods on all nodes.
   */
  keep?: string | string[];
  /** Add-ons and DaemonSets that are meant to stay off these nodes, written as for `keep`. It ends the warning. */
  keepOff?: string | string[];
  /**
   * Services that move to these nodes: `router` or `router/NAME`, `registry`, `monitoring`, `user-workload-monitoring`,
   * `gitops`, or a Deployment or StatefulSet as `namespace/name`. Each restarts when it comes and when it goes.
   */
  runs?: string | string[];
  eviction?: EvictionSettings;
}
