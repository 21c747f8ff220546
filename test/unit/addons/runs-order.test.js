import assert from "node:assert/strict";
import { hasLedger } from "../../../core/overlay/ledger.ts";
import { Checks } from "../../../core/steps/checks.ts";
import { readLedgerHolders } from "../../../programs/cli/release/claims.ts";
import { addOnWorld } from "../../support/addon-world.js";
import { stackOn } from "../../support/in-process.js";
import { INFRA } from "../../support/kept-add-ons.js";
import { EVICTIONS_AND_LOSSES, app, running, whereabouts } from "../../support/services.js";

const OPTIONS = { allow: EVICTIONS_AND_LOSSES, stallMs: 0 };
const WORKER = "node-role.kubernetes.io/worker";
const ROUTER = "openshift-ingress/router-default";
const [ON_INFRA, ON_WORKERS] = ["infra", "worker"].map((role) => [`${role}-1`, `${role}-2`]);

/** A cluster with a router. `step` gives the kinds that a command wrote, and fails if one left the router no nodes. */
function withRouter() {
  const world = addOnWorld(["router"]);
  const [original, stack, { update }] = [world.snapshot(), stackOn(world.api), world.api];
  const admits = ({ nodeSelector, tolerations = [] }, { metadata, spec }) =>
    Object.entries(nodeSelector).every(([key, value]) => metadata.labels[key] === value) &&
    (spec.taints ?? []).every(({ key, value }) => tolerations.some((each) => each.key === key && each.value === value));
  world.api.update = async (...request) => {
    await update(...request);
    const { spec } = world.find("Deployment", "router-default").spec.template;
    assert.ok(world.all("Node").filter((node) => admits(spec, node)).length >= 2, `after ${world.writes.join(", ")}`);
  };
  async function step(settings) {
    world.writes.length = 0;
    const { codes } = await (settings ? stack.up(settings, OPTIONS) : stack.destroy(OPTIONS));
    const kinds = world.writes.map((write) => (write.includes("Node") ? "nodes" : "router"));
    const order = kinds.filter((kind, index) => kind === "router" || kinds[index - 1] !== kind).join(" ");
    return { order, codes, on: whereabouts(world)[ROUTER] };
  }
  return { world, stack, step, assertRestored: () => assert.deepEqual(world.snapshot(), original) };
}

describe("a service always has nodes to run on", () => {
  it("while a NoExecute taint is added, renamed, given another value and removed under it", async () => {
    const { world, step, assertRestored } = withRouter();
    const tolerated = () => world.placement()[ROUTER].tolerations.map(({ key, value }) => `${key}=${value}`);
    assert.equal((await step(running("router", []))).order, "router");
    assert.equal((await step(running("router", "a=1:NoExecute"))).order, "router nodes");
    for (const taint of ["b=1", "b=2"]) {
      const { order, codes } = await step(running("router", `${taint}:NoExecute`));
      assert.deepEqual([order, tolerated()], ["router nodes router", [taint]]);
      assert.ok(codes.includes("servicesRestartTwice"));
    }
    const { order, on } = await step(running("router", []));
    assert.deepEqual([order, on], ["nodes router", ON_INFRA]);
    await step();
    assertRestored();
  });

  it("where it comes to a pool in the run that replaces the pool's taint, unless the new one evicts", async () => {
    for (const replacement of ["b=1:NoSchedule", "a=2:NoSchedule"]) {
      const { stack, step } = withRouter();
      await step(running([], "a=1:NoSchedule"));
      await assert.rejects(stack.up(running("router", "b=1:NoExecute"), OPTIONS), /have moved: router/);
      const { order, on } = await step(running("router", replacement));
      assert.deepEqual([order, on], ["nodes router", ON_INFRA]);
    }
  });

  it("where its selector is a label that the run gives, changes for another, or takes", async () => {
    const { step, assertRestored } = withRouter();
    const byName = (labels) => ({
      pools: { infra: { nodes: ON_INFRA, labels, taints: "a=1:NoExecute", runs: "router" } },
    });
    const { order, on } = await step(byName({ pool: "infra" }));
    assert.deepEqual([order, on], ["nodes router nodes", ON_INFRA]);
    assert.equal((await step(byName({ also: "this", pool: "infra" }))).order, "nodes");
    assert.equal((await step(byName({ tier: "infra" }))).order, "nodes router nodes");
    assert.equal((await step()).order, "nodes router nodes");
    assertRestored();
  });

  it("where it goes back to a label that the destroy puts back", async () => {
    const { step, assertRestored } = withRouter();
    const { pools } = running("router");
    await step({ pools: { ...pools, rest: { selector: WORKER, remove: { labels: WORKER } } } });
    assert.equal((await step()).order, "nodes router");
    assertRestored();
  });

  it("where it changes pools, and needs no consent to a taint that lands after it has left", async () => {
    const { world, stack, step } = withRouter();
    await step(running("router", []));
    const edge = { nodes: ON_WORKERS, labels: { pool: "edge" }, taints: "edge=1:NoSchedule", runs: "router" };
    const settings = { pools: { infra: { selector: INFRA, taints: "a=1:NoExecute" }, edge } };
    const evicted = (await stack.preview(settings)).findings.filter(({ code }) => code === "taintEvicts");
    assert.deepEqual(
      evicted.flatMap(({ subjects }) => subjects.map(({ name }) => name)),
      ["ingress-canary"],
    );

    const { order, on } = await step(settings);
    assert.deepEqual([order, on], ["nodes router nodes", ON_WORKERS]);
    assert.deepEqual(world.placement()[ROUTER].rest.nodeSelector, {
      "kubernetes.io/os": "linux",
      [WORKER]: "",
      pool: "edge",
    });
  });

  it("where a node leaves the pool in the run that restarts it, and no new pod goes there", async () => {
    const { step } = withRouter();
    const on = (nodes, taints) => ({ pools: { infra: { nodes, labels: { pool: "infra" }, taints, runs: "router" } } });
    await step(on(ON_INFRA, []));
    assert.deepEqual((await step(on(["infra-2", "worker-1"], "a=1:NoSchedule"))).on, ["infra-2", "worker-1"]);
  });

  it("where its line is dropped", async () => {
    const { step, assertRestored } = withRouter();
    await step(running("router"));
    assert.equal((await step(running([]))).order, "router");
    assertRestored();
  });
});

