import assert from "node:assert/strict";
import { berthJson } from "../support/berth.js";
import { useCluster } from "../support/cluster.js";
import { hasToleration, isPlugin, pluginSpecs } from "../support/gaps.js";
import { fails, NO_PREVIEW, succeeds, taintsOf, writesNothing } from "../support/snapshot.js";
import { newStack } from "../support/stack.js";
import { createVolume, mountVolume } from "../support/volumes.js";
import { startWebhook } from "../support/webhook.js";

const taint = (key) => ({ key, effect: "NoSchedule" });
const withOdf = (...nodes) => useCluster({ nodes: [{ name: "worker" }, ...nodes], odf: { mode: "external" } });

/** Each warning in Pulumi's output, with the indented lines that go on from it. */
const warningsIn = (output) => output.match(/^ {4}warning: .*(\n {5,}.*)*/gm) ?? [];

async function assertTolerated(cluster, key) {
  await cluster.settled();
  const tolerating = (await pluginSpecs(cluster)).map((spec) => hasToleration(spec, taint(key)));
  assert.deepEqual(tolerating, [true, true], `both CSI plugins tolerate ${key}`);
}

/** Runs `up`, and does the action while it waits for the new CSI plugins on the node. */
async function upWhile(cluster, stack, node, action) {
  await cluster.settled();
  const held = Promise.withResolvers();
  const letGo = cluster.holdPods((pod) => {
    const isHeld = pod.spec.nodeName === node && isPlugin(pod);
    if (isHeld) held.resolve();
    return isHeld;
  });
  const command = stack.up(NO_PREVIEW);
  try {
    const early = await Promise.race([held.promise, command]);
    assert.equal(early?.output, undefined, "the up did not wait");
    await action();
  } finally {
    letGo();
  }
  return command;
}

