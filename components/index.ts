export { Berth, type BerthOptions } from "./berth.ts";
export type { BerthSettings } from "../planner/config.ts";
export type { BerthOutputs } from "./deploy.ts";
export { type AksKubeletConfig, aksKubeletConfig, type AksSetting } from "../features/thresholds/aks.ts";
export type { EvictionSettings } from "../features/thresholds/schema.ts";
export type { PoolSettings } from "../features/pools/settings.ts";
export {
  computePlacement,
  type Placement,
  type PlacementOptions,
  storagePlacement,
} from "../features/nodeservice/placement.ts";
export type { NodeServiceSettings } from "../features/nodeservice/schema.ts";
export * from "./parts.ts";
export type { OdfSettings } from "../features/addons/odf/schema.ts";
