import type { Node } from "./objects.ts";

/** Where Kubernetes keeps the Events of a Node. */
export const EVENT_NAMESPACE = "default";

/** The fields that say which node an Event is about, who records it, and when. */
export function nodeEvent({ metadata: { name, uid } }: Node, component: string): object {
  const now = new Date().toISOString();
  return {
    involvedObject: { apiVersion: "v1", kind: "Node", name, uid },
    source: { component, host: name },
    firstTimestamp: now,
    lastTimestamp: now,
    count: 1,
  };
}
