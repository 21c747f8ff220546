import assert from "node:assert/strict";
import { cp } from "node:fs/promises";
import { join } from "node:path";
import { parse } from "yaml";
import { Cluster } from "../sandbox/cluster/cluster.ts";
import { installPlatform } from "../sandbox/platform.ts";
import { checkout } from "../sandbox/tools/install.js";
import { readProjectFile } from "../test/support/berth.js";
import { medians, report, seconds, time } from "./measure.js";

/** The cluster and the stack of `npm start`: ODF, kept add-ons, services, the nodeservice, the keeper and a smoke test. */
export async function devStack(fleet) {
  const cluster = await Cluster.on(fleet.plane);
  try {
    await cluster.reset({ odf: {} });
    await installPlatform(cluster);
    const stack = await fleet.stack(parse(await readProjectFile("Pulumi.dev.yaml")).config);
    await cp(join(checkout, "stacks/base.yaml"), join(stack.directory, "stacks/base.yaml"));
    const peer = await fleet.peerStack();
    for (const { up } of [stack, peer]) await seconds(up);
    await cluster.settled();
    assert.equal((await fleet.node("infra-1")).metadata.labels.tier, "infra");

    const expecting = (which) => () => seconds(() => which.preview({ args: ["--expect-no-changes"] }));
    const { berth, empty } = await medians({ berth: expecting(stack), empty: expecting(peer) }, 5);
    const what = "pulumi preview, nothing to change, the sandbox's dev stack, against an empty program";
    report(what, `${time(berth)} and ${time(empty)}`, berth / empty, { atMost: 3 });
  } finally {
    await cluster.stopStandIns();
  }
}
