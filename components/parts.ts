import type { OdfSettings } from "../features/addons/odf/index.ts";
import type { KeeperSettings } from "../features/keeper/index.ts";
import type { NodeServiceSettings } from "../features/nodeservice/index.ts";
import type { PoolMembers, PoolSettings } from "../features/pools/index.ts";
import type { EvictionSettings } from "../features/thresholds/index.ts";
import type { CommonSettings, ImageSettings } from "../planner/config.ts";
import { BerthComponent, type BerthOptions } from "./berth.ts";
import type { Inputs } from "./inputs.ts";

// Each of these does one of berth's jobs. They do not know of each other: for several jobs in one order, use Berth.

export interface NodePoolsSettings extends CommonSettings, ImageSettings {
  pools: Record<string, Omit<PoolSettings, "eviction">>;
  /** `false` leaves ODF alone. By default, where there is one, it first gets the tolerations that the pools call for. */
  odf?: false;
  /** Sets up nodes that join a pool with no `up`, before pods are scheduled there. */
  keeper?: boolean | KeeperSettings;
}

/** Labels, annotates and taints nodes, and puts back what was there on destroy. */
export class NodePools extends BerthComponent {
  constructor(name: string, settings: Inputs<NodePoolsSettings>, options: BerthOptions = {}) {
    super("NodePools", name, settings, options);
  }
}

export interface OdfTolerationsSettings extends CommonSettings, OdfSettings {}

/** Gives OpenShift Data Foundation tolerations in the places that its release reads, and waits until they hold. */
export class OdfTolerations extends BerthComponent {
  constructor(name: string, settings: Inputs<OdfTolerationsSettings>, options: BerthOptions = {}) {
    const { cluster, allow, owner, ...odf } = settings;
    super("OdfTolerations", name, { cluster, allow, owner, odf }, options);
  }
}

export interface NodeServiceComponentSettings extends CommonSettings, ImageSettings, NodeServiceSettings {}

/** Runs the agent that gives each node its `hpe.com/` labels and disk lists. It knows of pools only within Berth. */
export class NodeService extends BerthComponent {
  constructor(name: string, settings: Inputs<NodeServiceComponentSettings> = {}, options: BerthOptions = {}) {
    const { cluster, allow, owner, image, imagePullSecrets, ...nodeservice } = settings;
    super("NodeService", name, { cluster, allow, owner, image, imagePullSecrets, nodeservice, odf: false }, options);
  }
}

export interface EvictionThresholdsSettings extends CommonSettings, ImageSettings {
  pools: Record<string, PoolMembers & { eviction: EvictionSettings }>;
}

/** Sets the kubelet's hard eviction thresholds by pool. On OpenShift nodes reboot, which needs `allow: "reboots"`. */
export class EvictionThresholds extends BerthComponent {
  constructor(name: string, settings: Inputs<EvictionThresholdsSettings>, options: BerthOptions = {}) {
    super("EvictionThresholds", name, { ...settings, odf: false }, options);
  }
}
