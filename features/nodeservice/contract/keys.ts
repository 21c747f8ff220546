export const COMPUTE = "hpe.com/compute";
export const DATA_PLATFORM = "hpe.com/dataplatform";
export const USE_NODE = "hpe.com/usenode";
export const EXCLUSIVE_CLUSTER = "hpe.com/exclusivecluster";
export const RACK = "hpe.com/rack";
export const TOPOLOGY = "hpe.com/nodetopology";
export const PHYSICAL_ID = "hpe.com/physicalnodeid";

/** What the keeper fills in where a key is missing and no pool says otherwise. */
export const DEFAULTS = {
  labels: { [COMPUTE]: "true", [DATA_PLATFORM]: "true", [USE_NODE]: "true", [EXCLUSIVE_CLUSTER]: "none" },
  annotations: {
    [RACK]: "rack1",
    "hpe.com/createdpvs": "False",
    "hpe.com/decommission": "No",
    "hpe.com/maintenance": "No",
    "hpe.com/modifypvs": "No",
  },
} as const;

/** Disk lists and validation results. They hold only while an agent keeps them so, and are never restored. */
export const RESULTS = {
  hdds: "hpe.com/hddlist",
  sdds: "hpe.com/sddlist",
  ssds: "hpe.com/ssdlist",
  nvmes: "hpe.com/nvmelist",
  allDisks: "hpe.com/fulldisklist",
  status: "hpe.com/status",
  progress: "hpe.com/validationstatus",
  errors: "hpe.com/validationerrors",
  version: "hpe.com/validationversion",
  timestamp: "hpe.com/validationtimestamp",
  scan: "berth/disks",
  reasons: "berth/validation",
} as const;

/** The topology that a node had before berth made it follow the rack. */
export const FORMER_TOPOLOGY = "berth/former-topology";

/** The paths of a node's local PersistentVolumes. The keeper writes them, so that no agent has to watch volumes. */
export const CLAIMS = "berth/local-volumes";

/** The disks of a node that other nodes have too. Only the keeper can tell. */
export const SHARED_DISKS = "berth/shared-disks";

/** What the nodeservice measures or works out for each node, and a pool therefore cannot set. */
export const MEASURED_ANNOTATIONS: readonly string[] = [
  ...Object.values(RESULTS),
  TOPOLOGY,
  PHYSICAL_ID,
  FORMER_TOPOLOGY,
  CLAIMS,
  SHARED_DISKS,
];
