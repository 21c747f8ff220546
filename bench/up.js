import { join } from "node:path";
import { fromConda } from "../sandbox/tools/conda.js";
import { manyNodes } from "../test/support/cluster.js";
import { BERTH_JOB, JOB } from "./fleet.js";
import { againstFloor, jobWith, reportAgainstFloor } from "./floor.js";
import { amount, medians, report, scaled, seconds, time } from "./measure.js";

const [SOME, ALL, ANSIBLE_NODES] = [1000, 5000, 20].map(scaled);
const upOf = (size) => `pulumi up, ${amount(size, "nodes")}`;
const pairs = (map) => Object.entries(map).map((pair) => pair.join("="));
const stateSize = async (stack) => (await stack.pulumi(["stack", "export"])).stdout.length;

/** Times one contender from a fresh start, and checks that it did the job. */
async function contest(fleet, size, start) {
  await fleet.reset(size);
  const taken = await seconds(start);
  await fleet.assertJobDone(size);
  return taken;
}

async function berthUp(fleet, size, afterwards) {
  const stack = await fleet.stack(BERTH_JOB);
  const taken = await contest(fleet, size, stack.up);
  await afterwards?.(stack);
  return taken;
}

export async function growth(fleet) {
  const { ten, some } = await medians({ ten: () => berthUp(fleet, 10), some: () => berthUp(fleet, SOME) });
  report(`${upOf(SOME)} against 10`, `${time(some)} and ${time(ten)}`, some / ten, { atMost: 3 });
}

export async function nodePatch(fleet) {
  let ours;
  const { berth } = await medians({
    berth: () => berthUp(fleet, SOME, async (stack) => (ours = await stateSize(stack))),
  });
  const stack = await fleet.peerStack("peers/node-patch.js");
  const env = { JOB: JSON.stringify({ ...JOB, names: manyNodes(SOME).map(({ name }) => name) }) };
  const peer = await contest(fleet, SOME, () => stack.up({ env }));
  const theirs = await stateSize(stack);
  report(`${upOf(SOME)}, against a NodePatch for each`, `${time(berth)} and ${time(peer)}`, peer / berth, {
    atLeast: 80,
  });
  report("  exported state", `${ours} and ${theirs} bytes`, theirs / ours, { atLeast: 200 });
}

let onNewNodes;

/** Measured once for all the cases that compare something with it. */
const timesOnNewNodes = (fleet) => (onNewNodes ??= fleet.reset(ALL).then(() => againstFloor(fleet, { size: ALL })));

export async function floor(fleet) {
  reportAgainstFloor(upOf(ALL), await timesOnNewNodes(fleet), { up: 1.1, destroy: 1.2 });
}

export async function overwrite(fleet) {
  const before = jobWith("former");
  const { labels, annotations, taint } = before;
  await fleet.reset(manyNodes(ALL, labels).map((node) => ({ ...node, annotations, taints: [taint] })));
  const times = await againstFloor(fleet, { size: ALL, before });
  reportAgainstFloor(`${upOf(ALL)} that have other values`, times, { up: 1.2, destroy: 1.2 });
}

export async function kubectl(fleet) {
  const { up } = await timesOnNewNodes(fleet);
  const shell = await fleet.peerStack();
  const { key, value, effect } = JOB.taint;
  const steps = [
    ["label", ...pairs(JOB.labels)],
    ["annotate", ...pairs(JOB.annotations)],
    ["taint", `${key}=${value}:${effect}`],
  ];
  const script = steps
    .map(([verb, ...rest]) => `kubectl ${verb} nodes --selector ${JOB.selector} ${rest.join(" ")}`)
    .join(" && ");
  const env = { KUBECACHEDIR: shell.directory };
  const peer = await contest(fleet, ALL, () => shell.run("sh", ["-c", script], { env }));
  report(`${upOf(ALL)}, against kubectl label, annotate and taint`, `${time(up)} and ${time(peer)}`, peer / up, {
    atLeast: 7.5,
  });
}

export async function ansible(fleet) {
  const { up } = await timesOnNewNodes(fleet);
  const shell = await fleet.peerStack();
  const bin = await fromConda("ansible", ["ansible", "python-kubernetes"]);
  const variables = JSON.stringify({ ...JOB, ansible_python_interpreter: join(bin, "python") });
  const playbook = [join(import.meta.dirname, "peers/playbook.yaml"), "--extra-vars", variables];
  const env = { ANSIBLE_HOME: shell.directory, LC_ALL: "C.UTF-8" };
  const few = await contest(fleet, ANSIBLE_NODES, () => shell.run(join(bin, "ansible-playbook"), playbook, { env }));
  const peer = (few * ALL) / ANSIBLE_NODES;
  report(
    `${upOf(ALL)}, against Ansible, timed on ${ANSIBLE_NODES} nodes and scaled`,
    `${time(up)} and ${time(few)}, so about ${time(peer)}`,
    peer / up,
    { atLeast: 5 },
  );
}
