import { workload } from "./workloads.js";
import { INFRA } from "./kept-add-ons.js";

/** Settings with one tainted pool that runs these. */
export function running(runs, taints = "dedicated=infra:NoSchedule", more = {}) {
  return { pools: { infra: { selector: INFRA, taints, runs, ...more } } };
}

/** Consent to evictions, and to the loss of the data of each stand-in service that has no volume. */
export const EVICTIONS_AND_LOSSES = [
  "evictions",
  ...["prometheus-k8s", "alertmanager-main"].map((name) => `evictions:openshift-monitoring/${name}`),
  ...["prometheus", "alertmanager", "thanos-ruler"].map(
    (name) => `evictions:openshift-user-workload-monitoring/${name}-user-workload`,
  ),
];

/** A workload in `default` for a cluster in memory. `spec` is its own, and `pod` that of its template. */
export function app(kind, name, { metadata, spec, pod } = {}) {
  const made = workload(name, { replicas: 2, ...pod });
  return {
    apiVersion: "apps/v1",
    kind,
    metadata: { ...made.metadata, ...metadata },
    spec: { ...made.spec, ...spec },
  };
}

/** The Deployments and StatefulSets of a cluster in memory, each with the nodes that its pods are on. */
export function whereabouts(world) {
  const workloads = [...world.all("Deployment"), ...world.all("StatefulSet")];
  const nodesOf = (id) =>
    world.all("Pod").flatMap(({ metadata, spec }) => (metadata.annotations?.playedFor === id ? spec.nodeName : []));
  return Object.fromEntries(
    workloads.map(({ metadata }) => `${metadata.namespace}/${metadata.name}`).map((id) => [id, nodesOf(id).sort()]),
  );
}