describe("checks of the live cluster", () => {
  describe("where a toleration keeps the CSI plugins on a node that somebody else tainted", () => {
    const gpu = { nodes: "gpu", tolerate: "gpu:NoSchedule" };
    let cluster, stack;

    before(async () => {
      cluster = await withOdf({ name: "gpu", taints: [taint("gpu")] }, { name: "infra" });
      await createVolume(cluster, "db");
      stack = await newStack(cluster, { pools: { gpu } });
      await succeeds(stack.up(NO_PREVIEW));
    });

    it("do not lift it from under a pod that came during the wait", async () => {
      await stack.configure({ pools: { infra: { nodes: "infra", taints: "infra:NoSchedule" } } });
      let unmount;
      const command = upWhile(cluster, stack, "infra", async () => (unmount = await mountVolume(cluster, "db", "gpu")));
      await fails(command, /default\/db/, /stranding/).finally(() => unmount?.());
      await assertTolerated(cluster, "gpu");
    });

    describe("and a volume is in use there", () => {
      const ODF = "namespaces/openshift-storage";
      const isRefused = () =>
        writesNothing(cluster, () => fails(stack.destroy(NO_PREVIEW), /default\/db/, /stranding/));

      before(async () => {
        await mountVolume(cluster, "db", "gpu");
        await cluster.settled();
        await cluster.delete(`/apis/operators.coreos.com/v1alpha1/${ODF}/subscriptions/odf-operator`);
      });

      it("refuse a destroy although ODF's Subscription is gone", isRefused);

      it("refuse it when the StorageCluster is gone too", async () => {
        await cluster.delete(`/apis/ocs.openshift.io/v1/${ODF}/storageclusters/ocs-external-storagecluster`);
        await isRefused();
      });
    });
  });

  describe("where each stack has nodes of its own", () => {
    let cluster;

    /** A stack whose one pool is the nodes `<name>-…`, with a taint of that name. */
    const configOf = (name) => ({ pools: { [name]: { selector: `pool=${name}`, taints: `${name}:NoSchedule` } } });
    const stackFor = (name) => newStack(cluster, configOf(name), { name });
    const nodeOf = (pool, number = 1) => ({ name: `${pool}-${number}`, labels: { pool } });

    before(async () => {
      const legacy = { ...nodeOf("legacy"), taints: [taint("legacy")] };
      const others = ["moving", "mutated", "imported", "pruned"].map((pool) => nodeOf(pool));
      cluster = await withOdf(...others, nodeOf("moving", 2), legacy);
    });

    it("do not taint a node that left its pool during the wait, and warn of it", async () => {
      const leave = () => cluster.patch("/api/v1/nodes/moving-2", { metadata: { labels: { pool: null } } });
      const output = await succeeds(upWhile(cluster, await stackFor("moving"), "moving-1", leave));
      assert.deepEqual(await taintsOf(cluster, "moving-1"), ["moving:NoSchedule"]);
      assert.deepEqual(await taintsOf(cluster, "moving-2"), []);
      assert.match(warningsIn(output).join("\n"), /moving-2/, output);
    });

    it("fail an up whose taint a webhook dropped, and quote the server's warning", async () => {
      const dropTaints = { patch: [{ op: "remove", path: "/spec/taints" }], warnings: ["taints need a ticket"] };
      const stop = await startWebhook(cluster, "/api/v1/nodes/mutated-1", ({ spec }) => spec.taints && dropTaints);
      const config = { pools: { p: { ...configOf("mutated").pools.mutated, odf: "none" } } };
      const stack = await newStack(cluster, config, { name: "mutated" });
      const output = await fails(stack.up(NO_PREVIEW), /taints need a ticket/).finally(stop);
      assert.match(output.slice(output.indexOf("error:")), /mutated-1/);
      assert.deepEqual(await taintsOf(cluster, "mutated-1"), []);
    });

    it("refuse a destroy from an older state before its first write", async () => {
      const pools = { p: { nodes: "imported-1", labels: { tier: "imported" } } };
      const stack = await newStack(cluster, { pools }, { name: "imported" });
      await succeeds(stack.up(NO_PREVIEW));
      await succeeds(stack.pulumi(["stack", "export", "--file=older.json"]));
      // The older state knows all that is on the node, and not this toleration.
      await stack.configure({ pools: { p: { ...pools.p, tolerate: "later:NoSchedule" } } });
      await succeeds(stack.up(NO_PREVIEW));
      await succeeds(stack.pulumi(["stack", "import", "--file=older.json"]));
      await writesNothing(cluster, () => fails(stack.destroy(NO_PREVIEW), /leftovers/));
    });

    it("keep the toleration of a taint whose ledger was pruned, and say so", async () => {
      const stack = await stackFor("pruned");
      await succeeds(stack.up(NO_PREVIEW));
      await cluster.patch("/api/v1/nodes/pruned-1", { metadata: { annotations: { "berth/ledger": null } } });
      const { output } = await stack.destroy(NO_PREVIEW);
      assert.deepEqual(await taintsOf(cluster, "pruned-1"), ["pruned:NoSchedule"]);
      await assertTolerated(cluster, "pruned");
      assert.match(output, /pruned-1/);
      assert.match(output, /berth\/ledger/);
    });

    it("warn in preview and review that a dropped pool's taint from before berth stays, and point to remove", async () => {
      const stack = await stackFor("legacy");
      await succeeds(stack.up(NO_PREVIEW));
      await stack.configure({});
      const [preview, review] = await Promise.all([succeeds(stack.preview()), berthJson(stack, ["review"])]);
      const tellsOfIt = (warning) => /legacy:NoSchedule/.test(warning) && /\bremove\b/.test(warning);
      assert.ok(warningsIn(preview).some(tellsOfIt), preview);
      const warnings = review.json.stacks[0].findings.filter(({ level }) => level === "warning");
      assert.ok(review.ok && warnings.map((warning) => JSON.stringify(warning)).some(tellsOfIt), review.output);
    });
  });
});
