import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { DEFAULT_NODES, READ_ONLY, startBareCluster, useCluster } from "../support/cluster.js";
import { startProxy } from "../support/proxy.js";
import { fails, NO_PREVIEW, snapshot, succeeds, writesNothing } from "../support/snapshot.js";
import { newStack } from "../support/stack.js";

const INFRA = "node-role.kubernetes.io/infra";
const TIER = { pools: { infra: { selector: INFRA, labels: { tier: "infra" } } } };

describe("an up that cannot go ahead", () => {
  const refused = (cluster, stack, ...patterns) =>
    writesNothing(cluster, () => fails(stack.up(NO_PREVIEW), ...patterns));

  it("lists every mistake in the stack file, and deletes nothing", async () => {
    const cluster = await useCluster();
    const stack = await newStack(cluster, TIER);
    await succeeds(stack.up(NO_PREVIEW));
    await stack.configure(`config:
  berth:pool: {}
  berth:pools:
    infra:
      selector: ""
      labels: { version: 1.10, since: 2026-01-15 }
      taints: [infra]
`);
    await refused(
      cluster,
      stack,
      /6 mistakes/,
      /kubernetes:context: is missing/,
      /"pool"; did you mean "pools"/,
      /labels\.version: .*1\.1.*quote it/,
      /labels\.since: .*date.*quote it/,
      /taints\[0\]: "infra" is not a taint/,
      /infra: needs a selector/,
    );

    await stack.configure({
      pools: { infra: { selector: "typo" }, named: { nodes: ["worker-1", "wroker-2"], labels: { a: "b" } } },
    });
    await refused(
      cluster,
      stack,
      /pools\.infra\.selector: matches no node/,
      /pools\.named\.nodes: the cluster has no such node: wroker-2/,
    );

    await stack.configure({ pools: { ...TIER.pools, other: { nodes: "infra-2", labels: { tier: "b" } } } });
    await refused(
      cluster,
      stack,
      /For label tier, pool infra sets "infra" and pool other sets "b"\. Both pools include: infra-2/,
    );

    await stack.configure({ ...TIER, owner: "renamed" });
    await refused(cluster, stack, /Set berth:owner to "berth\/test"/);
    assert.deepEqual(JSON.parse(await succeeds(stack.pulumi(["stack", "output", "--json"]))).berth.pools, { infra: 2 });
  });

  it("names an unknown context, an unreachable cluster and a missing permission", async () => {
    const cluster = await useCluster();
    const stack = await newStack(cluster, { ...TIER, "kubernetes:context": "prod" });
    await refused(cluster, stack, /has no context "prod".*berth-sandbox/);

    await stack.configure(TIER);
    const closed = await startProxy(cluster);
    await closed.stop();
    stack.env.KUBECONFIG = closed.kubeconfig;
    await refused(cluster, stack, /Cannot reach the cluster of context "berth-sandbox" at https:.*ECONNREFUSED/);

    stack.env.KUBECONFIG = await cluster.kubeconfigFor({ rules: READ_ONLY });
    await refused(cluster, stack, /A permission is missing: .* may not patch nodes/);

    stack.env.KUBECONFIG = await cluster.kubeconfigFor({
      rules: [{ apiGroups: [""], resources: ["nodes", "namespaces"], verbs: ["get", "list", "patch"] }],
    });
    assert.match(await succeeds(stack.preview()), /Skipped the check for pods that would be evicted/);
    await refused(cluster, stack, /A permission is missing: .*cannot list resource "\w+"/, /rbac\/reader\.yaml again/);
  });

  it("stops at another cluster, and carries on at its own", async () => {
    const cluster = await useCluster();
    const original = await snapshot(cluster);
    const stack = await newStack(cluster, TIER);
    await succeeds(stack.up(NO_PREVIEW));

    const other = await startBareCluster({ nodes: DEFAULT_NODES });
    const env = { KUBECONFIG: other.kubeconfig };
    await writesNothing(other, async () => {
      await fails(stack.up({ env }), /leads to another one/);
      for (const command of [stack.up, stack.destroy])
        await fails(command({ env, args: ["--skip-preview", "--refresh=false"] }), /leads to another one/);
    });
    await other.stop();

    await succeeds(stack.destroy(NO_PREVIEW));
    assert.deepEqual(await snapshot(cluster), original);
  });

  it("does not act on a ledger that is forged, garbled or newer", async () => {
    const cluster = await useCluster();
    const stack = await newStack(cluster, TIER);
    await succeeds(stack.up(NO_PREVIEW));
    const setLedger = (text) =>
      cluster.patch("/api/v1/nodes/worker-1", { metadata: { annotations: { "berth/ledger": text } } });

    const entries = { "metadata.labels.tier": { before: "infra", by: ["berth/test#berth/pools"] } };
    await setLedger(JSON.stringify({ format: 1, entries }));
    // This entry is berth's own, and only what it replaced is made up.
    const edited = { "metadata.labels.tier": { ...entries["metadata.labels.tier"], before: "forged", wrote: "infra" } };
    const annotations = { "berth/ledger": JSON.stringify({ format: 1, entries: edited }) };
    await cluster.patch("/api/v1/nodes/infra-1", { metadata: { annotations } });
    const doubt = /label tier was "forged" before berth set it to "infra", but .* no record of that, on: infra-1\./;
    await refused(
      cluster,
      stack,
      /neither the stack's state nor its config: metadata\.labels\.tier on Node worker-1/,
      /leftovers/,
      doubt,
    );
    await writesNothing(cluster, () =>
      fails(stack.destroy(NO_PREVIEW), /leftovers/, doubt, /uses the settings of the last up/),
    );

    await setLedger('{"format":1,"entr');
    await refused(cluster, stack, /berth\/ledger annotation of worker-1 is damaged/);
    await setLedger('{"format":2}');
    await refused(cluster, stack, /format 2, from a newer berth/);
  });
});

