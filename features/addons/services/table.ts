import { type Json, valueAt } from "../../../base/json.ts";
import { slotOf } from "../../../base/slot.ts";
import { collection, within } from "../../../kube/collections.ts";
import type { SpreadConstraint } from "../../../kube/objects.ts";
import { HOSTNAME_LABEL, ROLE_PREFIX, ZONE_LABEL } from "../../../kube/well-known.ts";
import { about, losingData } from "./findings.ts";
import { MASTER, MONITORING, USER_WORKLOAD_MONITORING } from "./monitoring.ts";
import { fieldsIn, LINUX, type Row } from "./service.ts";

const WORKER = `${ROLE_PREFIX}worker`;
const INGRESS_CONFIG = { ...collection("config.openshift.io/v1", "Ingress", "ingresses"), only: "cluster" };

/** Its one default toleration is for OpenShift's own tests, and is not restated. */
const ROUTER: Row = {
  word: "router",
  source: within(
    "openshift-ingress-operator",
    collection("operator.openshift.io/v1", "IngressController", "ingresscontrollers"),
  ),
  namespace: "openshift-ingress",
  objectFor: (workload) => /^router-(.+)/.exec(workload)?.[1],
  async routes(workloads, _, reader) {
    const [config] = await reader.list(INGRESS_CONFIG);
    const role = valueAt(config?.object, ["status", "defaultPlacement"]) === "ControlPlane" ? MASTER : WORKER;
    const route = {
      selector: ["spec", "nodePlacement", "nodeSelector", "matchLabels"],
      list: ["spec", "nodePlacement", "tolerations"],
      defaults: { nodeSelector: { ...LINUX, [role]: "" }, tolerations: [] },
    };
    return [{ ...route, workloads }];
  },
};

const SPREAD = ["spec", "topologySpreadConstraints"];

/** Any selector switches its spreading off: over hosts, over zones, and over the worker label, which binds it to workers. */
const REGISTRY: Row = {
  word: "registry",
  source: { ...collection("imageregistry.operator.openshift.io/v1", "Config", "configs"), only: "cluster" },
  namespace: "openshift-image-registry",
  objectFor: (workload) => (workload === "image-registry" ? "cluster" : undefined),
  routes(workloads, object) {
    const fields = fieldsIn("spec");
    const live = workloads[0]?.spec.template.spec.topologySpreadConstraints ?? [];
    const byDefault = [...live, ...live.slice(0, 1).map((first) => ({ ...first, topologyKey: WORKER }))];
    const hasNoStorage = valueAt(object, ["spec", "storage", "emptyDir"]) !== undefined;
    return [
      {
        ...fields,
        workloads,
        restated(nodes) {
          const keys = [HOSTNAME_LABEL, ZONE_LABEL].filter((key) => nodes.every((node) => node.metadata.labels?.[key]));
          const spread = live.filter(({ topologyKey }) => keys.includes(topologyKey));
          return spread.length > 0 ? { [slotOf(SPREAD)]: spread as unknown as Json } : {};
        },
        alsoAfter(after) {
          const stated = valueAt(after, SPREAD) as SpreadConstraint[] | undefined;
          return { topologySpreadConstraints: stated ?? (valueAt(after, fields.selector) ? undefined : byDefault) };
        },
        hazards: about(hasNoStorage ? workloads.map(losingData) : [], "registryLosesImages"),
      },
    ];
  },
};

/** Its fields reach the default Argo CD and the console's plugin. `runOnInfra` would do for only one label. */
const GITOPS: Row = {
  word: "gitops",
  source: { ...collection("pipelines.openshift.io/v1alpha1", "GitopsService", "gitopsservices"), only: "cluster" },
  namespace: "openshift-gitops",
  objectFor: (workload) =>
    /^(cluster|kam|gitops-plugin|openshift-gitops-(?!operator).+)$/.test(workload) ? "cluster" : undefined,
  routes: (workloads) => [{ ...fieldsIn("spec"), workloads }],
};

export const ROWS: readonly Row[] = [ROUTER, REGISTRY, MONITORING, USER_WORKLOAD_MONITORING, GITOPS];
