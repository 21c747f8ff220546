import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { berth } from "../support/berth.js";
import { startBareCluster, until, useCluster } from "../support/cluster.js";
import { newLogin } from "../support/logins.js";
import { NO_PREVIEW, snapshot, succeeds } from "../support/snapshot.js";
import { newStack } from "../support/stack.js";

// The command stands for what makes the western cluster. The stack's config names the eastern one.
const program = ({ login, kubeconfig = "made.stdout", west = "" }) => `
import * as command from "@pulumi/command";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { Berth, NodePools } from "pulumi-berth";

const made = new command.local.Command("cluster", { create: "cat ${login.path}" });
const parent = new pulumi.ComponentResource("test:index:West", "west", {}, {
  providers: [new k8s.Provider("west", { kubeconfig: ${kubeconfig} })],
});
new Berth("west", {
  ${west}
  pools: { p: { nodes: "a", labels: { side: Promise.resolve("west") }, annotations: pulumi.secret({ "hushed-key": "hushed" }) } },
  smokeTests: made.id.apply(() => ({ login: pulumi.secret("kubectl config current-context >> runs.txt") })),
}, { parent });

const east = new NodePools("east", {
  pools: { p: { selector: "zone in (1, 2)", except: ["b"], labels: { side: pulumi.output("east") }, taints: "east:NoSchedule" } },
}, { provider: new k8s.Provider("east", { context: "berth-sandbox" }), retainOnDelete: true, protect: true });
export const placement = east.placements["p"];
`;

describe("a program with a Kubernetes provider for each of two clusters", () => {
  let east, west, stack, login, original, outputs;
  const become = (parts) => writeFile(join(stack.directory, "index.ts"), program({ login, ...parts }));
  const sides = () => Promise.all([east, west].map(async (each) => (await each.node("a")).metadata.labels.side));

  before(async () => {
    const nodes = ["a", "b", "c"].map((name) => ({ name, labels: { zone: name === "c" ? "3" : "1" } }));
    [east, west] = await Promise.all([useCluster({ nodes }), startBareCluster({ nodes, audit: false })]);
    [original, login] = await Promise.all([snapshot(west), newLogin(west, "west")]);
    stack = await newStack(east, {}, { program: program({ login }) });
  });
  after(() => west?.stop());

  it("labels both, though its first preview does not know one's kubeconfig, and keeps a secret Output", async () => {
    const output = await succeeds(stack.up({ args: ["--diff"] }));
    const [preview, update] = output.split(/^Updating /m);
    assert.match(preview, /not known yet, so berth cannot plan yet/);
    assert.match(preview, /label side: \(none\) → east/);
    assert.match(preview, /placement: {[^]*tolerations/);
    assert.match(update, /label side: \(none\) → west/);
    assert.deepEqual(await sides(), ["east", "west"]);
    assert.equal((await west.node("a")).metadata.annotations["hushed-key"], "hushed");
    assert.equal(await readFile(join(stack.directory, "runs.txt"), "utf8"), "west\n");

    const { resources } = await stack.exportState();
    const own = resources.filter(({ type }) => type.startsWith("berth:"));
    assert.doesNotMatch(output + JSON.stringify(own), /hushed/);
    assert.doesNotMatch(JSON.stringify(own), /kubeconfig-/, "State has a path from KUBECONFIG, or a kubeconfig.");
    assert.equal(resources.find(({ urn }) => urn.endsWith("::west-smoke")).inputs.create, "[secret]");
    ({ outputs } = resources.find(({ type }) => type === "pulumi:pulumi:Stack"));
  });

  it("gives a placement that puts a pod on the pool's node", async () => {
    const pods = "/api/v1/namespaces/default/pods";
    const containers = [{ name: "web", image: "stand-in.invalid/web" }];
    await east.create(pods, { metadata: { name: "web" }, spec: { ...outputs.placement, containers } });
    assert.equal(await until("a node", async () => (await east.get(`${pods}/web`)).spec.nodeName), "a");
  });

  it("is reviewed as not known, with no deletion, when a kubeconfig is unknown again", async () => {
    await become({ kubeconfig: `new command.local.Command("new", { create: "true" }).stdout` });
    const { stdout, output } = await berth(stack, ["review", "--format", "json"]);
    const [{ verdict, findings, changes }] = JSON.parse(stdout).stacks;
    assert.equal(verdict, "unknown", output);
    assert.deepEqual(
      findings.map(({ code, names }) => `${code} ${names}`),
      ["componentsNotPlanned west"],
    );
    assert.deepEqual(
      changes.resources.filter(({ operation }) => operation === "delete"),
      [],
    );
  });

  it("is refused where a component names another cluster than its provider", async () => {
    await become({ west: `cluster: { context: "berth-sandbox" },` });
    const { ok, output } = await stack.up(NO_PREVIEW);
    assert.ok(!ok, output);
    assert.match(output, /its Kubernetes provider leads to another one, by context "west"/);
    assert.deepEqual(await sides(), ["east", "west"]);
  });

  it("shows drift with the program's credentials and status with given ones, when those in state have expired", async () => {
    await login.expire();
    const renewed = await newLogin(west, "renamed");
    await become({ kubeconfig: JSON.stringify(renewed.text) });
    login = renewed;
    const commands = [["drift"], ["status", "--stack", "test", "--kubeconfig", login.path]];
    const [drift, status] = await Promise.all(commands.map((args) => succeeds(berth(stack, args))));
    assert.match(drift, /has not drifted since its last pulumi up/);
    assert.match(status, /^a +p .*side=west/m);
  });

  it("is destroyed with them too if the destroy runs the program, but for what is protected", async () => {
    await succeeds(stack.destroy({ args: ["--skip-preview", "--exclude-protected", "--run-program"] }));
    assert.deepEqual(await snapshot(west), original);
    assert.deepEqual(await sides(), ["east", undefined]);
  });

  it("leaves the entries of a component with retainOnDelete", async () => {
    await succeeds(stack.pulumi(["state", "unprotect", "--all", "--yes"]));
    await succeeds(stack.destroy(NO_PREVIEW));
    assert.deepEqual(await sides(), ["east", undefined]);
  });
});
