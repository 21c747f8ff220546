/**
 * Any CSI driver: its node plugins, the pods that use it, and the nodes that it can serve. All but
 * `readStorageObjects` is pure. That lists daemonsets and csidrivers, and can run beside `readClusterState`.
 */
export { type Coverage, coverageOf } from "./coverage.ts";
export { type DriverPlugins, ownerText, type PluginPod, type Servers, serversOf } from "./plugin-pods.ts";
export { findPlugins, type NodePlugin, type Plugins, podIndexOf } from "./plugins.ts";
export { readStorageObjects, type StorageObjects } from "./read.ts";
export { registersPlugin } from "./registration.ts";
export { driversUsedBy } from "./users.ts";
