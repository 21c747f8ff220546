import { MANAGED_BY } from "../../../core/installs/marks.ts";
import { NAMESPACES, PODS, within } from "../../../kube/collections.ts";

export const NAMESPACE = "hpe-nodesvc";
export const OWN_NAMESPACE = { ...NAMESPACES, only: NAMESPACE };
/** The part under which the namespace's labels are claimed. */
export const PART = "nodeservice";
export const DAEMON_SET = "nodeservice";
/** The service account, and what goes with it. HPE's own nodeservice calls these `hpe-nodesvc`. */
export const IDENTITY = "berth-nodeservice";
export const POOL_TABLE = { name: "nodeservice-pools", key: "pools.json" };
export const BUNDLE = { name: "nodeservice-agent", key: "agent.cjs", directory: "/berth" };

/** The label on the Deployment of a keeper that works for the nodeservice. */
export const SERVES_NODESERVICE = "berth/nodeservice";

export const HOST_ROOT = "/host";
export const HEALTH_PORT = 8080;

export const AGENTS = within(NAMESPACE, PODS);
export const POD_LABELS = { app: DAEMON_SET, ...MANAGED_BY };
export const POD_SELECTOR = Object.entries(POD_LABELS)
  .map((pair) => pair.join("="))
  .join();
