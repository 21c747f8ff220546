import assert from "node:assert/strict";
import { Publisher } from "../../../programs/agent/publisher.ts";
import { nodeserviceSchema } from "../../../features/nodeservice/schema.ts";

const NODE = { metadata: { name: "n1", resourceVersion: "1", annotations: { "hpe.com/hddlist": "/dev/sdb" } } };

/** `meanwhile` runs while the answer to a write is on its way. */
function rig(meanwhile) {
  const written = [];
  async function send(method, _path, { metadata }) {
    if (method !== "PATCH") return undefined;
    written.push(metadata.annotations);
    meanwhile?.(publisher);
    const annotations = { ...NODE.metadata.annotations, ...metadata.annotations };
    return { metadata: { name: "n1", resourceVersion: "2", annotations } };
  }
  const settings = nodeserviceSchema.parse(true);
  const publisher = new Publisher({ api: { send }, machine: { bootId: "b" }, version: "1", settings, log() {} });
  publisher.observe(NODE);
  return { publisher, written };
}

describe("writing the Node", () => {
  it("corrects the disk lists although somebody has damaged the pool table, and says so", async () => {
    const { publisher, written } = rig();
    await publisher.publish({ owner: "berth/test" }, { disks: [] });
    assert.equal(written[0]["hpe.com/hddlist"], "");
    assert.match(written[0]["berth/validation"], /ConfigMap nodeservice-pools is damaged/);
  });

  for (const when of ["during", "after"]) {
    it(`writes once, though the watch brings the old version ${when} the write`, async () => {
      const lag = (publisher) => publisher.observe(structuredClone(NODE));
      const { publisher, written } = rig(when === "during" ? lag : undefined);
      await publisher.publish(undefined, { disks: [] });
      if (when === "after") lag(publisher);
      await publisher.publish(undefined, { disks: [] });
      assert.equal(written.length, 1);
    });
  }
});
