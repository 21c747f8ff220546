import protobuf from "protobufjs";
import type { KubeObject, Node } from "./objects.ts";
import { decodeAs } from "./wire.ts";

// Nodes and Pods are the lists that grow with the cluster. In protobuf the server encodes them several times faster
// than in JSON, and whatever is not declared here (images, env, managedFields) is skipped, never allocated.
// The numbers are Kubernetes' wire format, which does not change.
const { root } = protobuf.parse(`
  syntax = "proto3";
  message Status { string message = 3; }
  message ListMeta { string continue = 3; }
  message ListHead { ListMeta metadata = 1; }
  message Time { int64 seconds = 1; }
  message Quantity { string text = 1; }
  message Owner { string kind = 1; string name = 3; string uid = 4; bool controller = 6; }
  message Metadata {
    string name = 1; string namespace = 3; string uid = 5; string resourceVersion = 6; Time deletionTimestamp = 9;
    map<string, string> labels = 11; map<string, string> annotations = 12; repeated Owner ownerReferences = 13;
  }
  message Condition { string type = 1; string status = 2; string reason = 5; string message = 6; }

  message NodeList { ListMeta metadata = 1; repeated Node items = 2; }
  message Node { Metadata metadata = 1; NodeSpec spec = 2; NodeStatus status = 3; }
  message WrittenNode { Metadata metadata = 1; NodeSpec spec = 2; }
  message NodeSpec { string providerID = 3; bool unschedulable = 4; repeated Taint taints = 5; }
  message Taint { string key = 1; string value = 2; string effect = 3; Time timeAdded = 4; }
  message NodeStatus {
    map<string, Quantity> capacity = 1; map<string, Quantity> allocatable = 2;
    repeated Condition conditions = 4; NodeInfo nodeInfo = 7;
  }
  message NodeInfo {
    string machineID = 1; string systemUUID = 2; string bootID = 3; string osImage = 5;
    string kubeletVersion = 7; string operatingSystem = 9; string architecture = 10;
  }

  message PodList { ListMeta metadata = 1; repeated Pod items = 2; }
  message Pod { Metadata metadata = 1; PodSpec spec = 2; PodStatus status = 3; }
  message PodSpec {
    repeated Volume volumes = 1; repeated Container containers = 2; map<string, string> nodeSelector = 7;
    string nodeName = 10; Affinity affinity = 18; repeated Container initContainers = 20;
    repeated Toleration tolerations = 22; map<string, Quantity> overhead = 32;
    repeated Spread topologySpreadConstraints = 33; Resources resources = 40;
  }
  message Container { repeated Port ports = 6; Resources resources = 8; string restartPolicy = 24; }
  message Port { int32 hostPort = 2; string protocol = 4; string hostIP = 5; }
  message Resources { map<string, Quantity> requests = 2; }
  message Volume { string name = 1; VolumeSource inline = 2; }
  message VolumeSource {
    HostPath hostPath = 1; EmptyDir emptyDir = 2; Present gcePersistentDisk = 3; Present awsElasticBlockStore = 4;
    Claim persistentVolumeClaim = 10; Present cinder = 13; Present azureFile = 18; Present vsphereVolume = 20;
    Present azureDisk = 22; Present portworxVolume = 24; Csi csi = 28; Ephemeral ephemeral = 29;
  }
  message Present {}
  message HostPath { string path = 1; }
  message EmptyDir { string medium = 1; }
  message Claim { string claimName = 1; }
  message Csi { string driver = 1; }
  message Ephemeral { ClaimTemplate volumeClaimTemplate = 1; }
  message ClaimTemplate { ClaimSpec spec = 2; }
  message ClaimSpec { optional string storageClassName = 5; }
  message Toleration {
    string key = 1; string operator = 2; string value = 3; string effect = 4; optional int64 tolerationSeconds = 5;
  }
  message Affinity { NodeAffinity nodeAffinity = 1; PodAffinity podAffinity = 2; PodAffinity podAntiAffinity = 3; }
  message NodeAffinity { NodeSelector requiredDuringSchedulingIgnoredDuringExecution = 1; }
  message NodeSelector { repeated NodeTerm nodeSelectorTerms = 1; }
  message NodeTerm { repeated Requirement matchExpressions = 1; repeated Requirement matchFields = 2; }
  message Requirement { string key = 1; string operator = 2; repeated string values = 3; }
  message PodAffinity { repeated PodTerm requiredDuringSchedulingIgnoredDuringExecution = 1; }
  message PodTerm {
    LabelSelector labelSelector = 1; repeated string namespaces = 2; string topologyKey = 3;
    LabelSelector namespaceSelector = 4; repeated string matchLabelKeys = 5; repeated string mismatchLabelKeys = 6;
  }
  message LabelSelector { map<string, string> matchLabels = 1; repeated Requirement matchExpressions = 2; }
  message Spread {
    int32 maxSkew = 1; string topologyKey = 2; string whenUnsatisfiable = 3; LabelSelector labelSelector = 4;
    int32 minDomains = 5; string nodeAffinityPolicy = 6; string nodeTaintsPolicy = 7; repeated string matchLabelKeys = 8;
  }
  message PodStatus { string phase = 1; repeated Condition conditions = 2; repeated ContainerStatus containerStatuses = 8; }
  message ContainerStatus { ContainerState state = 2; }
  message ContainerState { Waiting waiting = 1; }
  message Waiting { string reason = 1; string message = 2; }
`);

export const PROTOBUF = "application/vnd.kubernetes.protobuf";

export interface Page<T> {
  metadata?: { continue?: string };
  items?: T[];
}

export function readsProtobuf(kind: string): boolean {
  return kind === "Node" || kind === "Pod";
}

/** A page without its items. */
export function decodeListHead(body: Buffer): Page<never> {
  return decodeAs(root.lookupType("ListHead"), body) as Page<never>;
}

export function decodePage(kind: string, body: Buffer): Page<KubeObject> {
  return decodeAs(root.lookupType(`${kind}List`), body) as Page<KubeObject>;
}

/** The answer to a write, without the status. */
export function decodeWrittenNode(body: Buffer): Node {
  return decodeAs(root.lookupType("WrittenNode"), body) as Node;
}

export function decodeStatus(body: Buffer): { message?: string } {
  return decodeAs(root.lookupType("Status"), body) as { message?: string };
}
