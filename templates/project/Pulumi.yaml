name: berth
description: Node pools, ODF tolerations, the nodeservice and eviction thresholds for one cluster per stack
runtime:
  name: nodejs
  options:
    typescript: false
main: index.js
options:
  refresh: always # so that a plain preview notices a changed DaemonSet or Role
plugins:
  providers:
    - name: berth
      path: node_modules/pulumi-berth/dist/provider
