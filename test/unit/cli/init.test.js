import assert from "node:assert/strict";
import * as fc from "fast-check";
import { isRefusal } from "../../../core/report/finding.ts";
import { planPools } from "../../../features/pools/index.ts";
import { parseConfig } from "../../../planner/config.ts";
import { DEFAULT_NODES, nodeObject } from "../../../sandbox/cluster/nodes.ts";
import { freshInstall } from "../../../sandbox/stand-ins/odf/fresh-install.ts";
import { apiOf, initOn, machineOf, machineSet, registered, written } from "../../support/adoption.js";
import { memoryWorld, OCS, odfStack, RELEASES, XYZ } from "../../support/odf-world.js";
import { stackContext, wordedReport } from "../../support/reports.js";

const STACK = stackContext();
const role = (name) => ({ [`node-role.kubernetes.io/${name}`]: "" });
const taint = (key, value, effect = "NoSchedule") => ({ key, ...(value && { value }), effect });

/** A node whose labels, annotations and taints a person has set. `by` has what other managers wrote after that. */
function nodeOf({ name, labels, annotations, taints, by = {}, spec, ...registration }) {
  const node = registered(name, registration);
  Object.assign(node.spec, spec);
  const writes = Object.entries({ "kubectl-edit": { labels, annotations, taints }, ...by });
  return writes.reduce((soFar, [manager, entries]) => written(soFar, manager, entries), node);
}

/** The stack file for these nodes, as text and as read back. */
async function init(specs, objects) {
  const nodes = specs.map((spec) => (spec.metadata ? spec : nodeOf(spec)));
  return { nodes, ...(await initOn(apiOf({ nodes, ...objects }))) };
}

