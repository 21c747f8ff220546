# What both identities also need for berth:nodeservice. It creates the namespace, so that most permissions can be limited to it.
apiVersion: v1
kind: Namespace
metadata: { name: hpe-nodesvc }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: berth-reader-nodeservice }
rules:
  - apiGroups: [rbac.authorization.k8s.io, admissionregistration.k8s.io, scheduling.k8s.io, security.openshift.io]
    resources:
      - clusterroles
      - clusterrolebindings
      - roles
      - rolebindings
      - validatingadmissionpolicies
      - validatingadmissionpolicybindings
      - priorityclasses
      - securitycontextconstraints
    resourceNames: [berth-nodeservice]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: berth-reader-nodeservice }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: berth-reader-nodeservice }
subjects:
  - { kind: ServiceAccount, name: berth-reader, namespace: berth-ci }
  - { kind: ServiceAccount, name: berth-deployer, namespace: berth-ci }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: berth-reader, namespace: hpe-nodesvc }
rules:
  - { apiGroups: [""], resources: [configmaps, serviceaccounts], verbs: [get] }
  - { apiGroups: [apps], resources: [controllerrevisions], verbs: [list] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: berth-reader, namespace: hpe-nodesvc }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: berth-reader }
subjects:
  - { kind: ServiceAccount, name: berth-reader, namespace: berth-ci }
  - { kind: ServiceAccount, name: berth-deployer, namespace: berth-ci }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: berth-deployer-nodeservice }
rules:
  # RBAC cannot limit create to one name.
  - apiGroups: [rbac.authorization.k8s.io, admissionregistration.k8s.io, scheduling.k8s.io, security.openshift.io]
    resources: &kinds
      - clusterroles
      - clusterrolebindings
      - roles
      - rolebindings
      - validatingadmissionpolicies
      - validatingadmissionpolicybindings
      - priorityclasses
      - securitycontextconstraints
    verbs: [create]
  - apiGroups: [rbac.authorization.k8s.io, admissionregistration.k8s.io, scheduling.k8s.io, security.openshift.io]
    resources: *kinds
    resourceNames: [berth-nodeservice]
    verbs: [patch, delete]
  # The agent gets these, and nobody can grant what they do not have.
  - { apiGroups: [""], resources: [nodes], verbs: [watch] }
  - { apiGroups: [""], resources: [events], verbs: [create] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: berth-deployer-nodeservice }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: berth-deployer-nodeservice }
subjects: [{ kind: ServiceAccount, name: berth-deployer, namespace: berth-ci }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: berth-deployer, namespace: hpe-nodesvc }
rules:
  - { apiGroups: [""], resources: [configmaps], verbs: [list, watch, create, patch, delete] }
  - { apiGroups: [""], resources: [serviceaccounts], verbs: [create, patch, delete] }
  # To check that image pull secrets exist. Whoever can create pods here can read them anyway.
  - { apiGroups: [""], resources: [secrets], verbs: [get] }
  - { apiGroups: [apps], resources: [daemonsets], verbs: [create, patch, delete] }
  - { apiGroups: [""], resources: [pods], verbs: [watch, delete] }
  - { apiGroups: [""], resources: [events], verbs: [list] }
  - { apiGroups: [""], resources: [namespaces], verbs: [patch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: berth-deployer, namespace: hpe-nodesvc }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: berth-deployer }
subjects: [{ kind: ServiceAccount, name: berth-deployer, namespace: berth-ci }]
