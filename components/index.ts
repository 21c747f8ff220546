export { Berth, type BerthOptions } from "./berth.ts";
export type { BerthSettings } from "./config.ts";
export type { BerthOutputs } from "./deploy.ts";
export type { PoolSettings } from "./node-pools/settings.ts";
export * from "./parts.ts";
export type { OdfSettings } from "./tolerations/schema.ts";
