import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { berth } from "../support/berth.js";
import { useCluster } from "../support/cluster.js";
import { newLogin } from "../support/logins.js";
import { fails, NO_PREVIEW, snapshot, succeeds, writesNothing } from "../support/snapshot.js";
import { newStack } from "../support/stack.js";

describe("a stack whose inline credentials expire [long]", () => {
  const SETTINGS = {
    pools: { p: { nodes: "a", labels: { tier: "infra" } } },
    smokeTests: { login: "kubectl config current-context >> runs.txt" },
  };
  let cluster, stack, original, login;

  async function logInAs(context, settings = SETTINGS, prompt = undefined) {
    await login?.expire();
    login = await newLogin(cluster, context, prompt);
    await stack.configure({ ...settings, ...login.config });
  }

  before(async () => {
    cluster = await useCluster({ nodes: [{ name: "a" }] });
    original = await snapshot(cluster);
    stack = await newStack(cluster, {}, { kubeconfig: "/nowhere" });
    await logInAs("first");
    await succeeds(stack.up(NO_PREVIEW));
  });

  it("has no changes with new ones under another context, in a review, a refresh or an up", async () => {
    await logInAs("second", SETTINGS, "Enter the code ABCD");
    await writesNothing(cluster, async () => {
      const { stdout, output } = await berth(stack, ["review", "--format", "json"]);
      assert.equal(JSON.parse(stdout).verdict, "unchanged", output);
      assert.match(output, /Enter the code ABCD/, "a credential plugin's prompt is passed on");
      await succeeds(stack.up({ args: ["--skip-preview", "--refresh", "--expect-no-changes"] }));
    });
  });

  it("runs a smoke test again only for a change, and then with the newest", async () => {
    await logInAs("third", { ...SETTINGS, smokeTests: { login: `${SETTINGS.smokeTests.login} # edited` } });
    await succeeds(stack.up(NO_PREVIEW));
    assert.equal(await readFile(join(stack.directory, "runs.txt"), "utf8"), "first\nthird\n");
  });

  it("is destroyed through the user's context of that name, never the current one, when those in its config have expired too", async () => {
    await login.expire();
    const destroyAs = async (context) =>
      stack.destroy({ ...NO_PREVIEW, env: { KUBECONFIG: (await newLogin(cluster, context)).path } });
    // The claims have had no update since the first context, and still know the latest.
    await fails(destroyAs("a-copy"), /does not accept the credentials of context "third"/, /Any credentials/);
    assert.match(await succeeds(destroyAs("third")), /so berth uses others/);
    assert.deepEqual(await snapshot(cluster), original);
  });
});
