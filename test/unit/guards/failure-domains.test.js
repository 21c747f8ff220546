import assert from "node:assert/strict";
import { findings, node, pod, relabelled, same } from "../../support/impact.js";

const ZONE = "topology.kubernetes.io/zone";
const daemon = (type, on) => pod(`odf/rook-ceph-${type}-a`, on);
const objects = { Pod: [daemon("osd", "a"), daemon("mon", "a"), daemon("mgr", "b")] };

describe("a label that Ceph's failure domains come from", () => {
  const WARNED = [
    "warning failureDomainChanges: Deployment odf/rook-ceph-osd-a, 1 pod on a; Deployment odf/rook-ceph-mon-a, 1 pod on a",
  ];
  const CHANGES = [
    [{ [ZONE]: "1" }, { [ZONE]: "default" }],
    [{ "topology.kubernetes.io/region": "1" }, {}],
    [{}, { "topology.rook.io/rack": "rack0" }],
  ];
  for (const [from, to] of CHANGES) {
    it(`gets a warning from ${JSON.stringify(from)} to ${JSON.stringify(to)} under an OSD or a mon, and only there`, async () => {
      assert.deepEqual(await findings([relabelled("a", from, to), same(node("b"))], objects), WARNED);
      assert.deepEqual(await findings([same(node("a")), relabelled("b", from, to)], objects), []);
    });
  }

  it("is no other label", async () => {
    assert.deepEqual(await findings([relabelled("a", { zone: "1" }, { zone: "2" }), same(node("b"))], objects), []);
  });
});
