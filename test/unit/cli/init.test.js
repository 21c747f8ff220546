import assert from "node:assert/strict";
import * as fc from "fast-check";
import { parse } from "yaml";
import { INIT_FINDINGS } from "../../../programs/cli/init/findings.ts";
import { keepersAmong } from "../../../programs/cli/init/groups.ts";
import { describePools } from "../../../programs/cli/init/pools.ts";
import { readStackFile, stackFileText } from "../../../programs/cli/init/stack-file.ts";
import { withoutSecrets } from "../../../programs/cli/init/without-secrets.ts";
import { parseConfig } from "../../../planner/config.ts";
import { planPools } from "../../../features/pools/index.ts";
import { isRefusal } from "../../../core/report/finding.ts";
import { worded } from "../../../core/report/text.ts";
import { discoverOdf } from "../../../features/addons/odf/discover.ts";
import { DEFAULT_NODES, nodeObject } from "../../../sandbox/cluster/nodes.ts";
import { freshInstall } from "../../../sandbox/stand-ins/odf/fresh-install.ts";
import { memoryWorld, OCS, odfStack, RELEASES, XYZ } from "../../support/odf-world.js";
import { stackContext, wordedReport } from "../../support/reports.js";

const NO_ODF = { live: [], workloads: [], elsewhere: [] };
const STACK = stackContext();
const role = (name) => ({ [`node-role.kubernetes.io/${name}`]: "" });
const taint = (key, value, effect = "NoSchedule") => ({ key, ...(value && { value }), effect });

/** The stack file for these nodes, as text and as read back. */
function init(specs, { discovery = NO_ODF, machines, secrets = [] } = {}) {
  const nodes = specs.map(nodeObject);
  const { pools, findings } = describePools({
    nodes: withoutSecrets(nodes, secrets),
    discovery,
    keeperOf: keepersAmong(machines),
  });
  const text = stackFileText(readStackFile("no such file"), {
    address: { context: STACK.cluster.context },
    schema: "schema.json",
    pools,
    findings: findings.map((finding) => worded(finding, INIT_FINDINGS)),
  });
  return { nodes, text, pools: parse(text).config["berth:pools"] };
}

describe("the pools that berth init finds", () => {
  it("go by roles and taints, and leave out what Kubernetes manages", () => {
    const infra = {
      labels: { ...role("infra"), ...role("worker"), tier: "infra", "topology.kubernetes.io/zone": "a" },
    };
    const { pools } = init([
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

  it("only tolerate the taints of a Machine or an agent pool, and take none of their labels", () => {
    const machine = {
      metadata: { name: "m", namespace: "api" },
      spec: { metadata: { labels: { set: "a" } }, taints: [taint("gpu")] },
    };
    const { pools } = init(
      [
        {
          name: "gpu",
          labels: { ...role("gpu"), set: "a", team: "ml" },
          annotations: { "machine.openshift.io/machine": "api/m" },
          taints: [taint("gpu"), taint("by-hand")],
        },
        {
          name: "aks",
          labels: { "kubernetes.azure.com/agentpool": "spot", agentpool: "spot" },
          taints: [taint("spot", "true")],
        },
      ],
      { machines: [machine] },
    );
    assert.deepEqual(pools, {
      gpu: {
        ...{ selector: "node-role.kubernetes.io/gpu", mayBeEmpty: true, labels: { team: "ml" } },
        ...{ taints: ["by-hand:NoSchedule"], tolerate: ["gpu:NoSchedule"] },
      },
      spot: { selector: "kubernetes.azure.com/agentpool=spot", mayBeEmpty: true, tolerate: ["spot=true:NoSchedule"] },
    });
  });

  it("name the nodes, and say so, where one of a role lacks the taint", () => {
    const { pools, text } = init(
      [1, 2, 3].map((n) => ({ name: `i${n}`, labels: role("infra"), taints: n < 3 ? [taint("infra")] : [] })),
    );
    assert.deepEqual(pools.infra, { nodes: ["i1", "i2"], taints: ["infra:NoSchedule"] });
    assert.match(text, /# +Pool infra goes by name, because other nodes/);
  });

  it("do not select tainted nodes by what they lack, which would taint the next plain node", () => {
    const master = { name: "master", labels: role("control-plane") };
    const db = { name: "db", taints: [taint("db", undefined, "NoExecute")] };
    assert.equal(init([master, { ...db, labels: { team: "db" } }]).pools.db.selector, "team=db");
    assert.deepEqual(init([master, db]).pools.db.nodes, ["db"]);
    assert.match(init([db]).text, /# +Pool db goes by name, because a selector would also taint/);
  });

  it("have no secret in a name, a selector, a value or a taint", () => {
    const { pools, text } = init(
      [
        {
          name: "a",
          labels: { tenant: "hushed-label", tier: "gold" },
          annotations: { "hpe.com/rack": "hushed-rack" },
          taints: [taint("dedicated", "hushed-taint")],
        },
        { name: "b", labels: { ...role("infra"), tenant: "open" } },
      ],
      { secrets: ["hushed-label", "hushed-rack", "dedicated=hushed-taint:NoSchedule"] },
    );
    assert.doesNotMatch(text, /hushed|tenant/);
    assert.deepEqual(pools.nodes, { selector: "!node-role.kubernetes.io/infra", labels: { tier: "gold" } });
  });

  it("quote the values that Pulumi's YAML would read as something else", () => {
    const labels = { a: "1.10", b: "2026-01-15", c: "1_000", d: "0o17", e: "null", f: "" };
    const { text } = init([{ name: "n", labels: { ...role("x"), ...labels } }]);
    for (const [key, value] of Object.entries(labels)) assert.ok(text.includes(`${key}: "${value}"`), text);
  });

  it("change no label, annotation or taint of any cluster, and hold every lasting taint", () => {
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
    const property = fc.property(fc.array(node, { minLength: 1, maxLength: 7 }), (specs) => {
      const { nodes, pools } = init(specs.map((spec, index) => ({ name: `n${index}`, ...spec })));
      const request = { stack: STACK, pools: parseConfig({ pools }, STACK.cluster).pools, runsNodeservice: false };
      const { overlay, members, ...report } = planPools(request, nodes);
      assert.deepEqual(
        wordedReport(report).findings.filter((finding) => isRefusal(finding) || finding.topic === "missing"),
        [],
      );
      for (const { before, edits } of overlay.objects) {
        assert.deepEqual(edits, []);
        const own = members.filter((each) => each.nodes.some(({ metadata }) => metadata.name === before.metadata.name));
        const lasting = before.spec.taints.filter(({ key }) => !key.startsWith("node.kubernetes.io/"));
        assert.deepEqual(
          own.flatMap(({ pool }) => pool.taints),
          lasting,
        );
        assert.ok(own.length > 0);
      }
    });
    fc.assert(property, { seed: 6, numRuns: 200 });
  });
});

describe("what berth init says that ODF does on a pool", () => {
  const nodes = DEFAULT_NODES.map((node) =>
    node.name.startsWith("storage") ? { ...node, taints: [taint("xyz", "true")] } : node,
  );

  async function described(world) {
    const { pools, text } = init(nodes, { discovery: await discoverOdf(world.api) });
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