describe("the wait for a service", () => {
  it("holds the taint back until its operator has moved it, also in the next run", async () => {
    const { world, stack, step } = withRouter();
    world.pause();
    for (let run = 0; run < 2; run++) {
      const stalled =
        /waiting for services: openshift-ingress\/router-default \(its operator has not applied the change yet/;
      await assert.rejects(stack.up(running("router"), OPTIONS), stalled);
    }
    assert.deepEqual(world.writes, ["update IngressController default"]);
    world.resume();
    assert.equal((await step(running("router"))).order, "nodes");
  });

  it("goes on where a run has left off, and holds up no other run but one that taints its pool", async () => {
    const { world, stack, step } = withRouter();
    await step(running("router", []));
    const { list } = world.api;
    const halfWay = { observedGeneration: 9, replicas: 3, updatedReplicas: 1, readyReplicas: 2 };
    world.api.list = async (...request) =>
      (await list(...request)).map((each) => (each.kind === "Deployment" ? { ...each, status: halfWay } : each));

    const stalled = /router-default \(1 of 2 replaced, 2 Ready/;
    await assert.rejects(stack.up(running("router", []), { ...OPTIONS, isResuming: true }), stalled);
    assert.equal((await step(running("router", [], { labels: { tier: "infra" } }))).order, "nodes");
    await assert.rejects(step(running("router", "node-role.kubernetes.io/infra:NoExecute")), stalled);
  });

  it("does not keep a destroy from ending", async () => {
    const { world, stack, step } = withRouter();
    await step(running("router"));
    world.pause();
    const { warnings } = await stack.destroy(OPTIONS);
    assert.deepEqual(
      warnings.map(({ code }) => code),
      ["serviceNotBack"],
    );
  });
});

describe("the record of a service", () => {
  it("shows drift, and has it fixed", async () => {
    const { world, stack, step } = withRouter();
    await step(running("router"));
    world.edit("IngressController", "default", { spec: { nodePlacement: { tolerations: null } } });
    assert.deepEqual(
      (await stack.preview(running("router"))).changes.map(({ cause }) => cause),
      ["drift"],
    );
    assert.deepEqual((await step(running("router"))).on, ON_INFRA);
  });

  it("outlasts a lost state, after which what the config does not name is a leftover", async () => {
    const world = addOnWorld(["router", "monitoring"], { objects: [app("Deployment", "web")] });
    const [original, settings] = [world.snapshot(), running(["router", "monitoring", "default/web"])];
    await stackOn(world.api).up(settings, OPTIONS);

    const stack = stackOn(world.api);
    const { subjects } = (await stack.preview(running([]))).findings.find(({ code }) => code === "leftovers");
    assert.deepEqual(
      new Set(subjects.map(({ kind }) => kind)),
      new Set(["IngressController", "ConfigMap", "Deployment"]),
    );
    assert.deepEqual((await stack.up(settings)).changes, []);
    await stack.destroy(OPTIONS);
    assert.deepEqual(world.snapshot(), original);
  });

  it("is found by berth release, once", async () => {
    const world = addOnWorld(["router", "monitoring"], { objects: [app("Deployment", "rook-ceph-operator")] });
    await stackOn(world.api).up(running(["router", "monitoring", "default/rook-ceph-operator"], []), OPTIONS);
    const held = (await readLedgerHolders(world.api, [], new Checks()))
      .flatMap(({ objects }) => objects)
      .filter(hasLedger);
    assert.deepEqual(held.map(({ kind }) => kind).sort(), ["ConfigMap", "Deployment", "IngressController"]);
  });

  it("refuses another stack that wants it in another pool", async () => {
    const { world, step } = withRouter();
    await step(running("router"));
    const settings = { pools: { lake: { selector: "cluster.ocs.openshift.io/openshift-storage", runs: "router" } } };
    await assert.rejects(stackOn(world.api, "other/prod").up(settings), /Stack \S+ runs router in another pool/);
  });
});
