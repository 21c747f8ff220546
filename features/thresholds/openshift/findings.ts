import { nameOf, type Node } from "../../../kube/objects.ts";
import { gitOpsTool } from "../../../core/guards/competing-controllers.ts";
import { type Finding, gather } from "../../../core/report/report.ts";
import { kubeletMinorOf } from "../kubelets.ts";
import type { Case } from "../limits.ts";
import { KUBELET_DEFAULTS, type Signals, unmet } from "../contract/signals.ts";
import { degradationOf, highestFor, inherits, type MachineConfigPool, type MachineConfiguration } from "./objects.ts";
import { reboots, type Revision } from "./revision.ts";

/** OpenShift 4.15. Before it, the KubeletConfigs of two pools were ranked by the pools' names. */
const FIRST_MINOR_WHERE_HEIRS_WIN = 28;

export interface Target {
  pool: MachineConfigPool;
  /** By all stacks together. */
  wanted: Signals;
  /** Whether its claims or its kubelets are not as wanted. */
  isBehind: boolean;
  subjects: readonly Case[];
}

function finding(level: Finding["level"], message: string, cure?: string): Finding {
  return { level, topic: "machine-config-pool", message, cure };
}

function aboutTheirs(pool: string, { theirs, writes }: Revision): Finding[] {
  if (!theirs || writes.length === 0) return [];
  const config = `KubeletConfig ${nameOf(theirs.config)}`;
  if (theirs.is === "copied") {
    const cure = "Later edits to it show as drift, and reach this pool with the next up.";
    return [finding("warning", `${config} serves other pools too, so ${pool} gets a copy of it.`, cure)];
  }
  const tool = gitOpsTool(theirs.config);
  if (!tool) return [finding("note", `${config} is in force on ${pool}, so the thresholds go into it.`)];
  const cure = "Have it ignore spec.kubeletConfig.evictionHard and the berth/amendment annotation.";
  return [finding("warning", `${tool} manages ${config}, and each revert reboots the pool.`, cure)];
}

/** Signals whose value in effect no KubeletConfig accounts for, and which the new one would set otherwise. */
function unaccounted({ wanted, subjects }: Target, revision: Revision): Finding[] {
  const [from = KUBELET_DEFAULTS, to = {}] = [revision.from, revision.to].map(
    ({ kubeletConfig }) => kubeletConfig?.evictionHard,
  );
  return subjects.flatMap(({ node, inEffect: { hard } = { hard: from } }) =>
    unmet(to, hard)
      .filter((signal) => reboots(revision) && !(signal in wanted) && from[signal] === to[signal])
      .map((signal) => {
        const message = `${signal} is ${hard[signal] ?? "off"} for a reason other than a KubeletConfig, and may become ${to[signal] ?? ""}, on`;
        return { ...finding("warning", message), names: [nameOf(node)] };
      }),
  );
}

function outrankedByName({ pool, wanted }: Target, { pools, configs }: MachineConfiguration, nodes: Node[]): Finding[] {
  const isOld = nodes.some((node) => kubeletMinorOf(node) < FIRST_MINOR_WHERE_HEIRS_WIN);
  if (!isOld || Object.keys(wanted).length === 0) return [];
  return pools
    .filter((elder) => inherits(pool, elder) && highestFor(elder, configs) && nameOf(elder) > nameOf(pool))
    .map((elder) => {
      const message = `Before OpenShift 4.15, a KubeletConfig of ${nameOf(elder)} overrides any of ${nameOf(pool)}.`;
      return finding(
        "refusal",
        message,
        `Upgrade, or use a MachineConfigPool whose name sorts after ${nameOf(elder)}.`,
      );
    });
}

/** What stands in the way of one pool's change, or is worth knowing about it. */
export function aboutTarget(target: Target, revision: Revision, state: MachineConfiguration, nodes: Node[]): Finding[] {
  const pool = `MachineConfigPool ${nameOf(target.pool)}`;
  const degradation = degradationOf(target.pool);
  const findings = [
    ...aboutTheirs(pool, revision),
    ...gather(unaccounted(target, revision)),
    ...outrankedByName(target, state, nodes),
  ];
  if (revision.obstacle) findings.push(finding("refusal", `${pool} cannot get thresholds: ${revision.obstacle}`));
  if (degradation) findings.push(finding("warning", `${pool} is degraded, which holds up any change: ${degradation}`));
  if (target.pool.spec.paused) findings.push(finding("warning", `${pool} is paused, which holds up any change.`));
  return findings;
}
