# An example. Set the context and the selectors to your own, then: pulumi stack init staging
config:
  kubernetes:context: staging
  berth:nodeservice: true
  berth:pools:
    storage:
      selector: cluster.ocs.openshift.io/openshift-storage
      compute: false
      taints: [xyz=true:NoSchedule]
      odf: host # ODF itself runs here
    infra:
      selector: node-role.kubernetes.io/infra
      labels: { tier: infra }
      taints: [node-role.kubernetes.io/infra:NoSchedule] # pods here can still mount ODF volumes
  berth:smokeTests:
    storage-is-ready: kubectl wait storagecluster --all --namespace openshift-storage --for jsonpath='{.status.phase}'=Ready --timeout 10m
