# What the deployer also needs for pools with eviction thresholds. The reader gets none of it: nodes/proxy can run
# commands in pods, so its previews say that they did not ask the kubelets.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: berth-deployer-eviction }
rules:
  - { apiGroups: [""], resources: [nodes/proxy], verbs: [get] }
  - { apiGroups: [machineconfiguration.openshift.io], resources: [kubeletconfigs], verbs: [create, patch, delete] }
  - { apiGroups: [machineconfiguration.openshift.io], resources: [machineconfigpools], verbs: [patch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: berth-deployer-eviction }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: berth-deployer-eviction }
subjects: [{ kind: ServiceAccount, name: berth-deployer, namespace: berth-ci }]
---
# For the privileged pod that edits a kubelet's config. OpenShift and AKS do not need this Role.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: berth-deployer-eviction, namespace: kube-system }
rules: [{ apiGroups: [""], resources: [pods], verbs: [create, delete] }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: berth-deployer-eviction, namespace: kube-system }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: berth-deployer-eviction }
subjects: [{ kind: ServiceAccount, name: berth-deployer, namespace: berth-ci }]
