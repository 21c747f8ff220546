import { join } from "node:path";
import { fromConda } from "../sandbox/tools/conda.js";
import { manyNodes } from "../test/support/cluster.js";
import { BERTH_JOB, JOB } from "./fleet.js";
import { medians, report, seconds, time } from "./measure.js";

const ANSIBLE_NODES = 20;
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
  const { ten, thousand } = await medians({ ten: () => berthUp(fleet, 10), thousand: () => berthUp(fleet, 1000) });
  report("pulumi up, 1,000 nodes against 10", `${time(thousand)} and ${time(ten)}`, thousand / ten, { atMost: 3 });
}

export async function nodePatch(fleet) {
  let ours;
  const { berth } = await medians({
    berth: () => berthUp(fleet, 1000, async (stack) => (ours = await stateSize(stack))),
  });
  const stack = await fleet.peerStack("peers/node-patch.js");
  const env = { JOB: JSON.stringify({ ...JOB, names: manyNodes(1000).map(({ name }) => name) }) };
  const peer = await contest(fleet, 1000, () => stack.up({ env }));
  const theirs = await stateSize(stack);
  report("pulumi up, 1,000 nodes, against a NodePatch for each", `${time(berth)} and ${time(peer)}`, peer / berth, {
    atLeast: 50,
  });
  report("  exported state", `${ours} and ${theirs} bytes`, theirs / ours, { atLeast: 200 });
}

export async function floor(fleet) {
  const { server, tokens, certificateFile } = fleet.plane;
  const env = { JOB: JSON.stringify({ ...JOB, server, token: tokens.berth, certificateFile }) };
  const shell = await fleet.peerStack();
  const { berth, script, empty } = await medians({
    berth: () => berthUp(fleet, 5000),
    script: () => contest(fleet, 5000, () => shell.run("node", [join(import.meta.dirname, "peers/floor.js")], { env })),
    empty: async () => seconds((await fleet.peerStack()).up),
  });
  const figures = `${time(berth)} and ${time(script)} + ${time(empty)}`;
  report("pulumi up, 5,000 nodes, against a bare script plus an empty program", figures, berth / (script + empty), {
    atMost: 1.5,
  });
}

export async function tools(fleet) {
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
  const { berth, kubectl } = await medians({
    berth: () => berthUp(fleet, 5000),
    kubectl: () =>
      contest(fleet, 5000, () => shell.run("sh", ["-c", script], { env: { KUBECACHEDIR: shell.directory } })),
  });
  report(
    "pulumi up, 5,000 nodes, against kubectl label, annotate and taint",
    `${time(berth)} and ${time(kubectl)}`,
    kubectl / berth,
    { atLeast: 5 },
  );

  const bin = await fromConda("ansible", ["ansible", "python-kubernetes"]);
  const variables = JSON.stringify({ ...JOB, ansible_python_interpreter: join(bin, "python") });
  const playbook = [join(import.meta.dirname, "peers/playbook.yaml"), "--extra-vars", variables];
  const env = { ANSIBLE_HOME: shell.directory, LC_ALL: "C.UTF-8" };
  const few = await contest(fleet, ANSIBLE_NODES, () => shell.run(join(bin, "ansible-playbook"), playbook, { env }));
  const scaled = (few * 5000) / ANSIBLE_NODES;
  report(
    `  against Ansible, timed on ${ANSIBLE_NODES} nodes and scaled`,
    `${time(few)}, so about ${time(scaled)}`,
    scaled / berth,
    { atLeast: 5 },
  );
}
