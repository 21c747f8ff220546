import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { useCluster } from "../support/cluster.js";
import { fails, NO_PREVIEW, snapshot, succeeds, writesNothing } from "../support/snapshot.js";
import { newStack } from "../support/stack.js";

const IMPORTS = `import * as command from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import { Berth, NodePools, NodeService } from "pulumi-berth";
const on = (nodes, labels) => ({ pools: { p: { nodes, labels } } });`;

describe("the components of one program", () => {
  let cluster, stack, original;
  const become = (source) => writeFile(join(stack.directory, "index.ts"), `${IMPORTS}\n${source}`);
  const upWith = (source) => become(source).then(() => stack.up(NO_PREVIEW));
  const refused = (source, ...patterns) => writesNothing(cluster, () => fails(upWith(source), ...patterns));
  const labelsOn = async (name, ...keys) => {
    const { labels } = (await cluster.node(name)).metadata;
    return keys.map((key) => labels[key]);
  };

  before(async () => {
    cluster = await useCluster({ nodes: [{ name: "a" }, { name: "b" }] });
    original = await snapshot(cluster);
    stack = await newStack(cluster, {}, { program: IMPORTS });
    await succeeds(upWith('new NodePools("old", on("a", { kept: "1", dropped: "1" }));'));
  });

  it("refuse a rename that also drops an entry, which no preview would show", () =>
    refused(
      'new NodePools("new", on("a", { kept: "1" }));',
      /old is no longer in the program.*labels\.dropped on Node a/,
    ));

  it("take that rename with an alias, and show what it drops", async () => {
    const output = await succeeds(
      upWith('new NodePools("new", on("a", { kept: "1" }), { aliases: [{ name: "old" }] });'),
    );
    assert.match(output, /label dropped: 1 → \(none\)/);
    assert.deepEqual(await labelsOn("a", "kept", "dropped"), ["1", undefined]);
  });

  it("may be joined by one that waits for another, whose value the preview does not know, or whose nodes are to come", async () => {
    await become(`const first = new NodePools("new", on("a", { kept: "2" }));
      const read = new command.local.Command("read", {
        create: "kubectl get node a --output jsonpath={.metadata.labels.kept}",
      }, { dependsOn: first });
      new Berth("second", on("b", { copied: read.stdout }));
      const joins = new pulumi.ComponentResource("test:index:NodeGroup", "group");
      new command.local.Command("joins", {
        create: "kubectl label node b joined=yes",
        delete: "kubectl label node b joined-",
      }, { parent: joins });
      new NodePools("third", { pools: { p: { selector: "joined", labels: { late: "1" } } } }, { dependsOn: joins });`);
    const output = await succeeds(stack.up());
    assert.match(output, /not known yet, so berth cannot plan yet[^]*label copied: \(none\) → 2/);
    assert.match(output, /may not exist until the component's dependencies are created/);
    assert.deepEqual(await labelsOn("b", "copied", "late"), ["2", "1"]);
  });

  it("are all undone by a destroy that runs the program and refreshes", async () => {
    await succeeds(stack.destroy({ args: ["--skip-preview", "--run-program", "--refresh"] }));
    assert.deepEqual(await snapshot(cluster), original);
  });

  it("are refused if two have one name, or both run the nodeservice", async () => {
    const previewOf = (source) => become(source).then(stack.preview);
    await fails(previewOf('new NodePools("x", on("a", {})); new NodeService("x");'), /Two components .* are called x/);
    await fails(previewOf('new NodeService("x"); new NodeService("y");'), /both run the nodeservice/);
  });
});
