/** A Deployment, StatefulSet, ReplicaSet or DaemonSet in `default`, whose pods have the label `app`. */
export function workload(name, { replicas, requests, ...spec } = {}) {
  const labels = { app: name };
  const containers = [{ name: "main", image: "stand-in.invalid/app", resources: { requests } }];
  return {
    metadata: { name, namespace: "default", uid: name },
    spec: {
      replicas,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers, ...spec } },
    },
  };
}

/** The DaemonSet of a CSI driver's node plugin. */
export function nodePlugin(name, driver, spec = {}) {
  const args = [`--kubelet-registration-path=/var/lib/kubelet/plugins/${driver}/csi.sock`];
  return workload(name, { containers: [{ name: "registrar", image: "stand-in.invalid/csi", args }], ...spec });
}

/** A Ready pod for unit tests. Its controller has the pod's name without the last part; `kind: null` leaves it out. */
export function runningPod(name, nodeName, { kind = "StatefulSet", requests, ...spec } = {}) {
  const app = name.replace(/-\w+$/, "");
  const ownerReferences = kind ? [{ kind, name: app, controller: true }] : [];
  return {
    metadata: { name, namespace: "default", uid: name, labels: { app }, ownerReferences },
    spec: { nodeName, containers: [{ resources: { requests } }], ...spec },
    status: { conditions: nodeName ? [{ type: "Ready", status: "True" }] : [] },
  };
}

/** The pod of a CSI node plugin that is no DaemonSet's, and the CSINode on which it has registered. */
export function pluginPod(nodeName, driver, spec = {}) {
  const volumes = ["plugins_registry", `plugins/${driver}`].map((path) => ({ hostPath: { path: `/kubelet/${path}` } }));
  const csiNode = { metadata: { name: nodeName }, spec: { drivers: [{ name: driver }] } };
  return { pod: runningPod("csi-0", nodeName, { volumes, ...spec }), csiNodes: new Map([[nodeName, csiNode]]) };
}

export function stateOf(pods, more = {}) {
  return { pods, claims: new Map(), csiNodes: new Map(), namespaces: new Map(), ...more };
}
