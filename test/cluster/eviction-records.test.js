import assert from "node:assert/strict";
import { KUBELET_CONFIGS, POOLS } from "../../sandbox/stand-ins/machine-config-crds.ts";
import { DEFAULT_SIGNALS, evictionStack } from "../support/eviction.js";
import { infra, useOpenShift, WITH_MEMORY } from "../support/openshift.js";
import { NO_PREVIEW, succeeds } from "../support/snapshot.js";
import { newStack } from "../support/stack.js";

describe("eviction thresholds on OpenShift, with records that somebody has changed (a stand-in operator) [long]", () => {
  let cluster;
  const { kubelet, configNames, snapshot, theirs } = useOpenShift((started) => ({ cluster } = started));

  const FORGED = { "memory.available": "30Gi", "nodefs.available": "45%" };
  const OWN = { "memory.available": "200Mi", "nodefs.available": "12%" };
  const annotate = (path, annotations) => cluster.patch(path, { metadata: { annotations } });
  const amendment = (name, record) =>
    annotate(`${KUBELET_CONFIGS}/${name}`, {
      "berth/amendment": record && JSON.stringify({ pool: "infra", isNew: false, ...record }),
    });

  async function forgeClaim(signal, value, claimant) {
    const key = `berth/eviction.${signal}`;
    const ledger = JSON.parse((await cluster.get(`${POOLS}/infra`)).metadata.annotations["berth/ledger"]);
    ledger.entries[`metadata.annotations[${key}]`] = { wrote: value, by: [claimant] };
    await annotate(`${POOLS}/infra`, { [key]: value, "berth/ledger": JSON.stringify(ledger) });
  }

  it("restores what state knows on destroy, whatever the pool's annotations and the amendment say", async () => {
    await theirs("theirs", ["infra"], { evictionHard: OWN });
    const stack = await newStack(cluster, { pools: infra(), allow: "reboots" });
    await succeeds(stack.up(NO_PREVIEW));
    await annotate(`${POOLS}/infra`, { "berth/eviction.memory.available": "60Gi" });
    await amendment("theirs", { wanted: { ...OWN, "memory.available": "750Mi" }, before: FORGED });
    await succeeds(stack.destroy(NO_PREVIEW));
    assert.deepEqual((await kubelet()).evictionHard, OWN);
  });

  it("is undone by an up without the line though the amendment is gone, and then has no changes", async () => {
    await theirs("max-pods", ["infra"], { maxPods: 500 });
    const before = await snapshot();
    const stack = await newStack(cluster, { pools: infra(), allow: "reboots" });
    await succeeds(stack.up(NO_PREVIEW));
    await amendment("max-pods", null);
    await stack.configure({ allow: "reboots" });
    await succeeds(stack.up(NO_PREVIEW));
    assert.deepEqual(await snapshot(), before);
    await succeeds(stack.preview({ args: ["--expect-no-changes"] }));
  });

  it("sets no value that only the pool's records name, and deletes no KubeletConfig for its label", async () => {
    await theirs("labelled", ["worker"], { maxPods: 500 }, { labels: { "berth/machine-config-pool": "infra" } });
    const stack = evictionStack(cluster);
    await stack.up(infra());
    await annotate(`${POOLS}/infra`, { "berth/eviction.memory.available": "60Gi" });
    await forgeClaim("nodefs.available", "45%", "berth/nobody#berth/eviction");
    assert.doesNotMatch((await stack.plan(infra())).text, /45%|reboots/);
    await stack.destroy();
    assert.deepEqual([(await kubelet()).evictionHard, await configNames()], [DEFAULT_SIGNALS, ["labelled"]]);
  });

  it("keeps its own copy of the amendment when the pool's ledger is gone, and an up claims the threshold anew", async () => {
    await theirs("theirs", ["infra"], { evictionHard: OWN });
    const stack = evictionStack(cluster);
    await stack.up(infra());
    await annotate(`${POOLS}/infra`, { "berth/ledger": null });
    await amendment("theirs", { wanted: { "memory.available": "750Mi" }, before: FORGED });
    await stack.up(infra());
    await stack.destroy();
    assert.deepEqual((await kubelet()).evictionHard, OWN);
  });

  it("needs consent to leftovers to undo an amendment that state does not know", async () => {
    await theirs("outranked", ["infra"], { evictionHard: OWN });
    await theirs("max-pods", ["infra"], { maxPods: 500 });
    const stack = evictionStack(cluster);
    await stack.up(infra());
    await amendment("outranked", { wanted: OWN, before: FORGED });
    await assert.rejects(
      stack.destroy(),
      /KubeletConfig outranked says that berth wrote memory\.available<200Mi there.*\n.*add leftovers/,
    );
  });

  describe("and the state of berth 0.1.0, which has no copy of the amendment", () => {
    const STAYS = /berth wrote memory\.available<750Mi into KubeletConfig max-pods, .* these values stay/;
    let stack;
    beforeEach(async () => {
      await theirs("max-pods", ["infra"], { maxPods: 500 });
      stack = evictionStack(cluster);
      await stack.up(infra());
      stack.forgetFormer();
    });

    it("takes its copy in the first up, with no write, and goes by that from then on", async () => {
      assert.deepEqual(await cluster.writesDuring(() => stack.up(infra())), []);
      await amendment("max-pods", { wanted: { "memory.available": "750Mi" }, before: FORGED });
      await stack.destroy();
      assert.deepEqual((await cluster.get(`${KUBELET_CONFIGS}/max-pods`)).spec.kubeletConfig, { maxPods: 500 });
    });

    it("refuses a destroy that the amendment would have take all of a node's memory", async () => {
      await amendment("max-pods", {
        wanted: { "memory.available": "750Mi" },
        before: { "memory.available": "64Gi" },
      });
      await assert.rejects(stack.destroy(), /would restore memory\.available<64Gi, .* nothing allocatable on: infra-1/);
    });

    it("names the values that stay where the amendment is gone, also after an up has written it anew", async () => {
      await amendment("max-pods", null);
      assert.match((await stack.plan({})).text, STAYS);
      assert.match((await stack.planDestroy()).text, STAYS);
      assert.match((await stack.up(infra())).text, STAYS);
      assert.equal((await stack.plan(infra())).text, "");
      assert.match((await stack.destroy()).text, STAYS);
      assert.deepEqual(await kubelet(), { evictionHard: WITH_MEMORY, maxPods: 500 });
    });
  });
});