describe("the pools that berth init finds", () => {
  it("go by roles and taints, and leave out what Kubernetes manages", async () => {
    const infra = {
      labels: { ...role("infra"), ...role("worker"), tier: "infra", "topology.kubernetes.io/zone": "a" },
    };
    const { pools } = await init([
      { name: "master", labels: role("master"), taints: [taint("node-role.kubernetes.io/master")] },
      { name: "infra-1", ...infra, taints: [taint("infra"), taint("node.kubernetes.io/unschedulable")] },
      { name: "infra-2", ...infra, taints: [taint("infra")] },
      {
        name: "worker",
        labels: { ...role("worker"), "hpe.com/compute": "false" },
        annotations: { "hpe.com/rack": "r7" },
      },
    ]);
    assert.deepEqual(pools, {
      infra: { selector: "node-role.kubernetes.io/infra", labels: { tier: "infra" }, taints: ["infra:NoSchedule"] },
      master: { selector: "node-role.kubernetes.io/master", tolerate: ["node-role.kubernetes.io/master:NoSchedule"] },
      worker: { selector: "node-role.kubernetes.io/worker,!node-role.kubernetes.io/infra", compute: false, rack: "r7" },
    });
  });

  it("only tolerate the taints of a Machine or an agent pool, and take none of their labels", async () => {
    const set = machineSet("gpu", { labels: { set: "a" }, taints: [taint("gpu")] });
    const { pools } = await init(
      [
        {
          name: "gpu",
          labels: { ...role("gpu"), set: "a", team: "ml" },
          annotations: { "machine.openshift.io/machine": "api/gpu" },
          taints: [taint("gpu"), taint("by-hand")],
        },
        {
          name: "aks",
          labels: { "kubernetes.azure.com/agentpool": "spot", agentpool: "spot" },
          taints: [taint("spot", "true")],
        },
      ],
      { machines: [machineOf(set, "gpu")], machineSets: [set] },
    );
    assert.deepEqual(pools, {
      gpu: {
        ...{ selector: "node-role.kubernetes.io/gpu", mayBeEmpty: true, labels: { team: "ml" } },
        ...{ taints: ["by-hand:NoSchedule"], tolerate: ["gpu:NoSchedule"] },
      },
      spot: { selector: "kubernetes.azure.com/agentpool=spot", mayBeEmpty: true, tolerate: ["spot=true:NoSchedule"] },
    });
  });

  it("name the nodes, and say so, where one of a role lacks the taint", async () => {
    const { pools, text } = await init(
      [1, 2, 3].map((n) => ({ name: `i${n}`, labels: role("infra"), taints: n < 3 ? [taint("infra")] : [] })),
    );
    assert.deepEqual(pools.infra, { nodes: ["i1", "i2"], taints: ["infra:NoSchedule"] });
    assert.match(text, /# +Pool infra lists its nodes by name, because other nodes/);
  });

  it("do not select tainted nodes by what they lack, which would taint the next plain node", async () => {
    const master = { name: "master", labels: role("control-plane") };
    const db = { name: "db", taints: [taint("db", undefined, "NoExecute")] };
    assert.equal((await init([master, { ...db, labels: { team: "db" } }])).pools.db.selector, "team=db");
    assert.deepEqual((await init([master, db])).pools.db.nodes, ["db"]);
    assert.match((await init([db])).text, /# +Pool db lists its nodes by name, because a selector would also taint/);
  });

  it("have no secret in a name, a selector, a value or a taint", async () => {
    const secret = (wrote) => ({ wrote, secret: true, by: ["other/stack#berth/pools"] });
    const entries = {
      "metadata.labels.tenant": secret("hushed-label"),
      "metadata.annotations[hpe.com/rack]": secret("hushed-rack"),
      "spec.taints(dedicated:NoSchedule)": secret(taint("dedicated", "hushed-taint")),
    };
    const { pools, text } = await init([
      {
        name: "a",
        labels: { tenant: "hushed-label", tier: "gold" },
        annotations: { "hpe.com/rack": "hushed-rack", "berth/ledger": JSON.stringify({ format: 1, entries }) },
        taints: [taint("dedicated", "hushed-taint")],
      },
      { name: "b", labels: { ...role("infra"), tenant: "open" } },
    ]);
    assert.doesNotMatch(text, /hushed|tenant/);
    assert.deepEqual(pools.nodes, { selector: "!node-role.kubernetes.io/infra", labels: { tier: "gold" } });
  });

  it("quote the values that Pulumi's YAML would read as something else", async () => {
    const labels = { a: "1.10", b: "2026-01-15", c: "1_000", d: "0o17", e: "null", f: "" };
    const { text } = await init([{ name: "n", labels: { ...role("x"), ...labels } }]);
    for (const [key, value] of Object.entries(labels)) assert.ok(text.includes(`${key}: "${value}"`), text);
  });

  it("change no label, annotation or taint of any cluster, and list every lasting taint or say why not", async () => {
    const some = (values) => fc.option(fc.constantFrom(...values), { nil: undefined, freq: 2 });
    const defined = (record) => fc.record(record).map((map) => JSON.parse(JSON.stringify(map)));
    const node = fc.record({
      labels: defined({
        "node-role.kubernetes.io/infra": some(["", "true"]),
        "node-role.kubernetes.io/worker": some([""]),
        "topology.kubernetes.io/zone": some(["a", "b"]),
        "hpe.com/compute": some(["true", "False", "no"]),
        "hpe.com/exclusivecluster": some(["none", "None", "lake", ""]),
        tier: some(["1.10", "gold"]),
        secure: some(["yes"]),
      }),
      annotations: defined({ "hpe.com/rack": some(["a", "b", "row 1", " a", ""]) }),
      taints: fc.subarray([
        taint("dedicated", "db"),
        taint("x.io/y", undefined, "NoExecute"),
        taint("node.kubernetes.io/not-ready"),
      ]),
    });
    const property = fc.asyncProperty(fc.array(node, { minLength: 1, maxLength: 7 }), async (specs) => {
      const { nodes, pools, text } = await init(specs.map((spec, index) => ({ name: `n${index}`, ...spec })));
      const request = { stack: STACK, pools: parseConfig({ pools }, STACK.cluster).pools, runsNodeservice: false };
      const { overlay, members, ...report } = planPools(request, nodes);
      assert.deepEqual(
        wordedReport(report).findings.filter((finding) => isRefusal(finding) || finding.topic === "missing"),
        [],
      );
      for (const { before, edits } of overlay.objects) {
        assert.deepEqual(edits, []);
        const own = members.filter((each) => each.nodes.some(({ metadata }) => metadata.name === before.metadata.name));
        assert.equal(own.length, 1);
        const listed = [...own[0].pool.taints, ...own[0].pool.tolerate].map(({ key }) => key);
        for (const { key } of before.spec.taints.filter(({ key }) => !key.startsWith("node.kubernetes.io/")))
          assert.ok(listed.includes(key) || text.includes(key), `${key} is in no pool and no comment:\n${text}`);
      }
    });
    await fc.assert(property, { seed: 6, numRuns: 200 });
  });
});

describe("the evidence that berth init goes by", () => {
  const workers = (...more) => [1, 2, 3].map((n) => ({ name: `w${n}`, labels: role("worker"), ...more[n - 1] }));
  const WORKERS = { selector: "node-role.kubernetes.io/worker" };

  it("leaves out the taints of a reboot, a drain and a node's start, whoever is on record for them", async () => {
    const keys = ["weave.works/kured-node-reboot", "kubevirt.io/drain", "efs.csi.aws.com/agent-not-ready"];
    const { pools, text } = await init(workers(...keys.map((key) => ({ taints: [taint(key)] }))));
    assert.deepEqual(pools, { worker: WORKERS });
    assert.match(text, /kubevirt.io\/drain:NoSchedule on w2/);
  });

  it("leaves out a taint of no known name that a controller set, or that came with a cordon", async () => {
    const { pools, text } = await init(
      workers(
        { by: { "acme-agent": { taints: [taint("acme.io/patching")] } } },
        { taints: [taint("repair")], spec: { unschedulable: true } },
      ),
    );
    assert.deepEqual(pools, { worker: WORKERS });
    assert.match(text, /acme.io\/patching:NoSchedule on w1; repair:NoSchedule on w2. Left out/);
  });

  it("tolerates a taint that all of a pool's nodes have from somebody unknown, unless they are new", async () => {
    const gpu = { name: "gpu", labels: role("gpu"), own: { taints: [taint("acme.io/warming")] } };
    const { pools, text } = await init([...workers(), gpu]);
    assert.deepEqual(pools.gpu.tolerate, ["acme.io/warming:NoSchedule"]);
    assert.match(text, /# Nothing shows that a person set acme.io\/warming:NoSchedule/);
    assert.equal((await init([...workers(), { ...gpu, minutesOld: 2 }])).pools.gpu.tolerate, undefined);
  });

  it("takes a taint that repeats a role, where a reboot has overwritten the record, unless a controller is on it", async () => {
    const taints = [taint("node-role.kubernetes.io/infra")];
    const { pools } = await init([{ name: "i", labels: role("infra"), by: { "kube-controller-manager": { taints } } }]);
    assert.deepEqual(pools.infra.taints, ["node-role.kubernetes.io/infra:NoSchedule"]);
    const kept = await init([{ name: "i", labels: role("infra"), by: { "acme-operator": { taints } } }]);
    assert.deepEqual([kept.pools.infra.taints, kept.pools.infra.tolerate], [undefined, pools.infra.taints]);
  });

  it("selects a node group of one by its name, and takes neither its ID nor its provider's labels", async () => {
    const nodes = ["general", "general", "spot"].map((group, index) => ({
      name: `ip-${index}`,
      labels: {
        "alpha.eksctl.io/cluster-name": "shop",
        "alpha.eksctl.io/instance-id": `i-000${index}`,
        "alpha.eksctl.io/nodegroup-name": group,
      },
      taints: group === "spot" ? [taint("spot", "true")] : [],
    }));
    const { pools, text } = await init(nodes.map(nodeObject));
    assert.deepEqual(pools.spot, {
      selector: "alpha.eksctl.io/nodegroup-name=spot",
      mayBeEmpty: true,
      tolerate: ["spot=true:NoSchedule"],
    });
    assert.match(text, /# Labels: alpha.eksctl.io\/cluster-name=shop. Left out, because nothing shows who set them/);
  });

  it("does not take a restore for the person who set what the nodes came back with", async () => {
    const own = { labels: { "acme.io/state": "ready" }, taints: [taint("acme.io/x")] };
    const { pools } = await init([registered("n", { own, manager: "kubectl-patch" })]);
    assert.deepEqual([pools.nodes.labels, pools.nodes.taints], [undefined, undefined]);
  });

  it("does not take a controller's taint for that of a person who has removed another one since", async () => {
    const gpu = (name, key, by) => ({
      ...{ name, labels: role("gpu") },
      by: { "acme-operator": { taints: [taint(key), taint("repair")] }, [by]: { taints: [taint(key)] } },
    });
    const clusters = {
      "acme.io/accelerator": ["kubectl-taint"],
      CriticalAddonsOnly: ["kubectl-taint"],
      accelerator: ["kubectl-taint", "kubectl-taint", "acme-operator"],
    };
    for (const [key, lastWriters] of Object.entries(clusters)) {
      const { pools } = await init(lastWriters.map((by, index) => gpu(`gpu-${index}`, key, by)));
      assert.deepEqual([pools.gpu.taints, pools.gpu.tolerate], [undefined, [`${key}:NoSchedule`]]);
    }
  });

  it("takes a worker that a person has tainted out of the pool of the others", async () => {
    const { pools } = await init(workers({ taints: [taint("dedicated", "db")] }));
    assert.deepEqual(pools, {
      db: { nodes: ["w1"], taints: ["dedicated=db:NoSchedule"] },
      worker: { ...WORKERS, except: ["w1"] },
    });
  });

  it("gives a pool to a tainted MachineSet or NodePool that has no node", async () => {
    const machineSets = [machineSet("gpu-a", { labels: { gpu: "a100" }, taints: [taint("nvidia.com/gpu")] })];
    const nodePools = [{ metadata: { name: "batch" }, spec: { template: { spec: { taints: [taint("batch")] } } } }];
    const { pools, text } = await init(workers(), { machineSets, nodePools });
    assert.deepEqual(pools, {
      batch: { selector: "karpenter.sh/nodepool=batch", mayBeEmpty: true, tolerate: ["batch:NoSchedule"] },
      gpu: { selector: "gpu=a100", mayBeEmpty: true, tolerate: ["nvidia.com/gpu:NoSchedule"] },
      worker: { selector: "node-role.kubernetes.io/worker,!gpu" },
    });
    assert.match(text, /# Scaled to zero: MachineSet gpu-a/);
  });
});

describe("what berth init says that ODF does on a pool", () => {
  const nodes = DEFAULT_NODES.map((node) =>
    node.name.startsWith("storage") ? { ...node, taints: [taint("xyz", "true")] } : node,
  );

  async function described(world) {
    const { pools, text } = await init(nodes.map(nodeObject), { odf: world });
    assert.deepEqual((await odfStack(world).plan({ pools })).report.changes, []);
    return { pools, text };
  }

  for (const release of RELEASES) {
    it(`is none on ${release} while it lacks the toleration, with a comment`, async () => {
      const { pools, text } = await described(memoryWorld(freshInstall({ release })));
      assert.deepEqual([pools.storage.odf, pools.gpu.odf, pools.infra.odf], ["none", "none", undefined]);
      assert.match(text, /# odf: host would add tolerations to Subscription/);
    });
  }

  it("is mount where only the node plugins have it", async () => {
    const world = memoryWorld(freshInstall({}));
    for (const driver of ["rbd", "cephfs"])
      world.edit("Driver", driver, { spec: { nodePlugin: { tolerations: [OCS, XYZ] } } });
    assert.equal((await described(world)).pools.storage.odf, "mount");
  });

  it("is mount while a node is being drained, and none while an unknown taint keeps the plugins off one", async () => {
    const odf = memoryWorld(freshInstall({}));
    const under = (key) => init([{ name: "a" }, { name: "b", by: { agent: { taints: [taint(key)] } } }], { odf });
    assert.equal((await under("kubevirt.io/drain")).pools.nodes.odf, undefined);
    assert.match((await under("acme.io/x")).text, /ODF volumes cannot be mounted today on b\.\n +odf: none/);
  });

  it("is host where all of ODF has it", async () => {
    const world = memoryWorld(freshInstall({}));
    await odfStack(world, "by/hand").up({ odf: { tolerations: [XYZ] } });
    for (const { kind, metadata } of await world.objects()) {
      if (metadata.annotations?.["berth/ledger"])
        world.edit(kind, metadata.name, { metadata: { annotations: { "berth/ledger": null } } });
    }
    assert.equal((await described(world)).pools.storage.odf, "host");
  });
});
