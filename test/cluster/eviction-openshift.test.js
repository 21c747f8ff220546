import assert from "node:assert/strict";
import { POOLS } from "../../sandbox/stand-ins/machine-config-crds.ts";
import { berth } from "../support/berth.js";
import { until } from "../support/cluster.js";
import { hasRealCrds } from "../support/cluster-crds.js";
import { addPodUnderBudget, DEFAULT_SIGNALS, evictionStack } from "../support/eviction.js";
import { INFRA, infra, MEMORY, useOpenShift, WITH_MEMORY, WORKERS } from "../support/openshift.js";
import { NO_PREVIEW, succeeds } from "../support/snapshot.js";
import { newStack } from "../support/stack.js";

describe(`eviction thresholds on OpenShift (a stand-in operator, ${hasRealCrds ? "the real CRDs" : "small CRDs: the real ones are not here"})`, () => {
  let cluster, operator;
  const { kubelet, configNames, snapshot, settle, theirs, edit, override } = useOpenShift(
    (started) => ({ cluster, operator } = started),
  );

  it("needs consent to reboot for up, for removal and for destroy, and keeps a foreign maxPods throughout", async () => {
    await theirs("max-pods", ["worker"], { maxPods: 500 });
    const before = await snapshot();
    const role = "node-role.kubernetes.io/infra";
    const pools = {
      infra: { selector: role, labels: { tier: "infra" }, taints: `${role}:NoSchedule`, eviction: MEMORY },
    };
    const stack = await newStack(cluster, { pools });
    const consent = { env: { BERTH_ALLOW: "reboots" }, args: ["--skip-preview"] };
    async function assertRefused(operation) {
      let result;
      assert.deepEqual(await cluster.writesDuring(async () => (result = await operation())), []);
      assert.equal(result.ok, false);
      assert.match(
        result.output,
        /drains and reboots: infra-1, infra-2\.\s+To go ahead anyway, add \{reboots: \[infra-1, infra-2\]\}/,
      );
    }

    await assertRefused(stack.up);
    const removePod = await addPodUnderBudget(cluster, "infra-2");
    const up = await stack.up(consent).finally(removePod);
    assert.ok(up.ok, up.output);
    assert.match(up.output, /PodDisruptionBudget default\/held allows no disruption.*default\/held on infra-2/);
    for (const node of INFRA) assert.deepEqual(await kubelet(node), { evictionHard: WITH_MEMORY, maxPods: 500 });
    assert.deepEqual(operator.reboots, INFRA);
    assert.match(up.output, /max-pods applies to other pools too, so MachineConfigPool infra gets a copy/);

    await edit("max-pods", { maxPods: 600 });
    const drift = await berth(stack, ["drift"]);
    assert.equal(drift.exitCode, 2, drift.output);
    assert.match(drift.stdout, /KubeletConfig berth-infra\s+maxPods: 500 → 600/);
    await edit("max-pods", { maxPods: 500 });

    await stack.configure({ pools: { infra: { ...pools.infra, eviction: undefined } } });
    await assertRefused(stack.preview);
    await assertRefused(() => stack.destroy({ args: consent.args }));
    const destroy = await stack.destroy(consent);
    assert.ok(destroy.ok, destroy.output);
    assert.deepEqual(await kubelet(), { evictionHard: DEFAULT_SIGNALS, maxPods: 500 });
    assert.deepEqual(await snapshot(), before);
  });

  it("is undone by a destroy after a kill -9 in its very first rollout", async () => {
    const before = await snapshot();
    const stack = await newStack(cluster, { pools: infra(), allow: "reboots" });
    // While the kubelets show other values, the step goes on waiting.
    override({ evictionHard: DEFAULT_SIGNALS });
    const up = stack.up(NO_PREVIEW);
    await until("the first reboot", () => operator.reboots.length > 0);
    await up.kill();
    await succeeds(stack.pulumi(["cancel", "--yes"]));

    await succeeds(stack.destroy(NO_PREVIEW));
    assert.deepEqual(await snapshot(), before);
  });

  it("needs consent to evictions where a former threshold comes back that the nodes are past", async () => {
    await theirs("strict", ["infra"], { evictionHard: { "memory.available": "40Gi" } });
    const stack = evictionStack(cluster);
    await stack.up(infra());
    for (const { refusal } of [await stack.plan({}), await stack.planDestroy()]) {
      assert.match(
        refusal,
        /would restore memory\.available<40Gi, which evicts pods at once.*: infra-1, infra-2\.\n.*add \{evictions: \[infra-1, infra-2\]\}/,
      );
    }
  });

  it("copies nothing from worker, and keeps nothing from it, once the operator has given the pool its own defaults", async () => {
    await theirs("max-pods", ["worker"], { maxPods: 500 });
    await operator.restart();
    const stack = evictionStack(cluster);
    assert.equal((await stack.plan({ workers: { nodes: WORKERS, eviction: MEMORY } })).refusal, "");
    await stack.up(infra());
    assert.deepEqual(await kubelet(), { evictionHard: WITH_MEMORY, maxPods: 250 });
  });

  it("needs consent to gain or lose a KubeletConfig, and is done without a reboot if the pool renders the same", async () => {
    await theirs("same", ["worker"], { evictionHard: WITH_MEMORY });
    const [stack, unconsenting] = [evictionStack(cluster), evictionStack(cluster, { allow: [] })];
    assert.match((await unconsenting.plan(infra())).refusal, /drains and reboots: infra-1, infra-2/);
    const narrowed = evictionStack(cluster, { allow: ["reboots:infra-1"] });
    assert.match((await narrowed.plan(infra())).refusal, /drains and reboots: infra-2\./);
    await stack.up(infra());
    assert.deepEqual(await configNames(), ["berth-infra", "same"]);

    // This is the operator's own value, so the edit that carries it over leaves no trace in the pool.
    await edit("same", { maxPods: 250 });
    assert.match((await stack.up(infra(), { work: { renderSeconds: 0 } })).text, /maxPods: \(none\) → 250/);

    assert.match((await unconsenting.planDestroy()).refusal, /drains and reboots: infra-1, infra-2/);
    await stack.destroy();
    assert.deepEqual([await configNames(), operator.reboots], [["same"], []]);
  });

  it("keeps the thresholds of a renamed component with no consent, writing only the pool's ledger", async () => {
    await theirs("max-pods", ["worker"], { maxPods: 500 });
    const before = await snapshot();
    await evictionStack(cluster, { component: "old" }).up(infra());
    await settle();
    const [old, renamed] = ["old", "new"].map((component) =>
      evictionStack(cluster, { component, allow: ["leftovers"] }),
    );

    const writes = await cluster.writesDuring(async () => {
      await renamed.up(infra());
      await old.destroy();
    });
    assert.deepEqual(
      writes.map(({ resource }) => resource),
      ["machineconfigpools", "machineconfigpools"],
    );
    assert.deepEqual([(await kubelet()).evictionHard, operator.reboots], [WITH_MEMORY, []]);
    await evictionStack(cluster, { component: "new", allow: ["reboots", "leftovers"] }).destroy();
    assert.deepEqual(await snapshot(), before);
  });

  it("restates the other four signals, reports progress, and then has nothing to do", async () => {
    const stack = evictionStack(cluster);
    const { text } = await stack.up(infra());
    assert.match(text, /Pool infra has imagefs\.available<15%, .* in effect now, and will get memory\.available<750Mi/);
    assert.deepEqual((await kubelet(INFRA[1])).evictionHard, WITH_MEMORY);
    assert.match(stack.messages.join("\n"), /Waiting for MachineConfigPool infra: infra-/);

    const { changes, findings, isDue } = await stack.plan(infra());
    assert.deepEqual([changes, findings, isDue], [[], [], false]);
  });

  it("amends a KubeletConfig that serves the pool alone, so that later edits to it take effect by themselves", async () => {
    await theirs("outranked", ["infra"], { maxPods: 100 });
    await theirs("max-pods", ["infra"], { maxPods: 500 });
    const stack = evictionStack(cluster);
    await stack.up(infra());
    assert.deepEqual(await configNames(), ["max-pods", "outranked"]);
    assert.deepEqual(await kubelet(), { evictionHard: WITH_MEMORY, maxPods: 500 });

    await edit("max-pods", { maxPods: 600, evictionHard: { "imagefs.available": "20%" } });
    assert.deepEqual(await kubelet(), { evictionHard: { ...WITH_MEMORY, "imagefs.available": "20%" }, maxPods: 600 });
    assert.equal((await stack.plan(infra())).isDue, false);
    await stack.destroy();
    assert.deepEqual(await kubelet(), {
      evictionHard: { ...DEFAULT_SIGNALS, "imagefs.available": "20%" },
      maxPods: 600,
    });
  });

  it("gives an amended KubeletConfig back as it was, its own thresholds included", async () => {
    await theirs("theirs", ["infra"], { evictionHard: { "memory.available": "200Mi", "imagefs.inodesFree": "7%" } });
    const before = await snapshot();
    const stack = evictionStack(cluster);
    await stack.up(infra({ ...MEMORY, nodeFsInodesFree: "6%" }));
    assert.deepEqual((await kubelet()).evictionHard, {
      "memory.available": "750Mi",
      "imagefs.inodesFree": "7%",
      "nodefs.inodesFree": "6%",
    });
    await stack.up({});
    assert.deepEqual(await snapshot(), before);
  });

  it("shows a later edit to an inherited KubeletConfig as a change, and carries it over", async () => {
    await theirs("max-pods", ["worker"], { maxPods: 500, podPidsLimit: 4096 });
    const stack = evictionStack(cluster);
    assert.match((await stack.up(infra())).text, /max-pods applies to other pools too/);
    await edit("max-pods", { maxPods: 600, podPidsLimit: null });

    assert.match((await stack.up(infra())).text, /KubeletConfig berth-infra\n {2}maxPods: 500 → 600/);
    assert.deepEqual(await kubelet(INFRA[1]), { evictionHard: WITH_MEMORY, maxPods: 600 });
    assert.deepEqual((await kubelet(WORKERS[0])).evictionHard, DEFAULT_SIGNALS);
  });

  for (const [what, pools, left] of [
    ["moves into it", ["infra"], ["newer"]],
    ["outranks it again if it serves other pools too", ["infra", "worker"], ["berth-infra.2", "newer"]],
  ]) {
    it(`sees drift when a newer KubeletConfig outranks its own, and ${what}`, async () => {
      const stack = evictionStack(cluster);
      await stack.up(infra());
      await theirs("newer", pools, { maxPods: 500 });
      assert.match((await stack.up(infra())).text, /memory\.available: 100Mi → 750Mi \(drift\)/);
      assert.deepEqual(await kubelet(), { evictionHard: WITH_MEMORY, maxPods: 500 });
      assert.deepEqual([await configNames(), operator.reboots], [left, INFRA]);
    });
  }

  it("refuses a pool that is no MachineConfigPool, and the one that it says to make will do", async () => {
    await cluster.delete(`${POOLS}/infra`);
    await settle();
    const stack = evictionStack(cluster);
    const { refusal } = await stack.plan(infra());
    assert.match(refusal, /exactly its nodes\. The closest is MachineConfigPool worker, which differs by: worker-1\./);

    await cluster.create(POOLS, JSON.parse(/echo '(.*)' \| oc create/.exec(refusal)[1]));
    await settle();
    await stack.up(infra());
    assert.deepEqual((await kubelet()).evictionHard, WITH_MEMORY);
  });

  it("keeps worker's thresholds from the pools that inherit from it", async () => {
    const stack = evictionStack(cluster);
    const disk = { workers: { nodes: WORKERS, eviction: { nodeFsAvailable: "15%" } } };
    assert.match(
      (await stack.plan(disk)).refusal,
      /infra inherits from worker, so the thresholds also apply to: infra-1, infra-2/,
    );

    await stack.up({ ...disk, ...infra() });
    assert.deepEqual((await kubelet()).evictionHard, WITH_MEMORY);
    assert.match((await stack.plan(disk)).refusal, /infra inherits from worker/);
    await stack.destroy();
    assert.deepEqual(operator.reboots, [...INFRA, ...WORKERS, ...WORKERS, ...INFRA], "each node reboots once each way");
  });

  it("refuses to fight the operator that owns a KubeletConfig", async () => {
    const owner = {
      apiVersion: "performance.openshift.io/v2",
      kind: "PerformanceProfile",
      name: "fast",
      uid: "1",
      controller: true,
    };
    await theirs("performance-fast", ["infra"], { cpuManagerPolicy: "static" }, { ownerReferences: [owner] });
    assert.match((await evictionStack(cluster).plan(infra())).refusal, /PerformanceProfile fast would overwrite/);
  });

  it("reports a paused pool, never as applied, and finishes once it is unpaused with no more consent", async () => {
    const pause = (paused) => cluster.patch(`${POOLS}/infra`, { spec: { paused } });
    await pause(true);
    assert.match((await evictionStack(cluster).plan(infra())).text, /MachineConfigPool infra is paused/);
    await assert.rejects(evictionStack(cluster).up(infra()), /infra is paused/);

    const stack = evictionStack(cluster, { allow: [] });
    assert.equal((await stack.plan(infra())).isDue, true);
    await pause(false);
    await stack.up(infra());
    assert.deepEqual((await kubelet(INFRA[1])).evictionHard, WITH_MEMORY);
  });

  it("stops at a degraded pool with the operator's reason", async () => {
    operator.undrainable.add(INFRA[1]);
    await assert.rejects(evictionStack(cluster).up(infra()), /infra is degraded: failed to drain node infra-2/);
  });

  it("fails if the pool is up to date but /configz shows other values", async () => {
    override({ evictionHard: { "memory.available": "200Mi" } });
    await assert.rejects(
      evictionStack(cluster).up(infra(), { work: { trialSeconds: 0 } }),
      /infra-1 \(has memory\.available<200Mi\)/,
    );
  });

  it("does not call a failed rollout done because its nodes can no longer be asked", async () => {
    const stack = evictionStack(cluster);
    const up = () => stack.up(infra(), { work: { trialSeconds: 0 } });
    const report = (status) =>
      Promise.all(
        INFRA.map((node) =>
          cluster.patch(`/api/v1/nodes/${node}/status`, { status: { conditions: [{ type: "Ready", status }] } }),
        ),
      );
    override({ evictionHard: DEFAULT_SIGNALS });
    await assert.rejects(up(), /infra-1 \(has /);
    await report("Unknown");
    await assert.rejects(up(), /infra-1 \(the node is not Ready\)/).finally(() => report("True"));
  });

  it("keeps the thresholds of a pool that has scaled to zero, whatever its MachineConfigPool is called", async () => {
    const role = (value) =>
      Promise.all(
        INFRA.map((node) =>
          cluster.patch(`/api/v1/nodes/${node}`, { metadata: { labels: { "node-role.kubernetes.io/infra": value } } }),
        ),
      );
    const stack = evictionStack(cluster);
    const empty = { routers: { nodes: [], eviction: MEMORY } };
    await stack.up({ routers: { nodes: INFRA, eviction: MEMORY } });
    await role(null);
    const plans = await Promise.all([stack.plan(empty), evictionStack(cluster, { owner: "berth/new" }).plan(empty)]);
    await role("");
    assert.deepEqual([plans[0].text, plans[0].isDue], ["", false]);
    assert.match(plans[1].text, /thresholds of pool routers are not set/);
  });

  it("warns of a signal whose value in effect no KubeletConfig accounts for", async () => {
    override({ evictionHard: { ...DEFAULT_SIGNALS, "imagefs.available": "25%" } });
    assert.match(
      (await evictionStack(cluster).plan(infra())).text,
      /has set imagefs\.available to 25%\. It may change to 15% on: infra-1, infra-2/,
    );
  });

  it("waits for a node that a label has just moved into the pool", async () => {
    const role = (value) =>
      cluster.patch(`/api/v1/nodes/${INFRA[1]}`, { metadata: { labels: { "node-role.kubernetes.io/infra": value } } });
    const stack = evictionStack(cluster);
    await role(null);
    await stack.up({ infra: { nodes: [INFRA[0]], eviction: MEMORY } });
    await role("");
    await stack.up(infra(), { work: { trialSeconds: 0 } });
    assert.deepEqual((await kubelet(INFRA[1])).evictionHard, WITH_MEMORY);
  });

  it("keeps a threshold until both stacks that want it are gone, and refuses another value", async () => {
    const [one, two] = ["one", "two"].map((name) => evictionStack(cluster, { owner: `berth/${name}` }));
    const rebootsOfDestroy = async (stack) =>
      (await stack.planDestroy()).findings.filter(({ consent }) => consent === "reboots").length;
    await one.up(infra());
    assert.match((await two.plan(infra({ memoryAvailable: "1Gi" }))).refusal, /stack berth\/one wants it "750Mi"/);
    await two.up(infra());

    assert.equal(await rebootsOfDestroy(one), 0);
    await one.destroy();
    assert.deepEqual([(await kubelet()).evictionHard, operator.reboots], [WITH_MEMORY, INFRA]);
    assert.equal(await rebootsOfDestroy(two), 1);
    await two.destroy();
    assert.deepEqual(await configNames(), []);
  });

  it("takes off thresholds that a lost state no longer knows only with consent to leftovers", async () => {
    await evictionStack(cluster).up(infra());
    await assert.rejects(evictionStack(cluster).up({}), /neither the stack's state nor its config/);
    await evictionStack(cluster, { allow: ["reboots", "leftovers"] }).up({});
    assert.deepEqual((await kubelet()).evictionHard, DEFAULT_SIGNALS);
  });
});
