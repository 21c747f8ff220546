import assert from "node:assert/strict";
import { Publisher } from "../../../components/nodeservice/agent/publisher.ts";
import { nodeserviceSchema } from "../../../components/nodeservice/schema.ts";

describe("an agent whose pool table somebody has damaged", () => {
  it("still corrects the disk lists, and says what is wrong", async () => {
    const node = { metadata: { name: "n1", annotations: { "hpe.com/hddlist": "/dev/sdb" } } };
    const sent = [];
    const api = { send: async (_method, _path, body) => (sent.push(body), node) };
    const settings = nodeserviceSchema.parse(true);
    const publisher = new Publisher({ api, machine: { bootId: "b" }, version: "1", settings, log: () => undefined });
    publisher.node = node;
    await publisher.publish({ owner: "berth/test" }, { disks: [] });
    const { annotations } = sent[0].metadata;
    assert.equal(annotations["hpe.com/hddlist"], "");
    assert.match(annotations["berth/validation"], /ConfigMap nodeservice-pools is damaged/);
  });
});
