import assert from "node:assert/strict";
import { guardedPatch, unkeptFields } from "../../../kube/patch.ts";

const [OLD, NEW] = ["old", "new"].map((key) => ({ key, effect: "NoSchedule" }));
const node = (labels, ...taints) => ({ metadata: { name: "n", resourceVersion: "7", labels }, spec: { taints } });
const unkept = (...objects) => unkeptFields(...objects).map((path) => path.join("."));

describe("a write", () => {
  const [before, after] = [node({ gone: "1", same: "1" }, OLD), node({ added: "", same: "1" }, NEW)];

  it("sends only what changes, with the version that it is based on", () => {
    assert.deepEqual(guardedPatch(before, after), {
      metadata: { resourceVersion: "7", labels: { gone: null, added: "" } },
      spec: { taints: [NEW] },
    });
  });

  it("is kept if the server only adds to it", () => {
    const stored = node({ added: "", same: "1", theirs: "1" }, { key: "theirs" }, { ...NEW, timeAdded: "now" });
    assert.deepEqual(unkept(before, after, stored), []);
  });

  it("is not kept if the server drops what it adds, or puts back what it removes", () => {
    assert.deepEqual(unkept(before, after, node({ same: "1" })), ["metadata.labels.added", "spec.taints"]);
    assert.deepEqual(unkept(before, after, node({ ...after.metadata.labels, gone: "1" }, OLD, NEW)), [
      "metadata.labels.gone",
      "spec.taints",
    ]);
  });

  it("is not kept if the server changes the value of a taint", () => {
    assert.deepEqual(unkept(node({}), node({}, { ...NEW, value: "a" }), node({}, { ...NEW, value: "b" })), [
      "spec.taints",
    ]);
    assert.deepEqual(unkept(node({}), node({}, NEW), node({}, { ...NEW, value: "b" })), ["spec.taints"]);
  });

  it("is kept if a field of the spec that it removes gets its default", () => {
    assert.deepEqual(unkept({ spec: { a: { b: true } } }, { spec: {} }, { spec: { a: { b: true } } }), []);
  });
});
