import type { V1DeploymentSpec } from "@kubernetes/client-node";
import type { Forecast } from "../../core/guards/forecast.ts";
import { MANAGED_BY } from "../../core/installs/marks.ts";
import type { Plain } from "../../core/installs/plain.ts";
import type { PodImage } from "../../core/settings/image.ts";
import type { StackContext } from "../../core/steps/stack-context.ts";
import type { Toleration } from "../../kube/objects.ts";
import { outlasts } from "../../kube/taints.ts";
import { HOSTNAME_LABEL, ROLE_PREFIX } from "../../kube/well-known.ts";
import { PLACEMENT } from "../nodeservice/contract/hosts.ts";
import { KEEPER, keeperName, NAMESPACE } from "./contract/names.ts";
import { BUNDLE, containerOf } from "./contract/pod.ts";
import { INSTANCE_LABEL, type Master } from "./objects.ts";
import { type TaintedPool, toleratedPoolTaints, tolerationsFor } from "./tolerations.ts";

export interface KeeperPod {
  image: PodImage;
  /** The name of the ConfigMap with its code. */
  code: string;
  tolerations: Toleration[];
  isOpenShift: boolean;
}

export function deploymentSpec(master: Master, { image, code, tolerations, isOpenShift }: KeeperPod): object {
  const name = keeperName(master);
  const selector = { matchLabels: { [INSTANCE_LABEL]: name } };
  const onControlPlane = { matchExpressions: [{ key: `${ROLE_PREFIX}control-plane`, operator: "Exists" }] };
  const container = {
    name: "keeper",
    image: image.image,
    ...containerOf(name),
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ["ALL"] } },
    terminationMessagePolicy: "FallbackToLogsOnError",
    volumeMounts: [{ name: "keeper", mountPath: BUNDLE.directory, readOnly: true }],
  };
  return {
    replicas: 2,
    revisionHistoryLimit: 1,
    selector,
    strategy: { type: "RollingUpdate", rollingUpdate: { maxSurge: 1, maxUnavailable: 1 } },
    template: {
      metadata: { labels: { "app.kubernetes.io/name": KEEPER, ...selector.matchLabels, ...MANAGED_BY } },
      spec: {
        serviceAccountName: name,
        priorityClassName: name,
        nodeSelector: PLACEMENT.nodeSelector,
        affinity: {
          nodeAffinity: {
            ...PLACEMENT.affinity.nodeAffinity,
            // No autoscaler wants to take such a node away.
            preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 10, preference: onControlPlane }],
          },
          podAntiAffinity: {
            preferredDuringSchedulingIgnoredDuringExecution: [
              { weight: 100, podAffinityTerm: { labelSelector: selector, topologyKey: HOSTNAME_LABEL } },
            ],
          },
        },
        tolerations,
        // OpenShift gives each namespace user IDs of its own.
        securityContext: {
          runAsNonRoot: true,
          ...(!isOpenShift && { runAsUser: 65532 }),
          seccompProfile: { type: "RuntimeDefault" },
        },
        terminationGracePeriodSeconds: 5,
        enableServiceLinks: false,
        ...(image.imagePullSecrets.length > 0 && {
          imagePullSecrets: image.imagePullSecrets.map((secret) => ({ name: secret })),
        }),
        containers: [container],
        volumes: [{ name: "keeper", configMap: { name: code } }],
      },
    },
  } satisfies Plain<V1DeploymentSpec>;
}

/** Tells the guards that the run itself replaces the keeper's pods with ones that tolerate the pools' taints. */
export function keeperForecast(stack: StackContext, pools: readonly TaintedPool[]): Forecast {
  const [name, taints] = [keeperName(stack), toleratedPoolTaints(stack, pools)];
  return {
    title: "the keeper",
    namespace: NAMESPACE,
    has: ({ metadata }) => metadata.name.startsWith(name),
    poolSettingFor: () => undefined,
    workloads: [],
    restingPods: [],
    templateAfter: ({ spec }) => spec.template.spec,
    specAfter: ({ spec }) =>
      taints.every((taint) => outlasts(spec.tolerations, taint))
        ? spec
        : { ...spec, tolerations: [...tolerationsFor(taints), ...(spec.tolerations ?? [])] },
    driverOf: () => undefined,
    isFollower: () => true,
    holdsData: () => false,
    isFailureDomain: () => false,
  };
}
