import assert from "node:assert/strict";
import { findBlockedDrains, readDrain } from "../../../core/guards/budgets.ts";
import { findingText } from "../../../core/report/text.ts";
import { Checks } from "../../../core/steps/checks.ts";
import { inWords } from "../../../planner/findings.ts";
import { assessed, EVICTING, inBrief, metadataOf, mockApi, node, pod, same, tainted } from "../../support/impact.js";

const budget = (id, [disruptionsAllowed, currentHealthy, desiredHealthy], spec) => ({
  metadata: metadataOf(id),
  spec: { selector: { matchLabels: { app: "web" } }, ...spec },
  status: { disruptionsAllowed, currentHealthy, desiredHealthy },
});
const web = (number, nodeName, options) => pod(`app/web-${number}`, nodeName, {}, { owner: "web", ...options });

async function drainOfA(Pod, ...PodDisruptionBudget) {
  const drain = await readDrain(mockApi({ Pod, PodDisruptionBudget }), new Set(["a"]), undefined, new Checks());
  return findBlockedDrains(drain).map(inWords);
}

describe("disruption budgets", () => {
  it("get a warning, with the numbers, where a NoExecute taint evicts more pods than they allow", async () => {
    const warningsFor = async (allowed) => {
      const Pod = [web(1, "a"), web(2, "a"), web(3, "b")];
      const PodDisruptionBudget = [budget("app/web", [allowed, 3, 3 - allowed]), budget("other/web", [0, 0, 1])];
      const found = await assessed([tainted("a", EVICTING), same(node("b"))], { Pod, PodDisruptionBudget });
      return found.filter(({ level }) => level === "warning").map(findingText);
    };
    assert.match((await warningsFor(1)).join(), /^PodDisruptionBudget app\/web allows 1 disruption\..* 2 Ready pods/);
    assert.deepEqual(await warningsFor(2), []);
  });

  it("get a warning where they allow no disruption of a pod on a node that is drained", async () => {
    const [warning] = await drainOfA([web(1, "a"), web(2, "b")], budget("app/web", [0, 2, 2]));
    assert.match(findingText(warning), /app\/web .* 2 healthy pods and 2 needed.*Deployment app\/web, 1 pod on a/);
    assert.deepEqual(await drainOfA([web(1, "a"), web(2, "a")], budget("app/web", [1, 2, 1])), []);
    assert.deepEqual(
      await drainOfA([web(1, "b"), web(2, "a", { kind: "DaemonSet" })], budget("app/web", [0, 2, 2])),
      [],
    );
  });

  it("hold a pod that is not Ready only while they are not met, and their policy says so", async () => {
    const sick = [{ ...web(1, "a"), status: { phase: "Running" } }];
    assert.equal((await drainOfA(sick, budget("app/web", [0, 1, 2]))).length, 1);
    assert.deepEqual(await drainOfA(sick, budget("app/web", [0, 2, 2])), []);
    assert.deepEqual(
      await drainOfA(sick, budget("app/web", [0, 1, 2], { unhealthyPodEvictionPolicy: "AlwaysAllow" })),
      [],
    );
  });

  it("block a drain when two of them cover one pod, whatever they allow", async () => {
    const found = await drainOfA([web(1, "a")], budget("app/one", [1, 1, 0]), budget("app/two", [1, 1, 0]));
    assert.deepEqual(found.map(inBrief), ["warning budgetsOverlap: Deployment app/web, 1 pod on a"]);
  });
});
