# For pools with keep or runs. It needs reader.yaml and deployer.yaml too. Leave out the add-ons that you do not have,
# and add the kind of each entry in berth:addons to both roles.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: berth-addons-reader }
rules:
  - {
      apiGroups: [ceph.rook.io],
      resources: [cephclusters, cephfilesystems, cephobjectstores, cephnfses, cephrbdmirrors],
      verbs: [get, list],
    }
  - { apiGroups: [longhorn.io], resources: [settings, volumes], verbs: [get, list] }
  - { apiGroups: [""], resources: [configmaps], resourceNames: [longhorn-default-setting], verbs: [get, list] }
  - { apiGroups: [trident.netapp.io], resources: [tridentorchestrators], verbs: [get, list] }
  - { apiGroups: [storage.hpe.com], resources: [hpecsidrivers], verbs: [get, list] }
  - { apiGroups: [lvm.topolvm.io], resources: [lvmclusters], verbs: [get, list] }
  - {
      apiGroups: [local.storage.openshift.io],
      resources: [localvolumes, localvolumesets, localvolumediscoveries],
      verbs: [get, list],
    }
  - { apiGroups: [operator.openshift.io], resources: [dnses], verbs: [get, list] }
  - { apiGroups: [observability.openshift.io], resources: [clusterlogforwarders], verbs: [get, list] }
  - { apiGroups: [logging.openshift.io], resources: [logfilemetricexporters], verbs: [get, list] }
  - { apiGroups: [hco.kubevirt.io], resources: [hyperconvergeds], verbs: [get, list] }
  - { apiGroups: [kubevirt.io], resources: [kubevirts], verbs: [get, list] }
  - { apiGroups: [nvidia.com], resources: [clusterpolicies, nvidiadrivers], verbs: [get, list] }
  - { apiGroups: [nfd.openshift.io], resources: [nodefeaturediscoveries], verbs: [get, list] }
  - { apiGroups: [metallb.io], resources: [metallbs], verbs: [get, list] }
  # Services.
  - { apiGroups: [operator.openshift.io], resources: [ingresscontrollers], verbs: [get, list] }
  - { apiGroups: [config.openshift.io], resources: [ingresses], verbs: [get, list] }
  - { apiGroups: [imageregistry.operator.openshift.io], resources: [configs], verbs: [get, list] }
  - { apiGroups: [pipelines.openshift.io], resources: [gitopsservices], verbs: [get, list] }
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [cluster-monitoring-config, user-workload-monitoring-config]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: berth-addons-reader }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: berth-addons-reader }
subjects:
  - { kind: ServiceAccount, name: berth-reader, namespace: berth-ci }
  - { kind: ServiceAccount, name: berth-deployer, namespace: berth-ci }
---
# Whoever can patch a workload, or the resource that one is made from, can run any image with its privileges.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: berth-addons-deployer }
rules:
  - { apiGroups: [apps], resources: [daemonsets], verbs: [patch] }
  - { apiGroups: [apps], resources: [deployments], resourceNames: [rook-ceph-operator], verbs: [patch] }
  - {
      apiGroups: [ceph.rook.io],
      resources: [cephclusters, cephfilesystems, cephobjectstores, cephnfses, cephrbdmirrors],
      verbs: [patch],
    }
  - { apiGroups: [longhorn.io], resources: [settings], resourceNames: [taint-toleration], verbs: [patch] }
  - { apiGroups: [""], resources: [configmaps], resourceNames: [longhorn-default-setting], verbs: [patch] }
  - { apiGroups: [trident.netapp.io], resources: [tridentorchestrators], verbs: [patch] }
  - { apiGroups: [storage.hpe.com], resources: [hpecsidrivers], verbs: [patch] }
  - { apiGroups: [lvm.topolvm.io], resources: [lvmclusters], verbs: [patch] }
  - {
      apiGroups: [local.storage.openshift.io],
      resources: [localvolumes, localvolumesets, localvolumediscoveries],
      verbs: [patch],
    }
  - { apiGroups: [operator.openshift.io], resources: [dnses], verbs: [patch] }
  - { apiGroups: [observability.openshift.io], resources: [clusterlogforwarders], verbs: [patch] }
  - { apiGroups: [logging.openshift.io], resources: [logfilemetricexporters], verbs: [patch] }
  - { apiGroups: [hco.kubevirt.io], resources: [hyperconvergeds], verbs: [patch] }
  - { apiGroups: [kubevirt.io], resources: [kubevirts], verbs: [patch] }
  - { apiGroups: [nvidia.com], resources: [clusterpolicies, nvidiadrivers], verbs: [patch] }
  - { apiGroups: [nfd.openshift.io], resources: [nodefeaturediscoveries], verbs: [patch] }
  - { apiGroups: [metallb.io], resources: [metallbs], verbs: [patch] }
  # Services. The first rule is for those listed in runs as namespace/name: narrow it with resourceNames, or leave it out.
  - { apiGroups: [apps], resources: [deployments, statefulsets], verbs: [patch] }
  - { apiGroups: [operator.openshift.io], resources: [ingresscontrollers], verbs: [patch] }
  - { apiGroups: [imageregistry.operator.openshift.io], resources: [configs], verbs: [patch] }
  - { apiGroups: [pipelines.openshift.io], resources: [gitopsservices], verbs: [patch] }
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [cluster-monitoring-config, user-workload-monitoring-config]
    verbs: [patch, delete]
  # Only for a cluster that lacks monitoring's ConfigMap. Kubernetes cannot narrow this verb to a name.
  - { apiGroups: [""], resources: [configmaps], verbs: [create] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: berth-addons-deployer }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: berth-addons-deployer }
subjects: [{ kind: ServiceAccount, name: berth-deployer, namespace: berth-ci }]
