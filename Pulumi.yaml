name: berth
description: Node pools, ODF tolerations, the nodeservice and eviction thresholds for one cluster per stack
runtime:
  name: nodejs
  options:
    typescript: false # Node runs the TypeScript itself
main: index.ts # or Pulumi would run what package.json exports
plugins:
  providers:
    - name: berth
      path: dist/provider
