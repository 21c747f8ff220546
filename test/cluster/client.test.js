import assert from "node:assert/strict";
import { withValueAt } from "../../base/json.ts";
import { KubeApi } from "../../kube/api.ts";
import { CONFIG_MAPS, within } from "../../kube/collections.ts";
import { useCluster } from "../support/cluster.js";

const MAPS = within("default", CONFIG_MAPS);
const map = (name) => ({ metadata: { name, labels: { watched: "yes" } }, data: { key: "first" } });

describe("the client, on the real API server", () => {
  let api;
  before(async () => (api = new KubeApi({ kubeconfig: (await useCluster({ nodes: [] })).kubeconfig })));

  it("watches what it creates, updates and deletes, until it is told to stop", async () => {
    const created = await api.create(MAPS, map("seen"));
    const stop = new AbortController();
    const actions = [
      () => api.update(MAPS, created, withValueAt(created, ["data", "key"], "second")),
      () => api.delete(MAPS, "seen"),
      () => stop.abort(),
    ];
    const events = [];
    for await (const { type, object } of api.watch(MAPS, stop.signal, { labelSelector: "watched" })) {
      events.push(`${type} ${object.data.key}`);
      await actions.shift()();
    }
    assert.deepEqual(events, ["ADDED first", "MODIFIED second", "DELETED second"]);
  });

  it("does not update an object that has changed since it was read", async () => {
    const created = await api.create(MAPS, map("stale"));
    const edit = (value) => api.update(MAPS, created, withValueAt(created, ["data", "key"], value));
    await edit("second");
    await assert.rejects(edit("third"), { status: 409 });
  });

  it("deletes only the object that it was told of, and takes one that is gone for deleted", async () => {
    await api.create(MAPS, map("doomed"));
    await assert.rejects(api.delete(MAPS, "doomed", { preconditions: { uid: "another" } }), { status: 409 });
    await api.delete(MAPS, "doomed");
    await api.delete(MAPS, "doomed");
    assert.equal(await api.get(MAPS, "doomed"), undefined);
  });
});
