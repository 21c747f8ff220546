import assert from "node:assert/strict";
import { cp, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { berth, berthJson } from "../support/berth.js";
import { useCluster } from "../support/cluster.js";
import { startProxy } from "../support/proxy.js";
import { fails, NO_PREVIEW, snapshot, succeeds, writesNothing } from "../support/snapshot.js";
import { newStack } from "../support/stack.js";

const INFRA = { selector: "node-role.kubernetes.io/infra", labels: { tier: "infra" } };
const linesOf = ({ groups }) =>
  groups.flatMap(({ names, changes }) =>
    changes.map(({ subject, from, to }) => `${names} ${subject}: ${from} → ${to}`),
  );

describe("berth review, drift and release", () => {
  let cluster, stack;

  async function configure(pools, secret) {
    const shared = { pools, smokeTests: { same: "true", edited: `echo ${Object.keys(pools)}` } };
    await writeFile(join(stack.directory, "base.yaml"), JSON.stringify(shared));
    await stack.configure({ extends: "base.yaml" });
    await succeeds(stack.pulumi(["config", "set", "--secret", "--path", "berth:pools.infra.labels.tenant", secret]));
  }

  before(async () => {
    cluster = await useCluster();
    await cluster.kubectl("label", "node", "infra-1", "tier=old");
    stack = await newStack(cluster);
    await configure({ infra: INFRA }, "first-secret");
    await succeeds(stack.up(NO_PREVIEW));
    assert.doesNotMatch(JSON.stringify(await stack.exportState()), /first-secret/);
  });

  it("find no drift after an up, whatever the stack file says since", async () => {
    await stack.configure({ pools: { infra: { ...INFRA, labels: { tier: "other" } }, typo: 1 } });
    const { exitCode, stdout } = await berth(stack, ["drift"]);
    assert.deepEqual(
      { exitCode, stdout },
      { exitCode: 0, stdout: "Stack test has not drifted since its last pulumi up." },
    );
  });

  it("report a config with mistakes and a stack that is not there, side by side", async () => {
    const { exitCode, stdout } = await berth(stack, ["review", "--stack", "test", "--stack", "gone"]);
    assert.equal(exitCode, 1);
    assert.match(
      stdout,
      /^## ❌ The preview failed: `test`, `gone`[^]*berth:pools.typo: must be a map[^]*Stack gone does not exist yet/,
    );
  });

  it("exit with 2 on a changed value and a node that joined, and keep the secret", async () => {
    await cluster.kubectl("label", "node", "infra-2", "tier=edited", "--overwrite");
    await cluster.addNode({ name: "infra-3", labels: { "node-role.kubernetes.io/infra": "" } });
    const { exitCode, json } = await writesNothing(cluster, () => berthJson(stack, ["drift"]));
    assert.equal(exitCode, 2);
    assert.deepEqual(linesOf(json.stacks[0]).sort(), [
      "infra-2 label tier: edited → infra",
      "infra-3 label tenant: undefined → [secret]",
      "infra-3 label tier: undefined → infra",
    ]);
    await cluster.delete("/api/v1/nodes/infra-3");
  });

  it("tell drift from what the pull request changes in a shared file, with the old and the new secret hidden", async () => {
    await configure({ infra: INFRA, batch: { nodes: "worker-1", labels: { tier: "batch" } } }, "second-secret");
    const { exitCode, json, output } = await writesNothing(cluster, () => berthJson(stack, ["review"]));
    assert.deepEqual([exitCode, json.verdict], [0, "changes"]);
    assert.deepEqual(linesOf(json.stacks[0].changes), [
      "infra-1,infra-2 label tenant: [secret] → [secret]",
      "worker-1 label tier: undefined → batch",
    ]);
    assert.deepEqual(linesOf(json.stacks[0].drift), ["infra-2 label tier: edited → infra"]);
    const resourcesIn = (part) => json.stacks[0][part].resources.map(({ name }) => name);
    assert.deepEqual([resourcesIn("changes"), resourcesIn("drift")], [["berth-smoke-edited"], []]);

    await succeeds(stack.pulumi(["config", "set", "--secret", "kubernetes:context", cluster.context]));
    const page = await succeeds(berth(stack, ["status", "--format", "html"]));
    assert.match(page, /tenant=\[secret\]/);
    assert.doesNotMatch(output + page, /(first|second)-secret|berth-sandbox/);
  });

  it("show a refusal with its cure, exit with 1, and leave the selected stack as it was", async () => {
    await cluster.create("/api/v1/namespaces/default/pods", {
      metadata: { name: "web" },
      spec: { nodeName: "worker-1", containers: [{ name: "main", image: "none" }] },
    });
    await stack.configure({ pools: { batch: { nodes: "worker-1", taints: "batch:NoExecute" } } });
    const unselected = { env: { PULUMI_STACK: "" } };
    const { exitCode, stdout } = await berth(stack, ["review", "--stack", "test"], unselected);
    assert.equal(exitCode, 1);
    assert.match(stdout, /\| `test` \| ⛔ refused \| 3 \| 0 \| 0 \| 1 \| 0 \| 0 \|/);
    assert.match(
      stdout,
      /evicts these running pods, which have no controller to recreate them: `default\/web`\.\n {2}- \*\*Fix:\*\* .*`BERTH_ALLOW=evictions:default\/web`/,
    );
    assert.equal(stdout.match(/\*\*Refused:/g).length, 1);
    await fails(berth(stack, ["drift"], unselected), /No stack is selected/);
  });

  it("show a refusal that takes the state to make", async () => {
    await stack.configure({ pools: { infra: INFRA, typo: { selector: "role=infar" } } });
    const { exitCode, json } = await berthJson(stack, ["review"]);
    const refusals = json.stacks[0].findings.filter(({ level }) => level === "refusal");
    assert.deepEqual([exitCode, json.verdict, refusals.length], [1, "refused", 1]);
    assert.match(refusals[0].message, /berth:pools.typo.selector: matches no node/);
  });

  it("hide a program's secret settings, and tell of a component that has left the program", async () => {
    const program = `import { NodePools } from "pulumi-berth";
      new NodePools("own", { pools: { a: { nodes: "gpu-1", labels: { k: "hushed" } } } }, { secret: true });`;
    const own = await newStack(cluster, {}, { program });
    await cp(join(stack.directory, "state"), join(own.directory, "state"), { recursive: true });
    const { json } = await berthJson(own, ["review"], { env: { BERTH_ALLOW: "leftovers" } });
    assert.deepEqual(linesOf(json.stacks[0].changes), ["[secret] label k: undefined → [secret]"]);
    const [entries, removal, ...others] = json.stacks[0].findings;
    assert.deepEqual([entries.topic, removal.topic, removal.names, others], ["leftovers", "removal", ["berth"], []]);
  });

  it("all refuse another cluster", async () => {
    const another = { status: 200, body: { metadata: { name: "kube-system", uid: "another" } } };
    const proxy = await startProxy(cluster, ({ path }) =>
      path.endsWith("/namespaces/kube-system") ? another : undefined,
    );
    const commands = [["status"], ["review"], ["drift"], ["release", "--yes"]];
    await Promise.all(
      commands.map((args) =>
        fails(berth(stack, args, { env: { KUBECONFIG: proxy.kubeconfig } }), /leads to another one/),
      ),
    );
    assert.ok(proxy.requests.every(({ path }) => path.endsWith("/namespaces/kube-system")));
  });

  it("hide a secret that only an unfinished up has written", async () => {
    const settings = { owner: "cut/off", pools: { a: { nodes: ["storage-1", "worker-2"] } } };
    const own = await newStack(cluster, settings);
    await succeeds(own.pulumi(["config", "set", "--secret", "--path", "berth:pools.a.labels.k", "half-applied"]));
    const proxy = await startProxy(cluster, ({ method, path }) =>
      method === "PATCH" && path.includes("/nodes/worker-2") ? { status: 422 } : undefined,
    );
    await fails(own.up({ ...NO_PREVIEW, env: { KUBECONFIG: proxy.kubeconfig } }), /1 Node still to write/);
    await own.configure(settings);
    assert.match(await succeeds(berth(own, ["status"])), /^storage-1 .* k=\[secret\]$/m);
    await fails(berth(own, ["drift"]), /No pulumi up has finished/);
  });

  it("hide the secrets of every stack where they read none", async () => {
    const alone = await newStack(cluster);
    const run = (...args) => berth(alone, [...args, "--context", cluster.context]);
    const [json, page, claims] = await Promise.all([
      succeeds(run("status", "--format", "json")),
      succeeds(run("status", "--format", "html")),
      fails(
        berth(alone, ["release", "--context", cluster.context, "--owner", "cut/off"], { input: "n\n" }),
        /label k: \[secret\]/,
      ),
    ]);
    const init = await succeeds(run("init", "--stack", "described"));
    const file = await readFile(join(alone.directory, "Pulumi.described.yaml"), "utf8");
    assert.match(json, /"tenant": "\[secret\]"/);
    assert.doesNotMatch(json + page + claims + init + file, /first-secret|half-applied/);
  });

  it("release a program's components one owner at a time, and say that a destroy still undoes the other", async () => {
    const program = `import { NodePools } from "pulumi-berth";
      for (const n of ["2", "3"]) new NodePools(n, { owner: "team/" + n, pools: { a: { nodes: "storage-" + n, rack: n } } });`;
    const own = await newStack(cluster, {}, { program });
    await succeeds(own.up(NO_PREVIEW));
    await fails(berth(own, ["release", "--yes"]), /Release each with --owner: team\/., team\/.\./);
    assert.match(
      await succeeds(berth(own, ["release", "--yes", "--owner", "team/2"])),
      /still undoes what is managed as team\/3/,
    );
  });

  it("release nothing without a yes, and hide the secret in what they show", async () => {
    await configure({ infra: INFRA }, "first-secret");
    const output = await fails(
      writesNothing(cluster, () => berth(stack, ["release"], { input: "n\n" })),
      /label tier: infra \(was old, which will not be restored\)/,
      /label tenant: \[secret\]/,
      /Nothing was released/,
    );
    assert.doesNotMatch(output, /first-secret/);
  });

  it("release the claims of an owner with no stack, and only that owner's", async () => {
    const release = (owner) => berth(stack, ["release", "--context", cluster.context, "--owner", owner, "--yes"]);
    assert.match(
      await succeeds(writesNothing(cluster, () => release("berth/tes"))),
      /manages nothing .* The owners there are: berth\/test, cut\/off, team\/3\./,
    );

    const before = await snapshot(cluster);
    assert.match(await succeeds(release("berth/test")), /Released 2 objects/);
    for (const name of ["infra-1", "infra-2"]) delete before[`Node ${name}`].annotations["berth/ledger"];
    assert.deepEqual(await snapshot(cluster), before);
  });
});
