import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { berth } from "../test/support/berth.js";
import { manyNodes } from "../test/support/cluster.js";
import { JOB } from "./fleet.js";
import { assertRestored, jobWith } from "./floor.js";
import { amount, medians, report, scaled, seconds, time } from "./measure.js";

const NODES = manyNodes(scaled(200));

/** Each pool has a value of its own for the job's label, annotation and taint. */
function configOf(selectors, more) {
  const pools = Object.entries(selectors).map(([name, selector]) => {
    const { labels, annotations, taint } = jobWith(name);
    return [name, { selector, labels: { ...labels, ...more }, annotations, taints: [taint] }];
  });
  return { pools: Object.fromEntries(pools) };
}

/** Times a command, and checks what it printed. */
async function printing(pattern, start) {
  let command;
  const taken = await seconds(() => (command = start()));
  assert.match((await command).output, pattern);
  return taken;
}

/** A stack's life, from its first `up` to its destroy. `poolOf` names a node's pool. */
async function commandsOn(fleet, selectors, poolOf) {
  const stack = await fleet.stack(configOf(selectors));
  const named = ["--stack", stack.name];
  const last = NODES.at(-1).name;
  return {
    async "pulumi up"() {
      await stack.configure(configOf(selectors));
      const taken = await seconds(stack.up);
      for (const { metadata, spec } of await fleet.list("/api/v1/nodes")) {
        const { taint, ...maps } = jobWith(poolOf(metadata.name));
        assert.partialDeepStrictEqual({ metadata, spec }, { metadata: maps, spec: { taints: [taint] } });
      }
      return taken;
    },
    "pulumi preview": () => seconds(() => stack.preview({ args: ["--expect-no-changes"] })),
    "berth status": () =>
      printing(new RegExp(`${JOB.taint.key}=${poolOf(last)}`), () => berth(stack, ["status", ...named])),
    "berth drift": () => seconds(() => berth(stack, ["drift", ...named])),
    async "berth init"() {
      const project = await fleet.stack({});
      const taken = await seconds(() => berth(project, ["init", "--context", fleet.context, "--stack", "adopted"]));
      assert.match(await readFile(join(project.directory, "Pulumi.adopted.yaml"), "utf8"), new RegExp(poolOf(last)));
      return taken;
    },
    async "berth review"() {
      await stack.configure(configOf(selectors, { team: "platform" }));
      return printing(/label team: \(none\) → platform/, () => berth(stack, ["review", ...named]));
    },
    async "pulumi destroy"() {
      const taken = await seconds(stack.destroy);
      await assertRestored(fleet, NODES.length);
      return taken;
    },
  };
}

export async function manyPools(fleet) {
  await fleet.reset(NODES);
  const own = Object.fromEntries(NODES.map(({ name }) => [name, `kubernetes.io/hostname=${name}`]));
  const shapes = {
    many: await commandsOn(fleet, own, (node) => node),
    one: await commandsOn(fleet, { everything: JOB.selector }, () => "everything"),
  };
  const steps = Object.entries(shapes).flatMap(([shape, commands]) =>
    Object.entries(commands).map(([command, measure]) => [`${shape} ${command}`, measure]),
  );
  const times = await medians(Object.fromEntries(steps));
  for (const command of Object.keys(shapes.one)) {
    const [many, one] = [times[`many ${command}`], times[`one ${command}`]];
    const what = `${command}, ${amount(NODES.length, "pools")} of one node, against one pool of them all`;
    report(what, `${time(many)} and ${time(one)}`, many / one);
  }
}
