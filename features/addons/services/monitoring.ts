import type { KindedWorkload } from "../../../core/guards/forecast.ts";
import { CONFIG_MAPS, STATEFUL_SETS, within } from "../../../kube/collections.ts";
import { nameOf, type Toleration } from "../../../kube/objects.ts";
import { ROLE_PREFIX } from "../../../kube/well-known.ts";
import { about, losingData } from "./findings.ts";
import { fieldsIn, LINUX, type Route, type Row } from "./service.ts";

export const MASTER = `${ROLE_PREFIX}master`;

const FILE = "config.yaml";
const OPERATOR = "prometheus-operator";
const ON_MASTERS: Toleration = { key: MASTER, operator: "Exists", effect: "NoSchedule" };

/** By workload, the key that places it. */
type Keys = Readonly<Record<string, string>>;

const PLATFORM_KEYS: Keys = {
  "prometheus-k8s": "prometheusK8s",
  "alertmanager-main": "alertmanagerMain",
  [OPERATOR]: "prometheusOperator",
  "prometheus-operator-admission-webhook": "prometheusOperator",
  "kube-state-metrics": "kubeStateMetrics",
  "openshift-state-metrics": "openshiftStateMetrics",
  "telemeter-client": "telemeterClient",
  "thanos-querier": "thanosQuerier",
  "monitoring-plugin": "monitoringPlugin",
  "prometheus-adapter": "k8sPrometheusAdapter",
  "metrics-server": "metricsServer",
};

const USER_KEYS: Keys = {
  "prometheus-user-workload": "prometheus",
  "alertmanager-user-workload": "alertmanager",
  [OPERATOR]: "prometheusOperator",
  "thanos-ruler-user-workload": "thanosRuler",
};

/**
 * OpenShift 4.16 replaced the first by the second, and a key of another release can block an upgrade. So each is
 * written only while its workload is there. All other keys are written even for a part that is switched off.
 */
const BY_RELEASE = ["prometheus-adapter", "metrics-server"];

function routeOf(name: string, key: string, all: readonly KindedWorkload[]): Route[] {
  const workloads = all.filter((workload) => nameOf(workload) === name);
  if (workloads.length === 0 && BY_RELEASE.includes(name)) return [];
  const volatile = workloads.filter(({ kind, spec }) => kind === STATEFUL_SETS.kind && !spec.volumeClaimTemplates?.[0]);
  const tolerations = name === OPERATOR ? [ON_MASTERS] : [];
  return [
    {
      ...fieldsIn("data", FILE, key),
      workloads,
      defaults: { nodeSelector: LINUX, tolerations },
      hazards: about(volatile.map(losingData), "monitoringLosesData"),
    },
  ];
}

function monitoring(word: string, namespace: string, configMap: string, keys: Keys): Row {
  return {
    word,
    source: { ...within(namespace, CONFIG_MAPS), only: configMap },
    namespace,
    objectFor: (workload) => (Object.hasOwn(keys, workload) ? configMap : undefined),
    routes: (workloads) => Object.entries(keys).flatMap(([name, key]) => routeOf(name, key, workloads)),
    blank: { [FILE]: "" },
  };
}

export const MONITORING = monitoring("monitoring", "openshift-monitoring", "cluster-monitoring-config", PLATFORM_KEYS);

export const USER_WORKLOAD_MONITORING = monitoring(
  "user-workload-monitoring",
  "openshift-user-workload-monitoring",
  "user-workload-monitoring-config",
  USER_KEYS,
);
