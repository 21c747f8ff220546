import assert from "node:assert/strict";
import { useCluster } from "./cluster.js";
import { isPlugin, isReady, pluginSpecs, watchForGaps } from "./gaps.js";
import { snapshot } from "./snapshot.js";
import { createVolume, mountVolume, RBD } from "./volumes.js";

// No pool has the node `home`, so ODF's own pods always have somewhere to start.
const NODES = [
  { name: "a", labels: { side: "left", one: "0" }, taints: [{ key: "one", value: "1", effect: "NoSchedule" }] },
  { name: "b", labels: { side: "left", two: "1" } },
  { name: "c", labels: { side: "right" } },
  { name: "home" },
];
const ODF = { release: "4.19", mode: "external" };
const DRIVER = `/apis/csi.ceph.io/v1alpha1/namespaces/openshift-storage/drivers/${RBD}`;
const [FOREIGN, EXTRA] = ["foreign", "extra"].map((key) => ({ key, operator: "Exists" }));

export const POD_NODE = "b";

/** The model's view of the nodes: by `node kind key`, the value. */
async function stateOf(cluster) {
  const entries = (await cluster.list("/api/v1/nodes")).flatMap(
    ({ metadata: { name, labels }, spec: { taints = [] } }) => [
      ...Object.entries(labels).map(([key, value]) => [`${name} label ${key}`, value]),
      ...taints.map(({ key, value }) => [`${name} taint ${key}`, value]),
    ],
  );
  return Object.fromEntries(entries);
}

/** For each CSI plugin, its tolerations as `key=value` or `key`. */
async function tolerationsOf(cluster) {
  const text = ({ key, value }) => (value ? `${key}=${value}` : key);
  return (await pluginSpecs(cluster)).map(({ tolerations }) => tolerations.map(text));
}

async function editNode(cluster, place, value) {
  const [node, kind, key] = place.split(" ");
  if (kind === "label") return cluster.patch(`/api/v1/nodes/${node}`, { metadata: { labels: { [key]: value } } });
  const others = ((await cluster.node(node)).spec.taints ?? []).filter((taint) => taint.key !== key);
  await cluster.patch(`/api/v1/nodes/${node}`, {
    spec: { taints: value ? [...others, { key, value, effect: "NoSchedule" }] : others },
  });
}

const setTolerations = (cluster, tolerations) => cluster.patch(DRIVER, { spec: { nodePlugin: { tolerations } } });

/** A small cluster with ODF and a pod with a volume, as the model sees and edits it. It serves many histories. */
export async function useModelCluster() {
  const cluster = await useCluster({ nodes: NODES, odf: ODF });
  // One Driver has a list of somebody's own, and the other goes by the defaults.
  await setTolerations(cluster, [FOREIGN]);
  await createVolume(cluster, "db");
  let unmount = await mountVolume(cluster, "db", POD_NODE);
  let hasExtra = false;
  await cluster.settled();
  const [base, tolerations] = [await stateOf(cluster), await tolerationsOf(cluster)];
  const original = await snapshot(cluster, { odf: true });

  const world = {
    cluster,
    base,
    replay: await watchForGaps(cluster),
    state: () => stateOf(cluster),
    editNode: (place, value) => editNode(cluster, place, value),

    async setExtraToleration(isThere) {
      const others = (await cluster.get(DRIVER)).spec.nodePlugin.tolerations.filter(({ key }) => key !== EXTRA.key);
      hasExtra = isThere;
      await setTolerations(cluster, isThere ? [...others, EXTRA] : others);
    },

    /** With no node, the pod is deleted. */
    async movePod(node) {
      await unmount?.();
      unmount = node && (await mountVolume(cluster, "db", node));
    },

    /** Each plugin must have the tolerations that it started with, the other writer's, and just these more. */
    async assertTolerations(berths) {
      const extra = (own) => (hasExtra && own.includes(FOREIGN.key) ? [EXTRA.key] : []);
      assert.deepEqual(
        (await tolerationsOf(cluster)).map((own) => own.sort()),
        tolerations.map((own) => [...own, ...extra(own), ...berths].sort()),
      );
    },

    async assertPluginsReady(node) {
      const pods = await cluster.list(`/api/v1/pods?fieldSelector=spec.nodeName=${node}`);
      assert.equal(pods.filter(isPlugin).filter(isReady).length, tolerations.length, `Ready CSI plugins on ${node}`);
    },

    /** Takes back the other writer's edits. Every object must then be as it was before berth. */
    async assertRestored() {
      const state = await stateOf(cluster);
      for (const place of Object.keys({ ...base, ...state }))
        if (state[place] !== base[place]) await editNode(cluster, place, base[place] ?? null);
      await world.setExtraToleration(false);
      await world.movePod(POD_NODE);
      assert.deepEqual(await snapshot(cluster, { odf: true }), original);
    },
  };
  return world;
}
