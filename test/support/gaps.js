export const isPlugin = ({ metadata }) => /(nodeplugin|^csi-\w+plugin)$/.test(metadata.labels?.app ?? metadata.name);

export const isReady = ({ status }) =>
  status.conditions?.some(({ type, status: value }) => type === "Ready" && value === "True");

export const hasToleration = ({ tolerations = [] }, taint) =>
  tolerations.some(
    ({ key, operator, value, effect = taint.effect }) =>
      key === taint.key && effect === taint.effect && (operator === "Exists" || value === taint.value),
  );

const PATHS = {
  node: "/api/v1/nodes",
  plugin: "/apis/apps/v1/namespaces/openshift-storage/daemonsets",
  pod: "/api/v1/namespaces/openshift-storage/pods",
};

const isSameTaint = (a, b) => a.key === b.key && a.value === b.value && a.effect === b.effect;
const byVersion = (a, b) => a.object.metadata.resourceVersion - b.object.metadata.resourceVersion;

/** The pod specs of ODF's CSI node plugins, as their DaemonSets have them now. */
export async function pluginSpecs(cluster) {
  return (await cluster.list(PATHS.plugin)).filter(isPlugin).map(({ spec }) => spec.template.spec);
}

/** What is wrong with a taint at one moment. `former` are the node's taints just before. */
function faultsOf(taint, node, former, now) {
  const plugins = [...now.plugin.values()].filter(isPlugin).map(({ spec }) => spec.template.spec);
  const isTolerated = (any) => plugins.every((spec) => hasToleration(spec, any));
  const pods = [...now.pod.values()].filter(
    ({ metadata, spec }) => spec.nodeName === node.metadata.name && !metadata.deletionTimestamp,
  );
  const serving = pods.filter((pod) => isPlugin(pod) && isReady(pod) && hasToleration(pod.spec, taint));
  const lands = !former.some((other) => isSameTaint(other, taint));
  // Another taint may keep the plugins off the node, and then there is nothing to wait for.
  const canServe = [...former, ...node.spec.taints].every((other) => other === taint || isTolerated(other));
  return [
    !isTolerated(taint) && "not tolerated",
    lands && canServe && serving.length < plugins.length && "landed before the plugins were Ready",
    taint.effect === "NoExecute" && pods.some((pod) => !hasToleration(pod.spec, taint)) && "evicts",
  ].filter(Boolean);
}

/**
 * Records nodes and ODF's DaemonSets and pods. Gives a function that replays, in etcd's order, what has happened since
 * its last call, and tells each taint that stood on a node whose plugins or Ceph pods were not ready for it.
 * That function takes `isGuarded(taint, nodeName)`; by default every taint counts but that of the sandbox's GPU node.
 */
export async function watchForGaps(cluster) {
  const events = [];
  const now = { node: new Map(), plugin: new Map(), pod: new Map() };
  function take({ type, object, deleted }) {
    if (deleted) now[type].delete(object.metadata.name);
    else now[type].set(object.metadata.name, object);
  }
  for (const [type, path] of Object.entries(PATHS))
    await cluster.watch(path, (object, deleted) => events.push({ type, object, deleted }));
  events.splice(0).forEach(take);

  return (isGuarded = ({ key }) => key !== "nvidia.com/gpu") => {
    const [gaps, landed] = [new Set(), new Set()];
    for (const event of events.splice(0).sort(byVersion)) {
      const before = new Map(now.node);
      take(event);
      for (const [name, node] of now.node) {
        const former = before.get(name)?.spec.taints ?? [];
        for (const taint of (node.spec.taints ?? []).filter((one) => isGuarded(one, name))) {
          const id = `${taint.key} on ${name}`;
          for (const fault of faultsOf(taint, node, former, now)) gaps.add(`${id}: ${fault}`);
          if (!former.some((other) => isSameTaint(other, taint))) landed.add(id);
        }
      }
    }
    return { gaps: [...gaps], landed: landed.size };
  };
}
