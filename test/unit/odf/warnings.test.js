import assert from "node:assert/strict";
import { ApiError } from "../../../base/errors.ts";
import { isRefusal } from "../../../core/report/finding.ts";
import { freshInstall } from "../../../sandbox/stand-ins/odf/fresh-install.ts";
import { memoryWorld, odfStack } from "../../support/odf-world.js";

const pools = (odf) => ({ p: { selector: "x", taints: "x:NoSchedule", odf } });

async function warnings(world, settings) {
  const { findings } = await odfStack(world).plan(settings);
  return findings.filter(({ level }) => level === "warning").map(({ code, values }) => [code, values]);
}

function worldWithCeph(listClusters) {
  const world = memoryWorld(freshInstall({}));
  const { list } = world.api;
  world.api.list = async (from, options) => (from.kind === "CephCluster" ? listClusters() : list(from, options));
  return world;
}

describe("a pool that is to host ODF", () => {
  const ceph = (health, namespace = "openshift-storage") => ({
    metadata: { name: "ceph", namespace },
    status: { ceph: { health, details: { OSD_DOWN: { message: "2 osds down" } } } },
  });

  it("gets a warning where there is no ODF, or berth is to leave it alone", async () => {
    const none = { api: { list: async () => [], versionsOf: async () => [] } };
    assert.deepEqual(await warnings(none, { pools: pools("host") }), [["nothingToHost", { pool: "p", isOff: false }]]);
    assert.deepEqual(await warnings(none, { pools: pools("mount") }), []);
    assert.deepEqual(await warnings(memoryWorld(freshInstall({})), { pools: pools("host"), odf: false }), [
      ["nothingToHost", { pool: "p", isOff: true }],
    ]);
  });

  it("gets a warning if that restarts the daemons of a Ceph that is not healthy", async () => {
    const world = worldWithCeph(() => [ceph("HEALTH_WARN")]);
    assert.deepEqual(await warnings(world, { pools: pools("host") }), [
      ["cephIsUnhealthy", { health: "HEALTH_WARN", problems: ["2 osds down"] }],
    ]);
    assert.deepEqual(await warnings(world, { pools: pools("mount") }), []);
    await odfStack(world).up({ pools: pools("host") });
    assert.deepEqual(await warnings(world, { pools: pools("host") }), []);
  });

  it("is refused if that restarts the daemons of a Ceph at HEALTH_ERR", async () => {
    const stack = odfStack(worldWithCeph(() => [ceph("HEALTH_ERR")]));
    const refusals = async (odf) => (await stack.plan({ pools: pools(odf) })).findings.filter(isRefusal);
    const [{ code, consent, values }] = await refusals("host");
    assert.deepEqual([code, consent, values], ["cephIsFailing", "stranding", { problems: ["2 osds down"] }]);
    assert.deepEqual(await refusals("mount"), []);
  });

  it("gets none for a healthy Ceph, or for another than ODF's", async () => {
    const world = worldWithCeph(() => [ceph("HEALTH_OK"), ceph("HEALTH_ERR", "rook-ceph")]);
    assert.deepEqual(await warnings(world, { pools: pools("host") }), []);
    await odfStack(world).up({ pools: pools("host") });
  });

  it("is told if Ceph's health may not be read", async () => {
    const world = worldWithCeph(() => Promise.reject(new ApiError(403, "not allowed")));
    assert.deepEqual(await warnings(world, { pools: pools("host") }), [
      ["cephHealthUnknown", { reason: "not allowed" }],
    ]);
    assert.deepEqual(await warnings(world, { pools: pools("mount") }), []);
  });
});
