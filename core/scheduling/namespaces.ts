import type { Requirement } from "../../kube/objects.ts";
import type { ClusterState } from "./state.ts";

const KUBERNETES_SELECTOR = "scheduler.alpha.kubernetes.io/node-selector";
const OPENSHIFT_SELECTOR = "openshift.io/node-selector";

export type Defaults = Pick<ClusterState, "namespaces" | "defaultNodeSelector">;

/** What admission adds to the node selector of each new pod in a namespace. An empty annotation opts out. */
export function defaultSelectorOf({ namespaces, defaultNodeSelector }: Defaults, namespace = ""): Requirement[] {
  const annotations = namespaces.get(namespace)?.metadata.annotations;
  const text = annotations?.[KUBERNETES_SELECTOR] ?? annotations?.[OPENSHIFT_SELECTOR] ?? defaultNodeSelector;
  if (!text) return [];
  return text.split(",").flatMap((pair) => {
    const [key, value] = pair.split("=").map((part) => part.trim());
    return key && value !== undefined ? { key, operator: "In", values: [value] } : [];
  });
}
