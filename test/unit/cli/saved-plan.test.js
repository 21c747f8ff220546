import assert from "node:assert/strict";
import { mkdir, mkdtemp, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseDocument } from "yaml";
import { planNamespaceRemoval } from "../../../core/installs/removal.ts";
import { NOT_READ } from "../../../core/report/change.ts";
import { nodeSubject } from "../../../core/report/subject.ts";
import { findUnreviewedChanges } from "../../../core/reviewed/changes.ts";
import { findUnreviewedHarm } from "../../../core/reviewed/harms.ts";
import { INSTALL } from "../../../features/nodeservice/objects.ts";
import { reportNodes } from "../../../features/thresholds/report-nodes.ts";
import { NODES, refTo } from "../../../kube/collections.ts";
import { finding } from "../../../planner/findings.ts";
import { reviewedOf, underReview } from "../../../planner/reviewed.ts";
import { wasSeen } from "../../../programs/cli/apply/stack.ts";
import { readPlanFile, savedStackFor, writePlanFile } from "../../../programs/cli/saved-plan/file.ts";
import { findUnreviewedResources, plannedResources } from "../../../programs/cli/saved-plan/resources.ts";
import { openPlan } from "../../../programs/cli/saved-plan/stack-plan.ts";
import { plainConfig } from "../../../programs/cli/stack/config.ts";
import { allStacks } from "../../../programs/cli/stack/names.ts";
import { needsEngine } from "../../../programs/cli/stack/own-program.ts";
import { checkout } from "../../../sandbox/tools/install.js";
import { reportText, stackContext } from "../../support/reports.js";

const textOf = (findings) => reportText({ changes: [], findings });

