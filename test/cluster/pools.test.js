import assert from "node:assert/strict";
import { cp, readFile } from "node:fs/promises";
import { join } from "node:path";
import { manyNodes, READ_ONLY, startBareCluster, useCluster } from "../support/cluster.js";
import { fails, NO_PREVIEW, snapshot, succeeds, taintsOf, writesNothing } from "../support/snapshot.js";
import { newStack } from "../support/stack.js";

const INFRA = "node-role.kubernetes.io/infra";
const TIER = { pools: { infra: { selector: INFRA, labels: { tier: "infra" } } } };

describe("node pools, through the engine", () => {
  it("are previewed, applied, fixed and undone, and nothing of anyone else's is touched", async () => {
    const cluster = await useCluster();
    await cluster.kubectl("taint", "node", "infra-1", "legacy=1:NoExecute", "theirs:NoSchedule");
    await cluster.kubectl("label", "node", "infra-1", "tier=old", "legacy=yes");
    const original = await snapshot(cluster);
    const infra = {
      selector: INFRA,
      compute: "no",
      exclusivecluster: "lake",
      rack: "r7",
      labels: { tier: "infra" },
      annotations: { note: "$(a b)" },
      taints: "dedicated=infra:noschedule",
      remove: { labels: "legacy", taints: "legacy" },
    };
    const stack = await newStack(cluster, { pools: { infra, spare: { nodes: "worker-2", labels: { spare: "" } } } });

    const asReader = { env: { KUBECONFIG: await cluster.kubeconfigFor({ rules: READ_ONLY }) } };
    const preview = await writesNothing(cluster, () => succeeds(stack.preview(asReader)));
    assert.match(preview, /Node infra-1\n\s+label tier: old → infra\n\s+label legacy: yes → \(none\)/);
    assert.match(preview, /2 Nodes: infra-1, infra-2\n\s+label hpe.com\/compute: \(none\) → false/);

    await succeeds(stack.up());
    const { labels, annotations } = (await cluster.node("infra-1")).metadata;
    assert.deepEqual(
      [labels.tier, labels.legacy, labels["hpe.com/compute"], labels["hpe.com/exclusivecluster"]],
      ["infra", undefined, "false", "lake"],
    );
    assert.deepEqual([annotations["hpe.com/rack"], annotations.note], ["r7", "$(a b)"]);
    assert.deepEqual((await taintsOf(cluster, "infra-1")).sort(), ["dedicated=infra:NoSchedule", "theirs:NoSchedule"]);

    const again = await writesNothing(cluster, () =>
      succeeds(stack.up({ args: ["--skip-preview", "--expect-no-changes"] })),
    );
    assert.match(again, /Nothing to change/);

    await cluster.kubectl("label", "node", "infra-1", "tier=oops", "--overwrite");
    await cluster.kubectl("taint", "node", "infra-2", "dedicated-");
    await cluster.addNode({ name: "infra-3", labels: { [INFRA]: "" } });
    await cluster.delete("/api/v1/nodes/worker-2");
    const { "Node infra-3": joined } = await snapshot(cluster);
    const drift = await writesNothing(cluster, () => succeeds(stack.preview()));
    assert.match(drift, /Node infra-1\n\s+label tier: oops → infra \(drift\)/);
    assert.match(drift, /Node infra-2\n\s+taint: \(none\) → dedicated=infra:NoSchedule \(drift\)/);
    assert.match(drift, /Node infra-3\n(.*\n)*?\s+label tier: \(none\) → infra/);
    assert.match(drift, /warning: Pool spare names nodes that do not exist: worker-2/);

    await succeeds(stack.up(NO_PREVIEW));
    assert.equal(
      await cluster.kubectl("get", "nodes", "--selector=tier=infra", "--output=name"),
      "node/infra-1\nnode/infra-2\nnode/infra-3",
    );
    assert.deepEqual(await taintsOf(cluster, "infra-2"), ["dedicated=infra:NoSchedule"]);

    await succeeds(stack.destroy(NO_PREVIEW));
    const { "Node worker-2": deleted, ...remaining } = original;
    assert.ok(deleted);
    assert.deepEqual(await snapshot(cluster), { ...remaining, "Node infra-3": joined });
  });

  it("are shared between stacks until both are gone, unless they disagree", async () => {
    const cluster = await useCluster();
    const original = await snapshot(cluster);
    const first = await newStack(cluster, TIER, { name: "first" });
    const second = await newStack(
      cluster,
      { pools: { infra: { selector: INFRA, labels: { tier: "other" } } } },
      { name: "second" },
    );
    await succeeds(first.up(NO_PREVIEW));
    await writesNothing(cluster, () =>
      fails(second.up(NO_PREVIEW), /label tier "other", but stack berth\/first wants it "infra" on: infra-1/),
    );

    await second.configure(TIER);
    await succeeds(second.up(NO_PREVIEW));
    await first.configure({});
    assert.match(
      await succeeds(first.up(NO_PREVIEW)),
      /label tier is left as it is, because another stack still wants it/,
    );
    assert.equal((await cluster.node("infra-1")).metadata.labels.tier, "infra");

    await cluster.kubectl("label", "node", "infra-2", "tier=by-hand", "--overwrite");
    assert.match(
      await succeeds(second.destroy(NO_PREVIEW)),
      /left as it is, because somebody changed it .* on: infra-2/,
    );
    original["Node infra-2"].labels.tier = "by-hand";
    assert.deepEqual(await snapshot(cluster), original);
  });

  it("need consent to evict, on up and on destroy", async () => {
    const cluster = await useCluster();
    const runPod = (name, tolerations) =>
      cluster.create("/api/v1/namespaces/default/pods", {
        metadata: { name },
        spec: {
          nodeName: "worker-1",
          tolerations,
          automountServiceAccountToken: false,
          containers: [{ name, image: "stand-in.invalid/a" }],
        },
      });
    await cluster.kubectl("taint", "node", "worker-1", "old:NoExecute");
    await runPod("settled", [{ key: "old", operator: "Exists" }]);
    const pools = { p: { nodes: "worker-1", taints: "new:NoExecute", remove: { taints: "old" } } };
    const stack = await newStack(cluster, { pools, allow: { evictions: "worker-2" } });

    await writesNothing(cluster, () =>
      fails(
        stack.up(),
        /new:NoExecute evicts these running pods, which have no controller to recreate them: default\/settled/,
        /add \{evictions: \[default\/settled\]\} to berth:allow, or set BERTH_ALLOW=evictions:default\/settled /,
      ),
    );
    await stack.configure({ pools, allow: { evictions: ["default/settled", "default/known-*"] } });
    const allowed = await succeeds(stack.up({ ...NO_PREVIEW, env: { BERTH_ALLOW: "reboots" } }));
    assert.match(allowed, /does not need consent to reboots\./);
    assert.match(allowed, /does not need consent to evictions for: default\/known-\*\./);

    // The destroy has the narrowed consent from state, which covers one of these two.
    for (const name of ["known-1", "newcomer"]) await runPod(name, [{ key: "new", operator: "Exists" }]);
    await writesNothing(cluster, () =>
      fails(stack.destroy(NO_PREVIEW), /refuses this destroy/, /old:NoExecute evicts .*: default\/newcomer\./),
    );
    await succeeds(stack.destroy({ ...NO_PREVIEW, env: { BERTH_ALLOW: "evictions:worker-1" } }));
    assert.deepEqual(await taintsOf(cluster, "worker-1"), ["old:NoExecute"]);
  });

  it("run smoke tests against the stack's own cluster after a change, and fail with them [long]", async () => {
    const cluster = await useCluster();
    const kubeconfig = await cluster.kubeconfigFor({});
    await cluster.kubectl("config", "unset", "current-context", `--kubeconfig=${kubeconfig}`);
    const smokeTests = { count: "kubectl get nodes -l tier=infra -o name | wc -l >> runs.txt; test -e fine" };
    const stack = await newStack(cluster, { ...TIER, smokeTests }, { kubeconfig });
    const runs = async () => (await readFile(join(stack.directory, "runs.txt"), "utf8")).split(/\s+/).filter(Boolean);

    await fails(stack.up(NO_PREVIEW), /berth-smoke-count/);
    await succeeds(stack.run("touch", ["fine"]));
    await succeeds(stack.up(NO_PREVIEW));
    await succeeds(stack.up(NO_PREVIEW));
    assert.deepEqual(await runs(), ["2", "2"]);
    await cluster.addNode({ name: "infra-3", labels: { [INFRA]: "" } });
    await succeeds(stack.up(NO_PREVIEW));
    assert.deepEqual(await runs(), ["2", "2", "3"]);
  });

  it("keep credentials and secret config out of state and logs, and can be destroyed from another machine", async () => {
    const cluster = await useCluster();
    const original = await snapshot(cluster);
    const kubeconfig = await readFile(cluster.kubeconfig, "utf8");
    const stack = await newStack(cluster, { ...TIER, "kubernetes:kubeconfig": kubeconfig }, { kubeconfig: "/nowhere" });
    await succeeds(
      stack.pulumi([
        "config",
        "set",
        "--secret",
        "--path",
        "berth:pools.infra.annotations.token",
        "hunter2\nsecond line",
      ]),
    );

    const output = await succeeds(stack.up({ args: ["--diff"] }));
    assert.equal((await cluster.node("infra-1")).metadata.annotations.token, "hunter2\nsecond line");
    const everything = output + JSON.stringify(await stack.exportState());
    for (const hidden of ["hunter2", cluster.plane.tokens.berth, "/nowhere"])
      assert.ok(!everything.includes(hidden), hidden);

    const elsewhere = await newStack(cluster, {}, { kubeconfig: "/nowhere/else" });
    await cp(join(stack.directory, "state"), join(elsewhere.directory, "state"), { recursive: true });
    await succeeds(elsewhere.destroy(NO_PREVIEW));
    assert.deepEqual(await snapshot(cluster), original);
  });

  it("cost one write and one name in state for each node [long]", async () => {
    const cluster = await startBareCluster({ nodes: manyNodes(1000) });
    const stack = await newStack(cluster, {
      pools: { all: { selector: "kubernetes.io/os", labels: { a: "b" }, taints: "a:NoSchedule" } },
    });
    const requests = await cluster.requestsDuring(() => succeeds(stack.up(NO_PREVIEW)));
    const patched = requests.filter(({ verb }) => verb === "patch").map(({ name }) => name);
    assert.deepEqual([patched.length, new Set(patched).size], [1000, 1000]);
    assert.ok(requests.length < 1033, `${requests.length} requests`);
    assert.ok(JSON.stringify(await stack.exportState()).length < 40_000);
    await cluster.stop();
  });
});
