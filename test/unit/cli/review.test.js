import assert from "node:assert/strict";
import { nodeSubject } from "../../../core/report/subject.ts";
import { collection, DEPLOYMENTS, NODES, refTo } from "../../../kube/collections.ts";
import { finding as findingOf } from "../../../planner/findings.ts";
import { comment, MARKER } from "../../../programs/cli/review/comment.ts";
import { failuresIn, reviewOf } from "../../../programs/cli/review/review.ts";

const DRIVERS = collection("csi.ceph.io/v1", "Driver", "drivers");
const urnOf = (type, name) => `urn:pulumi:prod::berth::berth:index:Berth$${type}::${name}`;
const CLAIMS = urnOf("berth:index:Claims", "berth-claims");
const DAEMON_SET = urnOf("kubernetes:apps/v1:DaemonSet", "berth-nodeservice-pods");
const applied = { settings: JSON.stringify({ smokeTests: { same: "true", edited: "echo 1" } }) };
const STACK = {
  name: "prod",
  components: [{ component: "berth", applied, anchors: [CLAIMS] }],
  formerObjects: [DAEMON_SET],
};

const label = (node, key, to, from) => ({
  object: refTo(NODES, node),
  slot: `metadata.labels.${key}`,
  from,
  to,
  cause: "wanted",
});
const finding = (code, subjects, values = {}) => ({ ...findingOf(code, values), subjects });
const report = (more) => ({ component: "berth", settings: "{}", changes: [], findings: [], ...more });
const previewOf = ({ reports = [report()], steps = [], errors = [] }) => ({ reports, steps, errors });
const review = (preview, lastUp = []) => reviewOf(STACK, previewOf(preview), lastUp);

function step(op, urn, inputs = {}) {
  const type = urn.split("::")[2].split("$").at(-1);
  return { op, urn, type, [op === "delete" ? "old" : "new"]: { custom: true, inputs } };
}

describe("the review of a preview", () => {
  it("starts with the worst verdict, and counts what each stack's change does", () => {
    const allowed = (each) => ({ ...each, level: "warning" });
    const cart = { type: "pods", kind: "Deployment", namespace: "a", name: "cart", pods: ["x", "y"] };
    const workloads = ["rbd", "cephfs", "mon"].map((name) => ({ type: "workload", kind: "Deployment", name }));
    const findings = [
      allowed(finding("taintEvicts", [cart], { taint: "a:NoExecute" })),
      allowed(finding("restartEndsMisplacedPods", [{ type: "pod", namespace: "a", name: "x", node: "n1" }])),
      allowed(finding("labelsReboot", [nodeSubject("n1")], { to: "infra" })),
      finding("odfRestarts", workloads),
    ];
    const drift = label("n3", "tier", "d");
    const changes = [
      ...[label("n1", "tier", "a"), label("n2", "tier", "a"), label("n2", "team", "b"), drift],
      { ...label("n4", "ledger", "new record"), cause: "record" },
      { ...label("", "", { key: "a" }), slot: "spec.nodePlugin.tolerations(a)", object: refTo(DRIVERS, "rbd") },
      { ...label("", "", "infra"), slot: "spec.nodeSelector.tier", object: refTo(DEPLOYMENTS, "router") },
    ];
    const reviews = [{ ...review({}), stack: "dev" }, review({ reports: [report({ changes, findings })] }, [drift])];
    const lines = comment(reviews).split("\n");
    assert.equal(lines[0], "## ⚠️ Disruptive, and allowed: `prod`");
    assert.ok(lines.includes("| `dev` | ➖ no changes | 0 | 0 | 0 | 0 | 0 | 0 |"));
    assert.ok(lines.includes("| `prod` | ⚠️ disruptive | 2 | 2 | 3 | 2 | 1 | 1 |"));
    assert.equal(lines.at(-1), MARKER);
  });

  it("gives each object's change to drift or to the change, and groups both", () => {
    const planned = ["a", "b", "c"].flatMap((node) => [label(node, "tier", "infra"), label(node, "rack", "r1")]);
    const lastUp = [label("c", "tier", "infra"), label("d", "tier", "old", "edited"), label("e", "rack", "r1")];
    const reports = [report({ changes: [...planned, label("d", "tier", "new", "edited")] })];
    const { changes, drift } = review({ reports }, lastUp);
    const brief = ({ groups }) => groups.map(({ names, changes }) => `${names}: ${changes.map(({ to }) => to)}`);
    assert.deepEqual([brief(changes), brief(drift)], [["a,b: infra", "a,b,c: r1", "d: new"], ["c: infra"]]);
  });

  it("shows an error of the engine only where no report explains it", () => {
    const codesWith = (findings) =>
      review({ reports: [report({ findings })], errors: ["no"] }).findings.map(({ code }) => code);
    assert.deepEqual(codesWith([]), ["engineFailed"]);
    assert.deepEqual(codesWith([finding("selectorNeverMatched", [], { pool: "a" })]), ["selectorNeverMatched"]);

    const failuresWith = (reports) => failuresIn(previewOf({ reports, errors: ["wrapped: a typo"] }));
    assert.deepEqual(failuresWith([]), ["wrapped: a typo"]);
    assert.deepEqual(failuresWith([report(), report({ error: "a typo" })]), ["a typo"]);
  });

  it("lists other providers' changes, but no smoke test that only runs again and no object that 0.1.0 hands over", () => {
    const smokeTest = (name) => step("replace", urnOf("command:local:Command", `berth-smoke-${name}`));
    const reports = [report({ settings: JSON.stringify({ smokeTests: { same: "true", edited: "echo 2" } }) })];
    const steps = [
      ...[smokeTest("same"), smokeTest("edited")],
      ...[step("delete", DAEMON_SET), step("delete", urnOf("berth:index:Overlay", "berth-odf-add"))],
      step("delete", urnOf("kubernetes:core/v1:ConfigMap", "own")),
    ];
    assert.deepEqual(
      review({ steps, reports }).changes.resources.map(({ name }) => name),
      ["berth-smoke-edited", "own"],
    );
  });

  it("warns of a component that has left the program, and not of one that is replaced", () => {
    const steps = [step("delete", CLAIMS)];
    const [{ code, names }] = review({ steps, reports: [] }).findings;
    assert.deepEqual([code, names], ["componentsRemoved", ["berth"]]);
    assert.deepEqual(review({ steps }).findings, []);
  });

  it("gives no figures and no all-clear while a component cannot be planned, whatever its namesake says", () => {
    const steps = ["one", "not known"].map((clusterUid) => step("update", CLAIMS, { component: "berth", clusterUid }));
    const unknown = review({ steps, reports: [report({ cluster: { uid: "one" } })] });
    assert.deepEqual(
      [unknown.verdict, unknown.findings.map(({ code }) => code)],
      ["unknown", ["componentsNotPlanned"]],
    );
    assert.match(comment([unknown]), /Cannot be planned until pulumi up runs[^]*not known yet \| \? \|/);
  });
});