describe("what a reviewed plan lets through", () => {
  const change = (node, more) => ({ object: refTo(NODES, node), slot: "metadata.labels.k", to: "new", ...more });
  const changesRefused = (shown, now) =>
    textOf(findUnreviewedChanges(now, reviewedOf({ changes: shown, findings: [] })));

  it("is a record only on an object that it shows, and any old value that the reader could not see", () => {
    const record = (node) => change(node, { slot: "metadata.annotations[berth/ledger]", cause: "record" });
    assert.match(
      changesRefused([change("a")], [record("a"), record("b")]),
      /^The reviewed plan does not show .* on: b\.$/,
    );
    assert.equal(changesRefused([change("a", { from: NOT_READ })], [change("a", { from: "100Mi" })]), "");
    assert.match(changesRefused([change("a", { from: NOT_READ })], [change("a", { to: "other" })]), /but now/);
  });

  it("is no other secret, and a refusal shows neither", () => {
    const text = changesRefused([change("a", { from: "hushed", isSecret: true })], [change("a", { from: "open" })]);
    assert.match(text, /shows label k: \[secret\] → \[secret\], but now/);
    assert.doesNotMatch(text, /hushed/);
  });

  const pods = (...names) => ({ type: "pods", kind: "Deployment", namespace: "a", name: "cart", pods: names });
  const about = (code, subject, values = {}) => ({ ...finding(code, values), subjects: [subject] });
  const evicts = (...names) => about("taintEvicts", pods(...names), { taint: "t:NoExecute" });
  const harmRefused = (shown, now) =>
    findUnreviewedHarm(now, reviewedOf({ changes: [], findings: shown }))
      .map(({ code }) => code)
      .slice(1);

  it("is as many pods of a workload as it shows, and no more", () => {
    assert.deepEqual(harmRefused([evicts("x", "y")], [evicts("z")]), []);
    assert.deepEqual(harmRefused([evicts("x", "y")], [evicts("x", "z"), evicts("w")]), ["taintEvicts", "taintEvicts"]);
  });

  it("is no harm that the reader had to skip, with or without need of consent", () => {
    const excluded = (daemonSet) => about("daemonSetExcluded", nodeSubject("a"), { daemonSet });
    const shown = [finding("skippedSafetyCheck", {}), excluded("a/logs")];
    assert.deepEqual(harmRefused(shown, [excluded("a/logs"), about("podsWillMove", pods("x"))]), []);
    assert.deepEqual(harmRefused(shown, [excluded("a/dns"), evicts("x")]), ["daemonSetExcluded", "taintEvicts"]);
  });

  it("is no restart of a Ceph that has become unhealthy, and no outage of a service", () => {
    const now = [
      finding("cephIsUnhealthy", { health: "HEALTH_ERR", problems: [] }),
      about("serviceGoesDown", pods("x")),
    ];
    assert.deepEqual(harmRefused([], now), ["cephIsUnhealthy", "serviceGoesDown"]);
    assert.deepEqual(harmRefused(now, now), []);
  });

  it("is the end of a threshold's undo on a node that has restarted already", () => {
    const state = { wanted: {}, dropped: { "memory.available": "750Mi" }, restored: {}, isRecorded: true };
    const undo = (name, value) =>
      reportNodes([{ ...state, node: { metadata: { name } }, inEffect: { hard: { "memory.available": value } } }])
        .changes;
    assert.equal(changesRefused(undo("a", "750Mi"), undo("a", "100Mi")), "");
    assert.match(changesRefused(undo("a", "750Mi"), undo("b", "100Mi")), /does not show .* on: b\./);
  });

  it("is a namespace that stays, where the deployer could tell that it is empty and the reader could not", () => {
    const removal = (unlisted, reviewed) =>
      planNamespaceRemoval(INSTALL, { objects: [], unlisted }, { owner: "berth/test", reviewed });
    const [blind, seeing] = [removal(["secrets"]), removal([])].map(reviewedOf);
    assert.deepEqual([removal([], blind).fate, removal([], seeing).fate], ["disown", "delete"]);
    assert.deepEqual(findUnreviewedChanges(removal([], blind).changes, blind), []);
  });

  it("is its own cluster, owner and settings", () => {
    const settings = { pools: { a: { taints: ["x", "y"], rack: null } } };
    const own = { component: "berth", clusterUid: "test", owner: "berth/test", settings: JSON.stringify(settings) };
    const refuses = (other, given, pattern) =>
      assert.throws(
        () => underReview(stackContext(), given, [{ ...own, ...other }]),
        ({ findings }) => pattern.test(textOf(findings)),
      );
    assert.equal(underReview(stackContext(), { pools: { a: { taints: ["x", "y"] } } }, [own]).reviewed, own);
    refuses({ clusterUid: "other" }, settings, /for another cluster/);
    refuses({ owner: "berth/dev" }, settings, /is for berth\/dev, and this stack is berth\/test/);
    refuses({}, { pools: { a: { taints: ["x", "z"] } }, odf: false }, /: berth:pools.a.taints\[1\], berth:odf\./);
  });

  it("is another provider's resource with the inputs that it shows, but for unknown ones and a generated name", () => {
    const type = "kubernetes:core/v1:ConfigMap";
    const planned = (op, inputs) => {
      const steps = [{ op, type, urn: `urn:pulumi:a::b::${type}::own`, new: { custom: true, inputs } }];
      return plannedResources({ reports: [], steps }, { components: [], formerObjects: [] });
    };
    const unknown = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
    const shown = planned("create", { metadata: { name: "own-0123abcd" }, data: { k: "1" }, later: unknown });
    const now = { metadata: { name: "own-4567cdef" }, data: { k: "1" }, later: "known" };
    assert.deepEqual(findUnreviewedResources(planned("create", now), shown), []);
    assert.match(findUnreviewedResources(planned("create", { ...now, data: { k: "2" } }), shown)[0], /plan in data\.$/);
    assert.match(findUnreviewedResources(planned("replace", now), shown)[0], /does not show ConfigMap .*: replace/);
  });

  it("is no run whose provider has not held each component against it", () => {
    const plan = { components: [{ component: "berth", clusterUid: "one" }] };
    const report = { component: "berth", cluster: { uid: "one" }, isUnderReview: true };
    const runs = [[report], [], [{ ...report, isUnderReview: undefined }], [{ ...report, component: "other" }]];
    assert.deepEqual(
      runs.map((reports) => wasSeen(plan, { reports })),
      [true, false, false, false],
    );
  });
});

