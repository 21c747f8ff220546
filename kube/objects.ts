// The fields of Kubernetes objects that berth reads. Nodes and Pods arrive with these alone: see protobuf.ts.

export type Labels = Readonly<Record<string, string>>;

export interface Metadata {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  deletionTimestamp?: string;
  labels?: Labels;
  annotations?: Labels;
  ownerReferences?: { kind: string; name: string; uid?: string; controller?: boolean }[];
}

export interface KubeObject {
  metadata: Metadata;
}

export const EFFECTS = ["NoSchedule", "PreferNoSchedule", "NoExecute"] as const;
export type Effect = (typeof EFFECTS)[number];

export type Taint = Readonly<{ key: string; value?: string; effect: Effect; timeAdded?: string }>;

export type Toleration = Readonly<{
  key?: string;
  operator?: "Equal" | "Exists";
  value?: string;
  effect?: Effect;
  tolerationSeconds?: number;
}>;

export type Requirement = Readonly<{ key: string; operator: string; values?: readonly string[] }>;
export type LabelSelector = Readonly<{ matchLabels?: Labels; matchExpressions?: readonly Requirement[] }>;

export interface NodeSelector {
  nodeSelectorTerms?: { matchExpressions?: Requirement[]; matchFields?: Requirement[] }[];
}

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
}

export interface Node extends KubeObject {
  spec?: { providerID?: string; unschedulable?: boolean; taints?: Taint[] };
  status?: {
    capacity?: Labels;
    allocatable?: Labels;
    conditions?: Condition[];
    nodeInfo?: {
      machineID?: string;
      systemUUID?: string;
      bootID?: string;
      osImage?: string;
      kubeletVersion?: string;
      operatingSystem?: string;
      architecture?: string;
    };
  };
}

export interface Volume {
  name: string;
  persistentVolumeClaim?: { claimName: string };
  csi?: { driver: string };
  ephemeral?: object;
}

export interface PodSpec {
  nodeName?: string;
  nodeSelector?: Labels;
  tolerations?: readonly Toleration[];
  volumes?: Volume[];
  affinity?: {
    nodeAffinity?: { requiredDuringSchedulingIgnoredDuringExecution?: NodeSelector };
    podAntiAffinity?: {
      requiredDuringSchedulingIgnoredDuringExecution?: { labelSelector?: LabelSelector; topologyKey: string }[];
    };
  };
  topologySpreadConstraints?: {
    maxSkew: number;
    topologyKey: string;
    whenUnsatisfiable: string;
    labelSelector?: LabelSelector;
  }[];
}

export interface Pod extends KubeObject {
  spec: PodSpec;
  status?: {
    phase?: string;
    conditions?: Condition[];
    containerStatuses?: { state?: { waiting?: { reason?: string; message?: string } } }[];
  };
}

/** A DaemonSet, Deployment or StatefulSet. */
export interface Workload extends KubeObject {
  spec: {
    replicas?: number;
    selector: LabelSelector;
    updateStrategy?: { type?: string };
    template: { metadata?: { labels?: Labels }; spec: PodSpec };
  };
  status?: { updatedNumberScheduled?: number };
}

export interface PersistentVolume extends KubeObject {
  spec: {
    claimRef?: { namespace: string; name: string };
    csi?: { driver: string };
    local?: { path: string };
    nodeAffinity?: { required?: NodeSelector };
  };
  status?: { phase?: string };
}

export interface ConfigMap extends KubeObject {
  data?: Labels;
}

export function isReady(object: Node | Pod): boolean {
  return object.status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;
}

export function nameOf(object: KubeObject): string {
  return object.metadata.name;
}

export function byName<T extends KubeObject>(objects: readonly T[]): Map<string, T> {
  return new Map(objects.map((object) => [nameOf(object), object]));
}
