import { type KubeObject, nameOf, type Pod, type Requirement } from "../../kube/objects.ts";
import { matchesAll } from "../../kube/selectors.ts";
import type { ClusterState } from "./state.ts";

const KUBERNETES_SELECTOR = "scheduler.alpha.kubernetes.io/node-selector";
const OPENSHIFT_SELECTOR = "openshift.io/node-selector";

export type Defaults = Pick<ClusterState, "namespaces" | "defaultNodeSelector">;

function parse(selector: string | undefined): Requirement[] {
  if (!selector) return [];
  return selector.split(",").flatMap((pair) => {
    const [key, value] = pair.split("=").map((part) => part.trim());
    return key && value !== undefined ? { key, operator: "In", values: [value] } : [];
  });
}

/** What admission adds to the node selector of each new pod in a namespace. An empty annotation opts out. */
export function defaultSelectorOf({ namespaces, defaultNodeSelector }: Defaults, namespace = ""): Requirement[] {
  const annotations = namespaces.get(namespace)?.metadata.annotations;
  return parse(annotations?.[KUBERNETES_SELECTOR] ?? annotations?.[OPENSHIFT_SELECTOR] ?? defaultNodeSelector);
}

/**
 * Takes Kubernetes' annotation off the namespaces that have pods, and none with that selector. Outside OpenShift its
 * admission plugin is off unless somebody turns it on, and only the pods show which.
 */
export function withoutIdleSelectors(namespaces: readonly KubeObject[], pods: readonly Pod[]): readonly KubeObject[] {
  if (!namespaces.some(({ metadata }) => metadata.annotations?.[KUBERNETES_SELECTOR])) return namespaces;
  const byNamespace = Map.groupBy(pods, ({ metadata }) => metadata.namespace);
  return namespaces.map((namespace) => {
    const { [KUBERNETES_SELECTOR]: text, ...annotations } = namespace.metadata.annotations ?? {};
    const selector = parse(text);
    const isIdle = byNamespace.get(nameOf(namespace))?.every(({ spec }) => !matchesAll(spec.nodeSelector, selector));
    return isIdle ? { metadata: { ...namespace.metadata, annotations } } : namespace;
  });
}
