import { NAMESPACES } from "../../../kube/collections.ts";
import type { KubeObject } from "../../../kube/objects.ts";

export const NAMESPACE = "hpe-nodesvc";
export const OWN_NAMESPACE = { ...NAMESPACES, only: NAMESPACE };
/** The part under which the namespace's labels are claimed. */
export const PART = "nodeservice";
export const DAEMON_SET = "nodeservice";
/** The service account, and what goes with it. HPE's own nodeservice calls these `hpe-nodesvc`. */
export const IDENTITY = "berth-nodeservice";
export const POOL_TABLE = { name: "nodeservice-pools", key: "pools.json" };
export const BUNDLE = { name: "nodeservice-agent", key: "agent.cjs", directory: "/berth" };
/** Where Kubernetes keeps the Events of a Node. */
export const EVENT_NAMESPACE = "default";

export const HOST_ROOT = "/host";
export const HEALTH_PORT = 8080;

/** Names the stack that an object belongs to. A label cannot hold `project/stack`. */
export const OWNER_ANNOTATION = "berth/owner";
/** Names the component, because another one of the same stack has the nodeservice off. */
export const COMPONENT_ANNOTATION = "berth/component";
export const MANAGED_BY = { "app.kubernetes.io/managed-by": "berth" };
export const POD_LABELS = { app: DAEMON_SET, ...MANAGED_BY };
export const POD_SELECTOR = Object.entries(POD_LABELS)
  .map((pair) => pair.join("="))
  .join();

export function ownerOf({ metadata }: KubeObject): string | undefined {
  return metadata.annotations?.[OWNER_ANNOTATION];
}
