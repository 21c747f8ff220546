import assert from "node:assert/strict";
import pMap from "p-map";
import { AddOnOperators } from "../sandbox/stand-ins/addons/loop.ts";
import { STORAGE_LABEL } from "../sandbox/stand-ins/odf/objects.ts";
import { OdfOperators } from "../sandbox/stand-ins/odf/operators.ts";
import { toleratesAll } from "../sandbox/stand-ins/addons/matching.ts";
import { manyNodes } from "../test/support/cluster.js";
import { BERTH_JOB, JOB } from "./fleet.js";
import { againstFloor, reportAgainstFloor } from "./floor.js";
import { addDaemonPods, narrowApi, rollOutAtOnce } from "./instant-rollouts.js";
import { amount, scaled } from "./measure.js";

const KEPT = ["dns", { name: "logging", exporter: false }, "metallb"];
const CONFIG = {
  keeper: true,
  pools: { all: { ...BERTH_JOB.pools.all, odf: "host", keep: KEPT.map((addOn) => addOn.name ?? addOn) } },
};
const DRIVERS = ["rbd", "cephfs"].map((type) => `openshift-storage.${type}.csi.ceph.com`);

function registerDrivers(api, nodes) {
  const csiNode = ({ name }) => ({
    metadata: { name },
    spec: { drivers: DRIVERS.map((driver) => ({ name: driver, nodeID: name })) },
  });
  return pMap(nodes, (node) => api.create("/apis/storage.k8s.io/v1/csinodes", csiNode(node)), { concurrency: 16 });
}

async function assertKeptAndGuarded(api) {
  for (const { metadata, spec } of await api.list("/apis/apps/v1/daemonsets"))
    assert.ok(toleratesAll(spec.template.spec.tolerations ?? [], [JOB.taint]), `${metadata.name} lacks the toleration`);
  const [keeper] = await api.list("/apis/apps/v1/namespaces/berth-system/deployments");
  assert.ok(keeper.status.readyReplicas > 0);
}

/** The job on a cluster where ODF's plugins and three add-ons run on every node. The floor only writes the nodes. */
export async function addOns(fleet) {
  const nodes = manyNodes(scaled(5000));
  const storage = nodes.slice(0, 3);
  for (const { labels } of storage) labels[STORAGE_LABEL] = "";

  const api = narrowApi(fleet.plane, STORAGE_LABEL);
  await fleet.reset(nodes);
  const stopRollouts = await rollOutAtOnce(
    fleet.plane,
    api,
    nodes.length,
    storage.map(({ name }) => name),
  );
  const operators = [new AddOnOperators(api), await OdfOperators.install(api, {})];
  try {
    await operators[0].install(KEPT);
    await operators[1].catchUp();
    await registerDrivers(api, nodes);
    const pods = await addDaemonPods(api, nodes, JOB.taint);
    const times = await againstFloor(fleet, {
      size: nodes.length,
      config: CONFIG,
      afterUp: () => assertKeptAndGuarded(api),
    });
    const what = `pulumi up, ${amount(nodes.length, "nodes")} with ODF, three kept add-ons, their ${amount(pods, "pods")} and the keeper`;
    reportAgainstFloor(what, times, { up: 1.5 });
  } finally {
    await Promise.all([stopRollouts(), ...operators.map((operator) => operator.stop())]);
    await api.close();
  }
}