describe("the files of a fleet", () => {
  let root;
  beforeEach(async () => (root = await mkdtemp(join(tmpdir(), "berth-plan-"))));
  afterEach(() => rm(root, { recursive: true }));

  it("are no plan if they are cut off, edited or from a newer berth", async () => {
    const [path, stacks] = [join(root, "plan.json"), [{ stack: "acme/prod", verdict: "refused", shown: [] }]];
    await writePlanFile(path, stacks);
    assert.deepEqual(readPlanFile(path), stacks);
    const text = await readFile(path, "utf8");
    for (const [edited, pattern] of [
      [text.slice(0, -9), /is damaged/],
      [text.replace("refused", "changes"), /is damaged/],
      [text.replace('"format": 1', '"format": 2'), /from a newer berth/],
    ]) {
      await writeFile(path, edited);
      assert.throws(() => readPlanFile(path), pattern);
    }
    assert.throws(() => savedStackFor("dev", stacks), /not for this stack, but for acme\/prod/);
    await assert.rejects(openPlan("prod", savedStackFor("prod", stacks)), /its review was refused/);
  });

  it("stand for an organisation's stacks too, but not for two of one name", async () => {
    await writeFile(join(root, "Pulumi.yaml"), "name: berth");
    const listed = (...names) => allStacks({ workDir: root, listStacks: async () => names.map((name) => ({ name })) });
    assert.deepEqual(await listed("acme/edge-10", "edge-9", "acme/dev"), ["acme/dev", "edge-9", "acme/edge-10"]);
    await assert.rejects(listed("prod", "acme/prod"), /prod, acme\/prod would read the same stack file/);
    await writeFile(join(root, "Pulumi.edge-31.yaml"), "config: {}");
    assert.deepEqual(await listed("prod"), ["edge-31", "prod"], "a file with no stack is not passed over");
  });

  it("are read without Pulumi only where it would read them alike", () => {
    const read = (line, more = "") => plainConfig(parseDocument(`${more}config:\n  ${line}`));
    assert.deepEqual(read('berth:a: { z: [750Mi, 3, "010"], b: true }\n  berth:b: false\n  berth:c: x=y:NoSchedule'), {
      "berth:a": { value: '{"b":true,"z":["750Mi",3,"010"]}' },
      "berth:b": { value: "false" },
      "berth:c": { value: "x=y:NoSchedule" },
    });
    const values = [
      "010",
      "1_000",
      "1.10",
      "2026-01-15",
      "null",
      "",
      "{}",
      "{ secure: x }",
      "{ 1: x }",
      "{ k }",
      "!!str x",
    ];
    for (const value of [...values, "[&x a, *x]", "{ <<: { k: v } }"])
      assert.equal(read(`berth:a: ${value}`), undefined, value);
    assert.deepEqual([read("pools: x"), read("berth:a: x", "environment: [a]\n")], [undefined, undefined]);
  });

  it("are reviewed with no engine only where berth's program is all that runs, and all that has run", async () => {
    await mkdir(join(root, "node_modules"));
    await symlink(checkout, join(root, "node_modules", "pulumi-berth"));
    const project = { root, file: "Pulumi.yaml", main: "index.js", plugins: { providers: [{ name: "berth" }] } };
    const template = await readFile(join(checkout, "templates/project/index.js"), "utf8");
    async function needs({ program = template, file = "config: {}", resources = [] }) {
      await Promise.all([writeFile(join(root, "index.js"), program), writeFile(join(root, "Pulumi.a.yaml"), file)]);
      return needsEngine(project, "a", { pools: {} }, { resources });
    }
    assert.equal(await needs({ program: `// Ours.\n${template}` }), false);
    assert.equal(await needs({ program: `${template}await import("./more.js");` }), true);
    assert.equal(await needs({ file: "environment: [clusters/a]" }), true);
    assert.equal(await needs({ resources: [{ urn: "urn:pulumi:a::berth::kubernetes:core/v1:ConfigMap::own" }] }), true);
  });
});
