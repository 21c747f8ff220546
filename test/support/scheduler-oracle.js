import { Checks } from "../../core/steps/checks.ts";
import { predict, readClusterState } from "../../core/scheduling/index.ts";
import { restartAll } from "../../core/scheduling/restart.ts";
import { KubeApi } from "../../kube/api.ts";
import { NODES } from "../../kube/collections.ts";

const hasPeers = ({ spec }) =>
  spec.affinity.podAffinity ?? spec.affinity.podAntiAffinity ?? spec.topologySpreadConstraints;
const uncordoned = (nodes) => nodes.map((node) => ({ ...node, unschedulable: undefined }));

/** What is counted as one: a workload, or a pod with a volume of its own. */
const unitOf = (pod) => (pod.volume ? pod.id : pod.app);
const countIn = (pods, unit) => pods.filter((pod) => unitOf(pod) === unit).length;

/** One scenario on the real scheduler. */
class Trial {
  #stage;
  #nodes;
  /** By pod of the scenario: `{ namespace, name, node }` of the live one. */
  #live = new Map();
  /** The same, as berth finds it. */
  found;

  constructor(stage, scenario) {
    this.#stage = stage;
    this.#nodes = scenario.nodes.first;
    this.scenario = scenario;
  }

  async start() {
    const { pods, nodes } = this.scenario;
    await this.#stage.setUp(this.scenario);
    await this.#setNodes(nodes.first);
    await this.#launchAll(pods);
    // Random rules often cannot be met at all, and few real pods are like that.
    this.scenario = { ...this.scenario, pods: pods.filter((pod) => this.#live.has(pod) || pod.mayWait) };
    if (nodes.before !== nodes.first) await this.#setNodes(nodes.before);
    for (const pod of this.scenario.pods.filter((candidate) => candidate.isEphemeral || !this.#live.has(candidate)))
      await this.#put(pod, this.#live.get(pod)?.node);
    this.found = new Map(this.#live);
  }

  /**
   * From the state that was found, with these nodes and no more cordons, restarts each pod in turn. It goes back to its
   * node if it may, and otherwise where the scheduler likes. Gives the pods that are left Pending.
   */
  async restart(nodes) {
    await this.#restore(nodes);
    const { pods } = this.scenario;
    let hasMoved = await this.#launchAll(pods);
    for (let round = 0, due = pods; round === 0 || (hasMoved && round < 5); round++, due = pods.filter(hasPeers)) {
      hasMoved = false;
      for (const pod of due.filter((candidate) => this.#live.has(candidate))) {
        const { node } = this.#live.get(pod);
        await this.#remove(pod);
        if ((await this.#launch(pod, node)) !== node) hasMoved = true;
      }
      if (hasMoved) await this.#launchAll(pods);
    }
    return pods.filter((pod) => !this.#live.has(pod));
  }

  /** The same with the scheduler's choices made for it: the pods in `wishes` go first, and prefer the node it names. */
  async steer(nodes, wishes) {
    await this.#restore(nodes);
    for (const pod of wishes.keys()) await this.#remove(pod);
    await this.#launchAll(
      [...wishes.keys()].filter((pod) => wishes.get(pod)),
      wishes,
    );
    await this.#launchAll(this.scenario.pods);
    for (const [pod, { node }] of [...this.#live]) {
      await this.#remove(pod);
      await this.#launch(pod, node);
    }
    return this.scenario.pods.filter((pod) => !this.#live.has(pod));
  }

  async end() {
    for (const pod of this.scenario.pods) await this.#remove(pod);
  }

  async #restore(nodes) {
    for (const [pod, { node }] of this.found) {
      if (!node) await this.#remove(pod);
      else if (this.#live.get(pod)?.node !== node) await this.#put(pod, node);
    }
    await this.#setNodes(uncordoned(nodes));
  }

  async #setNodes(nodes) {
    await this.#stage.setNodes(this.scenario, this.#nodes, nodes);
    this.#nodes = nodes;
  }

  /** Tries those with no node until no more find one, as the scheduler's queue does. Tells whether any did. */
  async #launchAll(pods, wishes) {
    const waiting = pods.filter((pod) => !this.#live.has(pod));
    let hasPlaced = false;
    for (let failures = 0; failures < waiting.length;) {
      const pod = waiting.shift();
      if (await this.#launch(pod, wishes?.get(pod))) [hasPlaced, failures] = [true, 0];
      else if (hasPeers(pod)) {
        waiting.push(pod);
        failures++;
      }
    }
    return hasPlaced;
  }

  async #launch(pod, preferred) {
    const live = await this.#stage.launch(this.scenario, pod, preferred);
    if (live) this.#live.set(pod, live);
    return live?.node;
  }

  async #put(pod, node) {
    await this.#remove(pod);
    this.#live.set(pod, await this.#stage.put(this.scenario, pod, node));
  }

  async #remove(pod) {
    if (this.#live.has(pod)) await this.#stage.remove(this.#live.get(pod));
    this.#live.delete(pod);
  }
}

/** What berth says of the cluster as it reads it, for all scenarios at once. */
async function askBerth(api, scenarios) {
  const [state, before] = await Promise.all([readClusterState(api, new Checks()), api.list(NODES)]);
  const edits = new Map(
    scenarios.flatMap(({ nodes }) => nodes.after.map((node) => [node.name, JSON.parse(JSON.stringify(node))])),
  );
  const after = before.map((node) => {
    const { labels = node.metadata.labels, taints } = edits.get(node.metadata.name) ?? {};
    return { ...node, metadata: { ...node.metadata, labels }, spec: { ...node.spec, taints } };
  });
  const outcomes = predict(state, { nodes: before.map((node, index) => ({ before: node, after: after[index] })) });
  return { outcomes, fates: { before: restartAll(state, before).fates, after: restartAll(state, after).fates } };
}

/** Whether the scheduler, led to the nodes that the model chose, leaves just the pods Pending that the model does. */
async function bearsOut(trial, when, fates, own) {
  const wishes = new Map(
    [...fates[when]].flatMap(([live, { placement }]) => (own(live) ? [[own(live), placement.node]] : [])),
  );
  const pending = await trial.steer(trial.scenario.nodes[when], wishes);
  return (
    pending.length === [...wishes.values()].filter((node) => !node).length &&
    pending.every((pod) => wishes.has(pod) && !wishes.get(pod))
  );
}

/**
 * A workload is harmed if more of its pods are Pending with the change than without it. Where berth says otherwise,
 * that is chance if the scheduler bears the model out once it is led to the same nodes, and else a broken rule.
 *
 * - `isMissed`, `isUnlucky`: berth did not name a harmed workload, by a broken rule or by chance.
 * - `isSilent`: there was harm, and berth named no workload at all.
 * - `isRefusedWrongly`: berth said "nowhere", and there was no harm. Chance is no excuse.
 * - `blamesWrongly`: it said so of some workload that was not harmed.
 */
async function judge(trial, { outcomes: all, fates }) {
  const { seed, nodes, pods } = trial.scenario;
  const byName = new Map([...trial.found].map(([pod, { name }]) => [name, pod]));
  const own = ({ metadata }) => byName.get(metadata.name);
  const outcomes = all.filter((outcome) => own(outcome.pods[0]));
  const podsWith = (...verdicts) =>
    outcomes.flatMap((outcome) => (verdicts.includes(outcome.verdict) ? outcome.pods.map(own) : []));

  const pending = await trial.restart(nodes.after);
  const pendingAnyway = pending.length > 0 ? await trial.restart(nodes.before) : [];
  const units = [...new Set(pods.map(unitOf))];
  const harmed = units.filter((unit) => countIn(pending, unit) > countIn(pendingAnyway, unit));
  const unforeseen = harmed.filter((unit) => countIn(podsWith("nowhere", "noRoom"), unit) === 0);
  const unharmed = (verdict) => units.filter((unit) => countIn(podsWith(verdict), unit) > 0 && !harmed.includes(unit));
  const isRefused = podsWith("nowhere").length > 0;

  const isDisputed = unforeseen.length + unharmed("nowhere").length + unharmed("noRoom").length > 0;
  const isChance =
    isDisputed && (await bearsOut(trial, "after", fates, own)) && (await bearsOut(trial, "before", fates, own));
  await trial.end();
  return {
    seed,
    outcomes,
    isMissed: unforeseen.length > 0 && !isChance,
    isUnlucky: unforeseen.length > 0 && isChance,
    isSilent: harmed.length > 0 && podsWith("nowhere", "noRoom").length === 0,
    isRefusedWrongly: isRefused && harmed.length === 0,
    blamesWrongly: unharmed("nowhere").length > 0,
    breaksRule: isDisputed && !isChance,
  };
}

/** Plays these scenarios side by side, and tells of each how berth's verdict compares. */
export async function tryScenarios(stage, scenarios) {
  const trials = scenarios.map((scenario) => new Trial(stage, scenario));
  await Promise.all(trials.map((trial) => trial.start()));
  const said = await askBerth(new KubeApi({ kubeconfig: stage.cluster.kubeconfig }), scenarios);
  const results = await Promise.all(trials.map((trial) => judge(trial, said)));
  await stage.clear(scenarios);
  return results;
}
