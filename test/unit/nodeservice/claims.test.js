import assert from "node:assert/strict";
import { claimsRecorder } from "../../../features/nodeservice/claims.ts";

const isIn = (key, value) => ({ key, operator: "In", values: [value] });
const TERMS = {
  hostname: (name) => ({ matchExpressions: [isIn("zone", "a"), isIn("kubernetes.io/hostname", name)] }),
  "a provisioner's label": (name) => ({ matchExpressions: [isIn("zone", "a"), isIn("openebs.io/nodename", name)] }),
  name: (name) => ({ matchFields: [isIn("metadata.name", name)] }),
};

describe("recording local volumes on their nodes", () => {
  for (const [how, termFor] of Object.entries(TERMS)) {
    it(`finds a volume's node by ${how}, without trying every node`, () => {
      const names = Array.from({ length: 200 }, (_, index) => `n${index}`);
      let looks = 0;
      const nodes = names.map((name) => {
        const own = { "kubernetes.io/hostname": name, "openebs.io/nodename": name };
        const metadata = { name, labels: { "kubernetes.io/os": "linux", zone: "a", ...own } };
        return Object.defineProperty({}, "metadata", { enumerable: true, get: () => (looks++, metadata) });
      });
      const volumes = names.map((name) => ({
        metadata: { name },
        spec: { local: { path: `/dev/${name}` }, nodeAffinity: { required: { nodeSelectorTerms: [termFor(name)] } } },
      }));
      const record = claimsRecorder(volumes, nodes);
      assert.ok(looks < 20 * names.length, `${looks} looks at ${names.length} nodes`);
      assert.equal(record(nodes[7]).metadata.annotations["berth/local-volumes"], '["/dev/n7"]');
    });
  }
});
