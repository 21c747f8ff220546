import type * as kube from "./objects.ts";
import { asText, bool, type Codec, integer, keepingZero, listOf, mapOf, message, messageWith, text } from "./wire.ts";

// Nodes and Pods are the lists that grow with the cluster. In protobuf the server encodes them several times faster
// than in JSON, and whatever is not declared here (images, env, managedFields) is skipped, never allocated.
// The compiler holds each message to its type in objects.ts. The numbers are those of generated.proto in k8s.io/api.

const texts = listOf(text);
const labels = mapOf(text);
const present = message<object>({});
const time = asText(message<{ seconds?: number }>({ seconds: [1, integer] }), ({ seconds = 0 }) =>
  new Date(seconds * 1000).toISOString().replace(".000", ""),
);
const quantities = mapOf(asText(message<{ amount?: string }>({ amount: [1, text] }), ({ amount }) => amount));

const owner: Codec<NonNullable<kube.Metadata["ownerReferences"]>[number]> = message({
  kind: [1, text],
  name: [3, text],
  uid: [4, text],
  controller: [6, bool],
});
const metadataFields = {
  name: [1, text],
  namespace: [3, text],
  uid: [5, text],
  resourceVersion: [6, text],
  generation: [7, integer],
  deletionTimestamp: [9, time],
  labels: [11, labels],
  annotations: [12, labels],
  ownerReferences: [13, listOf(owner)],
} as const;
const metadata = message<kube.Metadata>(metadataFields);
export const METADATA = message<kube.KubeObject>({ metadata: [1, metadata] });
const conditions = listOf(
  message<kube.Condition>({ type: [1, text], status: [2, text], reason: [5, text], message: [6, text] }),
);

const taint = message<kube.Taint>({ key: [1, text], value: [2, text], effect: [3, text], timeAdded: [4, time] });
const nodeSpec: Codec<NonNullable<kube.Node["spec"]>> = message({
  providerID: [3, text],
  unschedulable: [4, bool],
  taints: [5, listOf(taint)],
});
const nodeStatus: Codec<NonNullable<kube.Node["status"]>> = message({
  capacity: [1, quantities],
  allocatable: [2, quantities],
  conditions: [4, conditions],
  nodeInfo: [
    7,
    message({
      machineID: [1, text],
      systemUUID: [2, text],
      bootID: [3, text],
      osImage: [5, text],
      kubeletVersion: [7, text],
      operatingSystem: [9, text],
      architecture: [10, text],
    }),
  ],
});
export const NODE = message<kube.Node>({ metadata: [1, metadata], spec: [2, nodeSpec], status: [3, nodeStatus] });
export const DATED_NODE = message<kube.DatedNode>({
  metadata: [1, message<kube.DatedNode["metadata"]>({ ...metadataFields, creationTimestamp: [8, time] })],
  spec: [2, nodeSpec],
  status: [3, nodeStatus],
});
export const WRITTEN_NODE = message<Omit<kube.Node, "status">>({ metadata: [1, metadata], spec: [2, nodeSpec] });

const fieldSet = {
  ...message<{ json?: string }>({ json: [1, text] }),
  pick: (set: unknown) => ({ json: JSON.stringify(set) }),
};
const managedMetadata = message<kube.ManagedNode["metadata"]>({
  ...metadataFields,
  creationTimestamp: [8, time],
  managedFields: [17, listOf(message({ manager: [1, text], fieldsV1: [7, fieldSet] }))],
});
export const MANAGED_NODE = message<kube.ManagedNode>({
  metadata: [1, managedMetadata],
  spec: [2, nodeSpec],
  status: [3, nodeStatus],
});

const resources = message<{ requests?: kube.Labels }>({ requests: [2, quantities] });
const container = message<kube.Container>({
  ports: [6, listOf(message({ hostPort: [2, integer], protocol: [4, text], hostIP: [5, text] }))],
  resources: [8, resources],
  restartPolicy: [24, text],
});
const claimSpec = message<{ storageClassName?: string }>({ storageClassName: [5, keepingZero(text)] });
const volumeSource = message<Omit<kube.Volume, "name">>({
  hostPath: [1, message({ path: [1, text] })],
  emptyDir: [2, message({ medium: [1, text] })],
  gcePersistentDisk: [3, present],
  awsElasticBlockStore: [4, present],
  persistentVolumeClaim: [10, message({ claimName: [1, text] })],
  cinder: [13, present],
  azureFile: [18, present],
  vsphereVolume: [20, present],
  azureDisk: [22, present],
  portworxVolume: [24, present],
  csi: [28, message({ driver: [1, text] })],
  ephemeral: [29, message({ volumeClaimTemplate: [1, message({ spec: [2, claimSpec] })] })],
});
const volume = messageWith<{ name: string }, Omit<kube.Volume, "name">>({ name: [1, text] }, [2, volumeSource]);
const toleration = message<kube.Toleration>({
  key: [1, text],
  operator: [2, text],
  value: [3, text],
  effect: [4, text],
  tolerationSeconds: [5, keepingZero(integer)],
});

const requirements = listOf(message<kube.Requirement>({ key: [1, text], operator: [2, text], values: [3, texts] }));
const labelSelector = message<kube.LabelSelector>({ matchLabels: [1, labels], matchExpressions: [2, requirements] });
const nodeSelector = message<kube.NodeSelector>({
  nodeSelectorTerms: [1, listOf(message({ matchExpressions: [1, requirements], matchFields: [2, requirements] }))],
});
const podTerm = message<kube.PodAffinityTerm>({
  labelSelector: [1, labelSelector],
  namespaces: [2, texts],
  topologyKey: [3, text],
  namespaceSelector: [4, labelSelector],
  matchLabelKeys: [5, texts],
  mismatchLabelKeys: [6, texts],
});
const affinity: Codec<NonNullable<kube.PodSpec["affinity"]>> = message({
  nodeAffinity: [1, message({ requiredDuringSchedulingIgnoredDuringExecution: [1, nodeSelector] })],
  podAffinity: [2, message({ requiredDuringSchedulingIgnoredDuringExecution: [1, listOf(podTerm)] })],
  podAntiAffinity: [3, message({ requiredDuringSchedulingIgnoredDuringExecution: [1, listOf(podTerm)] })],
});
const spread = message<kube.SpreadConstraint>({
  maxSkew: [1, integer],
  topologyKey: [2, text],
  whenUnsatisfiable: [3, text],
  labelSelector: [4, labelSelector],
  minDomains: [5, integer],
  nodeAffinityPolicy: [6, text],
  nodeTaintsPolicy: [7, text],
  matchLabelKeys: [8, texts],
});

const podSpec = message<kube.PodSpec>({
  volumes: [1, listOf(volume)],
  containers: [2, listOf(container)],
  nodeSelector: [7, labels],
  nodeName: [10, text],
  affinity: [18, affinity],
  initContainers: [20, listOf(container)],
  tolerations: [22, listOf(toleration)],
  overhead: [32, quantities],
  topologySpreadConstraints: [33, listOf(spread)],
  resources: [40, resources],
});
const waiting = message<{ reason?: string; message?: string }>({ reason: [1, text], message: [2, text] });
const podStatus: Codec<NonNullable<kube.Pod["status"]>> = message({
  phase: [1, text],
  conditions: [2, conditions],
  containerStatuses: [8, listOf(message({ state: [2, message({ waiting: [1, waiting] })] }))],
});
export const POD = message<kube.Pod>({ metadata: [1, metadata], spec: [2, podSpec], status: [3, podStatus] });
