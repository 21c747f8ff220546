import { isDeepStrictEqual } from "node:util";
import { isMap } from "../../../base/json.ts";
import { byName, nameOf } from "../../../kube/objects.ts";
import { about, type Change, type ChangeGroup, type Finding, type Report } from "../../../core/report/report.ts";
import { aboutTarget, type Target } from "./findings.ts";
import type { NodesByPool } from "./match.ts";
import {
  highestFor,
  inForceOn,
  inherits,
  isBerths,
  type KubeletConfig,
  KUBELET_CONFIGS,
  type MachineConfiguration,
} from "./objects.ts";
import { amendmentOn, revise, type Revision, settingsOf } from "./revision.ts";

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

/** The changes to KubeletConfigs, and the names of the pools that need seeing to. */
export function planKubeletConfigs(
  targets: readonly Target[],
  state: MachineConfiguration,
  members: NodesByPool,
): { report: Report; due: string[] } {
  const revised = targets.map((target) => ({ ...target, revision: revise(target.pool, target.wanted, state) }));
  const due = revised.filter((target) => target.revision.writes.length > 0 || target.isBehind);
  const writes = due.flatMap(({ revision }) => revision.writes);
  const after = { ...state, configs: configsAfter(state.configs, writes) };
  const findings = [
    ...due.flatMap((target) => aboutTarget(target, target.revision, after, members.get(nameOf(target.pool)) ?? [])),
    ...consequences(state, after, targets, members),
  ];
  return { report: { changes: writes.map(groupFor), findings }, due: due.map(({ pool }) => nameOf(pool)) };
}
