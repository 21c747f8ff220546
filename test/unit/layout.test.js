import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CHECK_FINDINGS } from "../../core/steps/checks.ts";
import { GUARD_FINDINGS } from "../../core/guards/findings.ts";
import { OVERLAY_FINDINGS } from "../../core/overlay/findings.ts";
import { ADD_ON_FINDINGS } from "../../features/addons/index.ts";
import { NODESERVICE_FINDINGS } from "../../features/nodeservice/index.ts";
import { POOL_FINDINGS } from "../../features/pools/index.ts";
import { THRESHOLD_FINDINGS } from "../../features/thresholds/index.ts";
import { checkout } from "../../sandbox/tools/install.js";

describe("the source", () => {
  it("names no add-on in the planner or below the features", () => {
    const files = globSync("{planner,core,kube,base}/**/*.ts", { cwd: checkout });
    assert.ok(files.length > 50);
    assert.deepEqual(
      files.filter((file) => /odf|ceph|\brook/i.test(readFileSync(join(checkout, file), "utf8"))),
      [],
    );
  });

  it("gives each finding a code of its own", () => {
    const core = [CHECK_FINDINGS, GUARD_FINDINGS, OVERLAY_FINDINGS];
    const codes = [...core, ADD_ON_FINDINGS, NODESERVICE_FINDINGS, POOL_FINDINGS, THRESHOLD_FINDINGS].flatMap(
      Object.keys,
    );
    assert.deepEqual(
      codes.filter((code, index) => codes.indexOf(code) !== index),
      [],
    );
  });
});
