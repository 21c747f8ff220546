# What both identities also need for berth:keeper and for berth:nodeservice, which installs a keeper too.
# A keeper's objects are named after its stack, so RBAC cannot limit these permissions to fixed names.
apiVersion: v1
kind: Namespace
metadata: { name: berth-system }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: berth-reader-keeper }
rules:
  - apiGroups: [rbac.authorization.k8s.io, admissionregistration.k8s.io, scheduling.k8s.io]
    resources:
      - clusterroles
      - clusterrolebindings
      - roles
      - rolebindings
      - validatingadmissionpolicies
      - validatingadmissionpolicybindings
      - priorityclasses
    verbs: [get]
  # To find the policy, of any stack, that keeps a new node unschedulable.
  - { apiGroups: [admissionregistration.k8s.io], resources: [validatingadmissionpolicybindings], verbs: [list] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: berth-reader-keeper }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: berth-reader-keeper }
subjects:
  - { kind: ServiceAccount, name: berth-reader, namespace: berth-ci }
  - { kind: ServiceAccount, name: berth-deployer, namespace: berth-ci }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: berth-reader, namespace: berth-system }
rules:
  - { apiGroups: [""], resources: [configmaps], verbs: [get, list] }
  - { apiGroups: [""], resources: [serviceaccounts], verbs: [get] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: berth-reader, namespace: berth-system }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: berth-reader }
subjects:
  - { kind: ServiceAccount, name: berth-reader, namespace: berth-ci }
  - { kind: ServiceAccount, name: berth-deployer, namespace: berth-ci }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: berth-deployer-keeper }
rules:
  - apiGroups: [rbac.authorization.k8s.io, admissionregistration.k8s.io, scheduling.k8s.io]
    resources:
      - clusterroles
      - clusterrolebindings
      - roles
      - rolebindings
      - validatingadmissionpolicies
      - validatingadmissionpolicybindings
      - priorityclasses
    verbs: [create, patch, delete]
  # The keeper gets these, and nobody can grant what they do not have.
  - { apiGroups: [""], resources: [nodes, persistentvolumes], verbs: [watch] }
  - { apiGroups: [""], resources: [events], verbs: [create] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: berth-deployer-keeper }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: berth-deployer-keeper }
subjects: [{ kind: ServiceAccount, name: berth-deployer, namespace: berth-ci }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: berth-deployer, namespace: berth-system }
rules:
  - { apiGroups: [""], resources: [configmaps], verbs: [watch, create, patch, delete] }
  - { apiGroups: [""], resources: [serviceaccounts], verbs: [create, patch, delete] }
  # To check that image pull secrets exist. Whoever can create pods here can read them anyway.
  - { apiGroups: [""], resources: [secrets], verbs: [get] }
  - { apiGroups: [apps], resources: [deployments], verbs: [watch, create, patch, delete] }
  - { apiGroups: [""], resources: [pods], verbs: [delete] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: berth-deployer, namespace: berth-system }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: berth-deployer }
subjects: [{ kind: ServiceAccount, name: berth-deployer, namespace: berth-ci }]
