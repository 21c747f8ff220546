import assert from "node:assert/strict";
import { planLastUp, refreshedDrift } from "../../../programs/cli/stack/last-up.ts";
import { readState } from "../../../programs/cli/stack/state.ts";

describe("drift of the nodeservice, with the settings of the last up", () => {
  const step = (type, spec) => ({ type: `berth:index:${type}`, inputs: { site: { scope: "berth" }, spec } });
  const resources = [step("NodeServiceRollout", { pod: '{"version":"1.0.0"}' }), step("Gate", { settings: "{}" })];
  const stack = { ...readState({ resources }), settings: {} };
  const daemonSet = { urn: "berth:index:Berth$kubernetes:apps/v1:DaemonSet::agent" };

  async function driftOf(change) {
    const changes = [{ kind: "DaemonSet", names: ["agent"], changes: [change] }];
    const reports = [{ scope: "berth", settings: "{}", changes }];
    return [
      ...(await planLastUp(stack, reports)).changes.flatMap((group) => group.changes),
      ...refreshedDrift(stack, { reports, resources: [daemonSet], refreshed: new Map() }),
    ];
  }

  it("is not what a new version of berth changes", async () => {
    assert.deepEqual(await driftOf({ subject: "version", from: "1.0.0", to: "2.0.0" }), []);
  });

  it("is what somebody has edited or taken out, also after a refresh", async () => {
    const edited = { subject: "version", from: "edited", to: "1.0.0" };
    const takenOut = { subject: "spec.template.spec.nodeSelector", to: "{}", note: "drift" };
    for (const change of [edited, takenOut]) assert.deepEqual(await driftOf(change), [change, daemonSet]);
  });
});