describe("a stack file as people save it [long]", () => {
  it("means the same with a byte-order mark, CRLF, anchors, stray spaces and values from pulumi config set", async () => {
    const cluster = await useCluster();
    const common = { compute: false, taints: ["a=b:NoSchedule"], labels: { "example.com/team": "core", empty: "" } };
    const stack = await newStack(cluster, {
      pools: { infra: { selector: INFRA, ...common }, one: { nodes: ["worker-1"], ...common } },
    });
    await succeeds(stack.up(NO_PREVIEW));
    const assertSame = async () => assert.match(await succeeds(stack.preview()), /Nothing to change/);

    await stack.configure(`config:
  kubernetes:context: " ${cluster.context} "
  berth:odf:
  berth:pools:
    infra:
      selector: "  ${INFRA} "
      <<: &common
        compute: No
        taints: " a = b : NOSCHEDULE "
        tolerate:
        labels:
          example.com/team: "core "
          empty:
    one:
      <<: *common
      nodes: worker-1
`);
    const file = join(stack.directory, "Pulumi.test.yaml");
    await writeFile(file, "\ufeff" + (await readFile(file, "utf8")).replaceAll("\n", "\r\n"));
    await assertSame();

    await stack.configure({});
    const settings = ["infra", "one"].flatMap((pool) =>
      [
        "compute=false",
        "taints[0].key=a",
        "taints[0].value=b",
        "taints[0].effect=NoSchedule",
        'labels["example.com/team"]=core',
        "labels.empty=",
      ].map((setting) => `${pool}.${setting}`),
    );
    const all = [...settings, `infra.selector=${INFRA}`, "one.nodes[0]=worker-1"];
    await succeeds(
      stack.pulumi([
        "config",
        "set-all",
        "--path",
        ...all.flatMap((setting) => ["--plaintext", `berth:pools.${setting}`]),
      ]),
    );
    await assertSame();
  });
});
