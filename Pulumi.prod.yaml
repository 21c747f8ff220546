# An example. Set the context and the selectors to your own, then: pulumi stack init prod
config:
  kubernetes:context: prod-east
  berth:nodeservice:
    minDisks: 3
  berth:odf:
    timeout: 30m # Rook restarts OSDs one after another
  berth:pools:
    storage:
      selector: cluster.ocs.openshift.io/openshift-storage
      compute: false
      exclusivecluster: lake
      rackFromLabel: topology.kubernetes.io/zone
      taints: [xyz=true:NoSchedule]
      odf: host
    infra:
      selector: node-role.kubernetes.io/infra
      dataplatform: false
      labels: { tier: infra }
      taints: [node-role.kubernetes.io/infra:NoSchedule]
      eviction: { memoryAvailable: 750Mi } # on OpenShift this reboots the nodes: BERTH_ALLOW=reboots
    gpu: # autoscaled: its MachineSet sets the taint
      selector: nvidia.com/gpu.present=true
      mayBeEmpty: true
      dataplatform: false
      tolerate: [nvidia.com/gpu:NoSchedule]
