import { isDeepStrictEqual } from "node:util";
import { isMap } from "../../../kube/json.ts";
import { byName, nameOf, type Node } from "../../../kube/objects.ts";
import { gitOpsTool } from "../../guards/reverters.ts";
import { about, type Change, type ChangeGroup, type Finding, type Report } from "../../report.ts";
import { kubeletMinorOf } from "../kubelets.ts";
import type { Signals } from "../signals.ts";
import type { NodesByPool } from "./match.ts";
import {
  degradationOf,
  highestFor,
  inForceOn,
  inherits,
  isBerths,
  type KubeletConfig,
  KUBELET_CONFIGS,
  type MachineConfigPool,
  type MachineConfiguration,
} from "./objects.ts";
import { amendmentOn, revise, type Revision, settingsOf } from "./revision.ts";

/** OpenShift 4.15. Before it, the KubeletConfigs of two pools were ranked by the pools' names. */
const FIRST_MINOR_WHERE_HEIRS_WIN = 28;

/** A MachineConfigPool, and what all stacks together will want of it. */
export interface Target {
  pool: MachineConfigPool;
  wanted: Signals;
}

function leavesOf(value: unknown, path: string[] = []): [string, string][] {
  if (isMap(value)) return Object.entries(value).flatMap(([key, inner]) => leavesOf(inner, [...path, key]));
  return [[path.join(" "), typeof value === "string" ? value : JSON.stringify(value)]];
}

function groupFor({ before, after }: Revision["writes"][number]): ChangeGroup {
  const [from, to] = [new Map(leavesOf(settingsOf(before))), new Map(leavesOf(settingsOf(after)))];
  const changes = [...new Set([...from.keys(), ...to.keys()])]
    .map((key): Change => ({ subject: key.replace(/^kubeletConfig /, ""), from: from.get(key), to: to.get(key) }))
    .filter((change) => change.from !== change.to);
  const record = { subject: "annotation berth/amendment", note: "only berth's record changes" };
  const names = [(before ?? after)?.metadata.name ?? ""];
  return { kind: KUBELET_CONFIGS.kind, names, changes: changes.length > 0 ? changes : [record] };
}

function aboutTheirs(name: string, { theirs, writes }: Revision): Finding[] {
  if (!theirs || writes.length === 0) return [];
  const subject = `KubeletConfig ${nameOf(theirs.config)}`;
  if (theirs.is === "copied") {
    const message = `${subject} serves other pools too, so MachineConfigPool ${name} gets a copy of it with the thresholds.`;
    const cure = "Later edits to it show as drift, and reach this pool with the next up.";
    return [{ level: "warning", topic: "copied", message, cure }];
  }
  const tool = gitOpsTool(theirs.config);
  const cure = "Have it ignore spec.kubeletConfig.evictionHard and the berth/amendment annotation.";
  return tool
    ? [
        {
          level: "warning",
          topic: "reverted",
          message: `${tool} manages ${subject}, and each revert reboots the pool.`,
          cure,
        },
      ]
    : [
        {
          level: "note",
          topic: "amended",
          message: `${subject} is in force on MachineConfigPool ${name}, so the thresholds go into it.`,
        },
      ];
}

function aboutPool(
  { pool, wanted }: Target,
  revision: Revision,
  state: MachineConfiguration,
  nodes: Node[],
): Finding[] {
  const subject = `MachineConfigPool ${nameOf(pool)}`;
  const finding = (level: Finding["level"], message: string, cure?: string): Finding => ({
    level,
    topic: "machine-config-pool",
    message,
    cure,
  });
  const findings = aboutTheirs(nameOf(pool), revision);
  if (revision.obstacle) findings.push(finding("refusal", `${subject} cannot get thresholds: ${revision.obstacle}`));

  const elder = state.pools.find(
    (other) => inherits(pool, other) && highestFor(other, state.configs) && nameOf(other) > nameOf(pool),
  );
  if (
    elder &&
    Object.keys(wanted).length > 0 &&
    nodes.some((node) => kubeletMinorOf(node) < FIRST_MINOR_WHERE_HEIRS_WIN)
  ) {
    const message = `Before OpenShift 4.15, the KubeletConfig of ${nameOf(elder)} overrides any on ${subject}.`;
    findings.push(finding("refusal", message, `Upgrade, or use a pool whose name sorts after ${nameOf(elder)}.`));
  }
  const degradation = degradationOf(pool);
  if (degradation)
    findings.push(
      finding("warning", `${subject} is degraded: ${degradation}`, "It takes no change until that is mended."),
    );
  if (pool.spec.paused)
    findings.push(finding("warning", `${subject} is paused.`, "It takes no change until it is unpaused."));
  return findings;
}

function configsAfter(configs: readonly KubeletConfig[], writes: Revision["writes"]): KubeletConfig[] {
  const after = byName(configs);
  for (const write of writes) {
    if (write.after) after.set(nameOf(write.after), write.after);
    else if (write.before) after.delete(nameOf(write.before));
  }
  return [...after.values()];
}

/** What the KubeletConfigs' changes do to each pool, whether or not berth was asked about it. */
function consequences(
  before: MachineConfiguration,
  after: MachineConfiguration,
  targets: readonly Target[],
  members: NodesByPool,
): Finding[] {
  const wanting = targets.filter(({ wanted }) => Object.keys(wanted).length > 0).map(({ pool }) => pool);
  return before.pools.flatMap((pool): Finding[] => {
    const names = (members.get(nameOf(pool)) ?? []).map(nameOf);
    const config = inForceOn(pool, after);
    const changes = !isDeepStrictEqual(settingsOf(inForceOn(pool, before)), settingsOf(config));
    const source = wanting.find((other) => inherits(pool, other) && highestFor(other, after.configs) === config);
    if (source && config && (isBerths(config) || amendmentOn(config))) {
      return about(names, {
        level: changes ? "refusal" : "warning",
        topic: "machine-config-pool",
        message: `MachineConfigPool ${nameOf(pool)} inherits from ${nameOf(source)}, so the thresholds also reach`,
        cure: "Give those nodes a pool with thresholds of their own, or a KubeletConfig of their own.",
      });
    }
    const message = `Changing the kubelet's config in MachineConfigPool ${nameOf(pool)} drains and reboots`;
    return changes ? about(names, { level: "refusal", topic: "reboots", consent: "reboots", message }) : [];
  });
}

/** The changes to KubeletConfigs, and the pools that have any. `isDue` tells which others need seeing to. */
export function planKubeletConfigs(
  targets: readonly Target[],
  state: MachineConfiguration,
  members: NodesByPool,
  isDue: (target: Target) => boolean,
): { report: Report; due: string[] } {
  const revised = targets.map((target) => ({ ...target, revision: revise(target.pool, target.wanted, state) }));
  const due = revised.filter((target) => target.revision.writes.length > 0 || isDue(target));
  const writes = due.flatMap(({ revision }) => revision.writes);
  const after = { ...state, configs: configsAfter(state.configs, writes) };
  const findings = [
    ...due.flatMap((target) => aboutPool(target, target.revision, after, members.get(nameOf(target.pool)) ?? [])),
    ...consequences(state, after, targets, members),
  ];
  return { report: { changes: writes.map(groupFor), findings }, due: due.map(({ pool }) => nameOf(pool)) };
}
