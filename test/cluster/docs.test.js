import assert from "node:assert/strict";
import { appendFile, readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { DEFAULT_NODES, useCluster } from "../support/cluster.js";
import { followPage } from "../support/docs.js";
import { copySource, newUser, shell } from "../support/package.js";
import { snapshot, succeeds, taintsOf } from "../support/snapshot.js";

const FROM_A_MACHINE_SET = { annotations: { "machine.openshift.io/machine": "openshift-machine-api/gpu-1" } };

function withoutLedgers(objects) {
  const entries = Object.entries(objects).map(([name, object]) => {
    const annotations = Object.entries(object.annotations).filter(([key]) => key !== "berth/ledger");
    return [name, { ...object, annotations: Object.fromEntries(annotations) }];
  });
  return Object.fromEntries(entries);
}

// One story, page after page, with the package installed from a git URL.
// components.md is followed in package.test.js, and permissions.md in rbac.test.js.
describe("the docs, followed by a newcomer [long]", () => {
  let cluster, user;

  before(async () => {
    const nodes = DEFAULT_NODES.map((node) => (node.name === "gpu-1" ? { ...node, ...FROM_A_MACHINE_SET } : node));
    cluster = await useCluster({ nodes, odf: true });
    user = await newUser(cluster);
    await copySource(user);
    // For a git URL npm builds twice: when it has installed the clone's packages, and when it packs the clone.
    // Only the second build is kept, and this spares the first.
    await appendFile(join(user.home, "berth", ".npmrc"), "ignore-scripts=true\n");
    const commit = "git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm copy";
    await succeeds(shell(user, `(cd berth && git init -q && git add . && ${commit})`));
  });

  it("adopt a cluster without changing it, and keep the comments of the stack file", async () => {
    const before = await snapshot(cluster, { odf: true });
    await followPage(user, "adopt-a-cluster.md");
    assert.deepEqual(await snapshot(cluster, { odf: true }), before);
    assert.match(
      await readFile(join(user.cwd, "Pulumi.prod.yaml"), "utf8"),
      /# Problems that berth init found[^]*# 1 node: gpu-1/,
    );
  });

  it("dedicate infra nodes", async () => {
    await cluster.installAddOn("dns", "logging", "router", "registry", "monitoring");
    await followPage(user, "dedicate-infra-nodes.md");
    assert.deepEqual(await taintsOf(cluster, "infra-2"), ["node-role.kubernetes.io/infra:NoSchedule"]);
  });

  it("let an autoscaled pool mount volumes", () => followPage(user, "autoscaled-pools.md"));

  it("review a change, and write the workflows", async () => {
    await followPage(user, "pull-requests.md");
    const workflows = await readdir(join(user.cwd, ".github", "workflows"));
    assert.deepEqual(workflows, ["berth-drift.yml", "berth-review.yml", "berth-up.yml"]);
  });

  it("run each command", async () => {
    await followPage(user, "commands.md");
    assert.equal(JSON.parse(await readFile(join(user.cwd, "status.json"), "utf8")).nodes.length, 8);
    assert.match(await readFile(join(user.cwd, "status.html"), "utf8"), /^<!doctype html>.*infra-1/s);
  });

  it("recover", async () => {
    await followPage(user, "recover.md");
    assert.equal((await cluster.node("worker-2")).metadata.labels.tier, "batch");
  });

  it("uninstall, and keep every entry but no record", async () => {
    const before = await snapshot(cluster, { odf: true });
    await followPage(user, "uninstall.md");
    assert.notDeepEqual(before, withoutLedgers(before));
    assert.deepEqual(await snapshot(cluster, { odf: true }), withoutLedgers(before));
  });
});
