import assert from "node:assert/strict";
import { addOnWorld } from "../../support/addon-world.js";
import { stackOn } from "../../support/in-process.js";
import { keeping } from "../../support/kept-add-ons.js";

describe("the lists that keep and the guards both need", () => {
  it("are read once for each plan, and again for the next", async () => {
    const [{ api }, kinds] = [addOnWorld([{ name: "hpe-csi" }]), []];
    function list(source, options) {
      if (!source.namespace && /^(DaemonSet|CSI)/.test(source.kind)) kinds.push(source.kind);
      return api.list(source, options);
    }
    const stack = stackOn({ ...api, list });
    for (let plan = 0; plan < 2; plan++) {
      await stack.preview(keeping("storage"));
      assert.deepEqual(kinds.splice(0).sort(), ["CSIDriver", "CSINode", "DaemonSet"]);
    }
  });
});
