import pRetry from "p-retry";
import { messageOf, UserError } from "../../../base/errors.ts";
import { readBundle } from "../../../base/package.ts";
import { count, listNames } from "../../../base/text.ts";
import { claimantOf } from "../../../core/overlay/claimant.ts";
import { gather } from "../../../core/report/finding.ts";
import { enforce } from "../../../core/steps/enforce.ts";
import type { Run } from "../../../core/steps/run.ts";
import { NODES } from "../../../kube/collections.ts";
import { isReady, nameOf, type Node } from "../../../kube/objects.ts";
import { THRESHOLDS_PART } from "../claims.ts";
import type { Answer } from "../contract/protocol.ts";
import { met, type Signals, signalsText, unmet } from "../contract/signals.ts";
import { findEndedByRestart, podsBoundTo } from "../hosts/readmission.ts";
import { kubeletMinorOf, thresholdsOn, usageOn } from "../kubelets.ts";
import { checkNode, checkRestored } from "../limits.ts";
import { restores } from "../node-state.ts";
import type { ThresholdWork } from "../work.ts";
import { HostEditor } from "./host-editor.ts";
import { isRemoval, type ThresholdUpdate, updateFor } from "./update.ts";

function pressuresOn({ status }: Node): string[] {
  return (status?.conditions ?? []).flatMap(({ type, status }) =>
    type.endsWith("Pressure") && status === "True" ? type : [],
  );
}

/** Gives the thresholds in effect. A rollout can take hours, so each node is checked again when its turn comes. */
async function inspect({ api, stack }: Run, update: ThresholdUpdate<Node>, restored: Signals): Promise<Signals> {
  const { object: node, wanted, others } = update;
  if (Object.keys({ ...wanted, ...others, ...restored }).length === 0) return {};
  const [{ value: inEffect, whyNot }, usage, pods] = await Promise.all([
    thresholdsOn(api, node),
    usageOn(api, node),
    podsBoundTo(api, restores({ restored }) ? [node] : []),
  ]);
  if (!inEffect) {
    throw new UserError(
      "incomplete",
      `Node ${nameOf(node)} was not changed, because berth cannot read its kubelet's /configz to confirm a change: ${whyNot}.`,
    );
  }
  const item = { node, wanted, inEffect, usage: usage.value };
  const ended = findEndedByRestart(item, restored, pods.get(nameOf(node)) ?? []);
  const findings = gather([...checkNode(item), ...checkRestored(item, restored), ...ended]);
  enforce(findings, `Node ${nameOf(node)} was not changed, and the rollout stops there.`, stack);
  return inEffect.hard;
}

/** What is wrong with a node whose kubelet has restarted, if anything. */
function faultOf({ api }: Run, update: ThresholdUpdate<Node>, trialSeconds: number): Promise<string | undefined> {
  const { object: before, wanted } = update;
  async function look(): Promise<string | undefined> {
    const node = await api.get<Node>(NODES, nameOf(before));
    if (!node || !isReady(node)) throw new Error("the node is not Ready");
    if (isRemoval(update)) return undefined;
    const { value, whyNot } = await thresholdsOn(api, node);
    if (!value) throw new Error(whyNot);
    if (unmet(wanted, value.hard).length > 0) return `its kubelet runs with ${signalsText(value.hard)}`;
    const [pressure] = pressuresOn(node).filter((type) => !pressuresOn(before).includes(type));
    return pressure && `the node came under ${pressure}`;
  }
  const retrying = { retries: Infinity, minTimeout: 100, maxTimeout: 1000, maxRetryTime: trialSeconds * 1000 };
  return pRetry(look, retrying).catch(messageOf);
}

/** Changes one host. Gives the reason if the host is left as it was instead. */
async function updateHost(
  run: Run,
  update: ThresholdUpdate<Node>,
  editor: HostEditor,
  trialSeconds: number,
): Promise<string | undefined> {
  const kubeletMinor = kubeletMinorOf(update.object);
  const attempt = async (checked: Signals = {}): Promise<Answer> => {
    const inEffect = await inspect(run, update, checked);
    const wanted = { ...met(update.others, inEffect), ...update.wanted };
    return editor.run({ verb: "try", wanted, inEffect, checked, kubeletMinor, trialSeconds });
  };
  let answer = await attempt();
  // The host first undoes what an interrupted run left on trial.
  if (answer.outcome === "undone" && !(await faultOf(run, { ...update, wanted: {} }, trialSeconds)))
    answer = await attempt();
  if (answer.outcome === "unchecked") {
    // Nothing is under way on the host, whatever the check finds.
    await editor.close();
    answer = await attempt(answer.restored);
  }
  if (answer.outcome === "unchecked") return "its kubelet's files changed while berth checked them.";
  if (answer.outcome === "refused")
    return `berth cannot change this host safely, and left it untouched: ${answer.reason}.`;
  if (answer.outcome === "undone") return "another change was in progress there, and was rolled back.";

  const fault = answer.outcome === "unchanged" ? undefined : await faultOf(run, update, trialSeconds);
  if (!fault) await update.claim();
  if (answer.outcome === "on trial") answer = await editor.run({ verb: fault ? "undo" : "keep" });
  if (answer.outcome === "undone") {
    const why = fault ?? `the change was not confirmed within ${trialSeconds} s`;
    return `${why}. The host has restored the old config. Just before that, the kubelet logged:\n${answer.log}`;
  }
  await update.release();
  return undefined;
}

/** Updates hosts one at a time, and stops at the first that fails. Those that are down fail the run at its end. */
export async function rollOutToHosts(run: Run, work: ThresholdWork): Promise<void> {
  const { hosts, image, imagePullSecrets, trialSeconds } = work;
  const launch = {
    image,
    imagePullSecrets,
    claimant: claimantOf(run.stack, THRESHOLDS_PART),
    program: readBundle("kubelet-editor"),
  };
  const down: string[] = [];

  for (const [index, [name, intent]] of hosts.entries()) {
    if (run.signal.aborted)
      throw new UserError("cancelled", `Stopped before node ${name}. Run the command again to continue.`);
    const node = await run.api.get<Node>(NODES, name);
    if (node && !isReady(node)) down.push(name);
    if (!node || !isReady(node)) continue;

    const progress = (message: string): void =>
      run.progress(`${index + 1} of ${count(hosts.length, "node")}. ${message}`);
    const editor = new HostEditor({ ...run, progress }, { ...launch, node: name }, trialSeconds);
    const failure = await updateHost(run, updateFor(run, NODES, node, intent), editor, trialSeconds);
    await editor.close();
    if (failure === undefined) continue;
    const rest = hosts.slice(index + 1).map(([later]) => later);
    const stop = rest.length > 0 ? `\nThe rollout stops here. Not touched: ${listNames(rest)}.` : "";
    throw new UserError("incomplete", `The eviction thresholds of node ${name} were not changed: ${failure}${stop}`);
  }
  if (down.length > 0) {
    throw new UserError(
      "incomplete",
      `The eviction thresholds of nodes that are not Ready were not changed: ${listNames(down)}.\n` +
        "Run the command again when they are back, or when their Node objects have been deleted.",
    );
  }
  run.progress(`Done with ${count(hosts.length, "node")}.`);
}
