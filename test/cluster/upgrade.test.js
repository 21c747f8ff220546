import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parseDocument } from "yaml";
import { startRecordedCluster } from "../support/recorded-cluster.js";
import { replay, SECRET } from "../support/recording.js";
import { hastenNamespaces } from "../support/nodeservice.js";
import { fails, succeeds, taintsOf, writesNothing } from "../support/snapshot.js";

const INFRA_ROLE = "node-role.kubernetes.io/infra";
const DAEMON_SET = "/apis/apps/v1/namespaces/hpe-nodesvc/daemonsets/nodeservice";
const AGENT_CODE = /\/configmaps\/nodeservice-agent/;

const allowing = (...consents) => ({ args: ["--skip-preview"], env: { BERTH_ALLOW: consents.join() } });
const NO_CONSENT = allowing();
const NO_CHANGES = { args: ["--skip-preview", "--expect-no-changes"] };

// Each stack is in a project that 0.1.0 wrote or documented, unchanged, with this checkout as its package.
describe("an upgrade from 0.1.0", () => {
  let cluster, stack, original;

  before(async () => hastenNamespaces((cluster = await startRecordedCluster())));
  after(() => cluster?.stop());

  async function open(recording) {
    ({ stack, original } = await replay(cluster, "0.1.0", recording));
  }

  /** A command must succeed, and keep the secret. */
  async function run(command) {
    const output = await succeeds(command);
    assert.ok(!output.includes(SECRET), output);
    return output;
  }

  async function assertRestored() {
    await cluster.settled();
    assert.deepEqual(await cluster.objects(), original);
  }

  /** The nodes whose labels or taints were different at any time during the action. */
  async function nodesChangedDuring(action) {
    const [seen, changed] = [new Map(), new Set()];
    const stop = await cluster.watch("/api/v1/nodes", ({ metadata: { name, labels }, spec }) => {
      const now = JSON.stringify([labels, spec.taints]);
      if (now !== (seen.get(name) ?? now)) changed.add(name);
      seen.set(name, now);
    });
    try {
      await action();
      await cluster.settled();
    } finally {
      stop();
    }
    return [...changed].sort();
  }

  /** ODF's settings and pods. A generation also tells of a change that was taken back. */
  async function odf() {
    const pods = await cluster.list("/api/v1/namespaces/openshift-storage/pods");
    const objects = await cluster.odfObjects();
    return {
      pods: pods.map(({ metadata }) => `${metadata.name} ${metadata.uid}`),
      objects: objects.map(({ metadata: { name, generation }, spec, data }) => ({ name, generation, spec, data })),
    };
  }

  /** By path. The ConfigMap with the agent's code is left out, because its name follows the code. */
  async function nodeserviceUids() {
    const objects = Object.entries(await cluster.berthsObjects()).filter(([path]) => !AGENT_CODE.test(path));
    return Object.fromEntries(objects.map(([path, { metadata }]) => [path, metadata.uid]));
  }

  async function memoryThresholdOf(node) {
    const { kubeletconfig } = await cluster.get(`/api/v1/nodes/${node}/proxy/configz`);
    return kubeletconfig.evictionHard["memory.available"];
  }

  describe("of a stack with ODF, the nodeservice, thresholds and a secret", () => {
    before(() => open("finished"));

    it("lets drift, status and review read the old state, and only the agent, its records and a keeper are to come", async () => {
      const commands = ["drift", "status", "review"];
      const [drift, status, review] = await writesNothing(cluster, async () => {
        const results = [];
        for (const command of commands) results.push(await stack.berth([command, "--format", "json"]));
        return results;
      });
      for (const result of [drift, status, review]) await run(result);
      assert.equal(JSON.parse(drift.stdout).stacks[0].verdict, "unchanged");
      assert.deepEqual(JSON.parse(status.stdout).nodes.find(({ name }) => name === "infra-1").pools, ["infra"]);
      const { keeper, others } = Object.groupBy(JSON.parse(review.stdout).stacks[0].changes.groups, ({ names }) =>
        names.every((name) => /berth-(keeper|system)/.test(name)) ? "keeper" : "others",
      );
      assert.deepEqual(new Set(keeper.flatMap((group) => group.changes).map(({ note }) => note)), new Set(["new"]));
      const changes = others.flatMap((group) => group.changes);
      const annotations = ["annotation berth/ledger", "annotation berth/manifest"];
      const permissions = ["rules", "subjects", "spec.validations"];
      assert.deepEqual(
        new Set(changes.map(({ subject }) => subject.replace(/\[.*/, ""))),
        new Set(["agent", "agent code", "version", ...annotations, ...permissions]),
      );
    });

    it("changes no label, taint or toleration, restarts no ODF pod or node, and keeps the nodeservice", async () => {
      const [odfBefore, uidsBefore] = [await odf(), await nodeserviceUids()];
      assert.ok(odfBefore.pods.length > 0 && DAEMON_SET in uidsBefore);
      assert.deepEqual(await nodesChangedDuring(() => run(stack.up(NO_CONSENT))), []);
      assert.deepEqual(await odf(), odfBefore);
      assert.deepEqual(cluster.takeReboots(), []);
      assert.equal((await cluster.node("infra-1")).metadata.annotations.token, SECRET);

      const uids = await nodeserviceUids();
      assert.deepEqual(uids, { ...uids, ...uidsBefore });
      assert.equal(Object.keys(await cluster.berthsObjects()).filter((path) => AGENT_CODE.test(path)).length, 1);
    });

    it("has nothing to do in a second up", async () => {
      await run(writesNothing(cluster, () => stack.up(NO_CHANGES)));
    });

    it("restores the cluster on destroy", async () => {
      await run(stack.destroy(allowing("reboots")));
      await assertRestored();
    });
  });

  describe("of that stack, with no up [long]", () => {
    before(() => open("finished"));

    it("refuses a destroy without consent to reboots, and writes nothing", async () => {
      await writesNothing(cluster, () => fails(stack.destroy(NO_CONSENT), /reboots/));
    });

    it("restores the cluster on a destroy with it", async () => {
      await run(stack.destroy(allowing("reboots")));
      await assertRestored();
    });
  });

  describe("of that stack, when its file has lost a label and the secret, and a node has left its pool", () => {
    let result, changed;

    before(async () => {
      await open("finished");
      const path = join(stack.directory, `Pulumi.${stack.name}.yaml`);
      const file = parseDocument(await readFile(path, "utf8"));
      file.deleteIn(["config", "berth:pools", "infra", "labels", "team"]);
      file.deleteIn(["config", "berth:pools", "infra", "annotations"]);
      await writeFile(path, String(file));
      await cluster.patch("/api/v1/nodes/infra-2", { metadata: { labels: { [INFRA_ROLE]: null } } });
      await cluster.settled();
      changed = await nodesChangedDuring(async () => (result = await stack.up(NO_CONSENT)));
    });

    it("undoes those entries without consent to leftovers", async () => {
      await succeeds(result);
      assert.deepEqual(changed, ["infra-1", "infra-2"]);
      const entriesOf = async (node) => {
        const { labels, annotations } = (await cluster.node(node)).metadata;
        return [labels.tier, labels.team, annotations.token, await taintsOf(cluster, node)];
      };
      assert.deepEqual(await entriesOf("infra-1"), ["infra", undefined, undefined, [`${INFRA_ROLE}:NoSchedule`]]);
      assert.deepEqual(await entriesOf("infra-2"), ["old", undefined, undefined, []]);
    });

    it("does not print the former secret", () => {
      assert.ok(!result.output.includes(SECRET), result.output);
    });
  });

  describe("of a stack whose first up was killed between two node writes [long]", () => {
    beforeEach(() => open("killed"));

    it("finishes the job in the next up, and restores the cluster on destroy", async () => {
      const odfBefore = await odf();
      await run(stack.up(allowing("reboots")));
      for (const node of ["infra-1", "infra-2"]) {
        assert.deepEqual(await taintsOf(cluster, node), [`${INFRA_ROLE}:NoSchedule`]);
        assert.equal(await memoryThresholdOf(node), "750Mi");
      }
      for (const node of ["storage-1", "storage-2", "storage-3"]) {
        assert.deepEqual(await taintsOf(cluster, node), ["xyz=true:NoSchedule"]);
        assert.equal((await cluster.node(node)).metadata.annotations["hpe.com/status"], "available");
      }
      assert.deepEqual((await odf()).objects, odfBefore.objects);

      await run(stack.destroy(allowing("reboots")));
      await assertRestored();
    });

    it("restores the cluster on a destroy with no up, or writes nothing until leftovers are allowed", async () => {
      let first;
      const writes = await cluster.writesDuring(async () => (first = await stack.destroy(NO_CONSENT)));
      if (!first.ok) {
        await fails(first, /leftovers/);
        assert.deepEqual(writes, []);
      }
      assert.ok(!first.output.includes(SECRET), first.output);
      if (!first.ok) await run(stack.destroy(allowing("leftovers")));
      await assertRestored();
    });
  });

  describe("of a program of one's own with NodePools", () => {
    before(() => open("components"));

    it("changes no node, and gives the same output", async () => {
      assert.deepEqual(await nodesChangedDuring(() => run(stack.up(NO_CONSENT))), []);
      assert.deepEqual(await taintsOf(cluster, "infra-2"), ["infra:NoSchedule"]);
      const { resources } = await stack.exportState();
      assert.deepEqual(resources.find(({ type }) => type === "pulumi:pulumi:Stack").outputs, { infraNodes: 2 });
    });

    it("restores the cluster on destroy", async () => {
      await run(stack.destroy(NO_CONSENT));
      await assertRestored();
    });
  });
});
