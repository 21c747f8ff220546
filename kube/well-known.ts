// Labels that Kubernetes, or a platform, puts on nodes.

export const HOSTNAME_LABEL = "kubernetes.io/hostname";
export const OS_LABEL = "kubernetes.io/os";
export const ZONE_LABEL = "topology.kubernetes.io/zone";
export const ROLE_PREFIX = "node-role.kubernetes.io/";

export const AKS_POOL_LABEL = "kubernetes.azure.com/agentpool";
export const EKS_POOL_LABEL = "eks.amazonaws.com/nodegroup";
export const GKE_POOL_LABEL = "cloud.google.com/gke-nodepool";
export const KARPENTER_POOL_LABEL = "karpenter.sh/nodepool";
