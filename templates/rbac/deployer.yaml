# The identity for pulumi up and destroy, and for berth release and vacate. It needs reader.yaml too.
# Whoever can patch a Subscription can run any image as its operator, so guard this identity as you would an admin's.
apiVersion: v1
kind: ServiceAccount
metadata: { name: berth-deployer, namespace: berth-ci }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: berth-deployer }
rules:
  - { apiGroups: [""], resources: [nodes], verbs: [patch] }
  # To say why a CSI plugin's pods are not created.
  - { apiGroups: [""], resources: [events], verbs: [list] }
  # Only berth vacate uses this.
  - { apiGroups: [""], resources: [pods/eviction], verbs: [create] }
  - { apiGroups: [operators.coreos.com], resources: [subscriptions], verbs: [patch] }
  - { apiGroups: [ocs.openshift.io], resources: [storageclusters], verbs: [patch] }
  - { apiGroups: [csi.ceph.io], resources: [drivers], verbs: [patch] }
  - { apiGroups: [""], resources: [configmaps], resourceNames: [rook-ceph-operator-config], verbs: [patch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: berth-deployer }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: berth-deployer }
subjects: [{ kind: ServiceAccount, name: berth-deployer, namespace: berth-ci }]
