export type DiskClass = "hdd" | "ssd" | "nvme";

/** The settings with their defaults, in cores and bytes. The agent gets them as JSON. */
export interface NodeServiceConfig {
  minCpu: number;
  minMemory: number;
  minDisks: number;
  disks: {
    exclude: string[];
    minSize: number;
    class?: DiskClass | Record<string, DiskClass>;
    allowUnknownData: boolean;
    allowShared: boolean;
  };
}
