import { join } from "node:path";
import { checkout } from "../sandbox/tools/install.js";
import { BERTH_JOB, JOB } from "./fleet.js";
import { medians, report, seconds, time } from "./measure.js";

export const berthIn =
  (stack, ...args) =>
  () =>
    stack.run("node", [join(checkout, "dist/cli/main.js"), ...args]);

async function applied(fleet, size) {
  await fleet.reset(size);
  const stack = await fleet.stack(BERTH_JOB);
  await seconds(stack.up);
  await fleet.assertJobDone(size);
  return stack;
}

export async function preview(fleet) {
  for (const [size, atMost] of [
    [10, 1.5],
    [5000, 2],
  ]) {
    const [stack, peer] = [await applied(fleet, size), await fleet.peerStack()];
    await seconds(peer.up);
    const expecting = (which) => () => seconds(() => which.preview({ args: ["--expect-no-changes"] }));
    const { berth, empty } = await medians({ berth: expecting(stack), empty: expecting(peer) }, 5);
    report(
      `pulumi preview, nothing to change, ${size} nodes, against an empty program`,
      `${time(berth)} and ${time(empty)}`,
      berth / empty,
      { atMost },
    );
  }
}

export async function commands(fleet) {
  for (const size of [10, 5000]) {
    const stack = await applied(fleet, size);
    const named = ["--stack", stack.name];
    const { kubectl, ...ours } = await medians({
      kubectl: () =>
        seconds(() =>
          stack.run("sh", ["-c", "kubectl get nodes -o json > /dev/null"], { env: { KUBECACHEDIR: stack.directory } }),
        ),
      "status --context": () => seconds(berthIn(stack, "status", "--context", fleet.context)),
      "status --stack": () => seconds(berthIn(stack, "status", ...named)),
      drift: () => seconds(berthIn(stack, "drift", ...named)),
      init: async () =>
        seconds(berthIn(await fleet.stack({}), "init", "--context", fleet.context, "--stack", "adopted")),
    });
    await stack.configure({ pools: { all: { ...BERTH_JOB.pools.all, labels: { ...JOB.labels, more: "yes" } } } });
    Object.assign(ours, await medians({ review: () => seconds(berthIn(stack, "review", ...named)) }));
    ours["pulumi destroy"] = await seconds(stack.destroy);

    report(
      `Other commands, ${size} nodes`,
      Object.entries(ours)
        .map(([name, taken]) => `${name} ${time(taken)}`)
        .join(", "),
    );
    for (const name of size === 5000 ? ["status --context", "status --stack"] : []) {
      report(
        `  berth ${name} against kubectl get nodes -o json`,
        `${time(ours[name])} and ${time(kubectl)}`,
        kubectl / ours[name],
        { atLeast: 3 },
      );
    }
  }
}
