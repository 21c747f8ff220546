import type { Catalog, Words } from "../../../core/report/finding.ts";
import { MACHINE_CONFIG_POOLS } from "../../../kube/machine-config-pools.ts";
import { ROLE_PREFIX } from "../../../kube/well-known.ts";
import { type Signals, signalsText } from "../contract/signals.ts";
import { AMENDMENT_ANNOTATION, ROLE_LABEL } from "./objects.ts";

const topic = "machine-config-pool";

/** The names of a MachineConfigPool and of a KubeletConfig. */
export interface Names {
  pool: string;
  config: string;
}

function howToMake(name: string): string {
  const role = name.toLowerCase().replace(/[^a-z0-9]+/g, "-");
  const label = `${ROLE_PREFIX}${role}`;
  const spec = {
    machineConfigSelector: { matchExpressions: [{ key: ROLE_LABEL, operator: "In", values: ["worker", role] }] },
    nodeSelector: { matchLabels: { [label]: "" } },
  };
  const { apiVersion, kind } = MACHINE_CONFIG_POOLS;
  const manifest = { apiVersion, kind, metadata: { name: role }, spec };
  return (
    `Add the label ${label}: "" to the pool, and create a MachineConfigPool: echo '${JSON.stringify(manifest)}' | oc create -f - ` +
    "(a node can be in one custom pool only, and control-plane nodes always stay in master)."
  );
}

function inherited({ pool, parent }: { pool: string; parent: string }): Words {
  return {
    message: `MachineConfigPool ${pool} inherits from ${parent}, so the thresholds also apply to`,
    cure: "Add those nodes to a pool with its own thresholds, or create a KubeletConfig for them.",
  };
}

function blocked(pool: string, why: string): Words {
  return { message: `MachineConfigPool ${pool} cannot get thresholds: ${why}` };
}

export const OPENSHIFT_FINDINGS = {
  thresholdsPoolMismatch: {
    level: "refusal",
    topic,
    words: ({ pool, closest }: { pool: string; closest?: string }) => ({
      message:
        `The thresholds of pool ${pool} need a MachineConfigPool with exactly its nodes. ` +
        (closest === undefined
          ? "No MachineConfigPool manages"
          : `The closest is MachineConfigPool ${closest}, which differs by`),
      cure: howToMake(pool),
    }),
  },
  thresholdsPoolEmpty: {
    level: "warning",
    topic,
    words: ({ pool }: { pool: string }) => ({
      message: `The thresholds of pool ${pool} are not set: it has no nodes, and no empty MachineConfigPool has its name.`,
      cure: "Use the same name for the pool and its MachineConfigPool, so that new nodes start with the thresholds. Otherwise, run up again when the pool has nodes.",
    }),
  },
  kubeletConfigReboots: {
    level: "refusal",
    topic: "reboots",
    consent: "reboots",
    words: ({ pool }: { pool: string }) => ({
      message: `Changing the kubelet's config in MachineConfigPool ${pool} drains and reboots`,
    }),
  },
  thresholdsWouldBeInherited: { level: "refusal", topic, words: inherited },
  thresholdsAreInherited: { level: "warning", topic, words: inherited },
  kubeletConfigCopied: {
    level: "warning",
    topic,
    words: ({ pool, config }: Names) => ({
      message: `KubeletConfig ${config} applies to other pools too, so MachineConfigPool ${pool} gets a copy of it.`,
      cure: "Later edits to the original show as drift, and reach this pool only with the next up.",
    }),
  },
  kubeletConfigAmended: {
    level: "note",
    topic,
    words: ({ pool, config }: Names) => ({
      message: `KubeletConfig ${config} is in effect on MachineConfigPool ${pool}, so berth adds the thresholds to it.`,
    }),
  },
  kubeletConfigReverted: {
    level: "warning",
    topic,
    words: ({ tool, config }: { tool: string; config: string }) => ({
      message: `${tool} manages KubeletConfig ${config}, and may revert the thresholds. Each revert reboots the pool.`,
      cure: `Configure ${tool} to ignore spec.kubeletConfig.evictionHard and the ${AMENDMENT_ANNOTATION} annotation.`,
    }),
  },
  kubeletConfigAmendmentLost: {
    level: "warning",
    topic: "ledger",
    words: ({ config, signals }: { config: string; signals: Signals }) => ({
      message:
        `berth wrote ${signalsText(signals)} into KubeletConfig ${config}, but the ${AMENDMENT_ANNOTATION} annotation no longer says ` +
        "what was there before, so these values stay when you remove the thresholds.",
      cure: "To remove them, edit its spec.kubeletConfig.evictionHard by hand, which reboots the pool. Also find out what removed the annotation.",
    }),
  },
  kubeletConfigAmendmentUnknown: {
    level: "refusal",
    topic: "leftovers",
    consent: "leftovers",
    words: ({ config, signals }: { config: string; signals: Signals }) => ({
      message:
        `The ${AMENDMENT_ANNOTATION} annotation of KubeletConfig ${config} says that berth wrote ${signalsText(signals)} ` +
        "there, but the stack's state has no record of that.",
      cure: "The annotation may come from another stack or an older state, or be forged. berth would restore the values in it.",
    }),
  },
  signalUnaccounted: {
    level: "warning",
    topic,
    words: ({ signal, from = "off", to }: { signal: string; from?: string; to: string }) => ({
      message: `Something other than a KubeletConfig has set ${signal} to ${from}. It may change to ${to} on`,
    }),
  },
  kubeletConfigOutrankedByName: {
    level: "refusal",
    topic,
    words: ({ pool, parent }: { pool: string; parent: string }) => ({
      message: `Before OpenShift 4.15, a KubeletConfig of MachineConfigPool ${parent} overrides any KubeletConfig of ${pool}.`,
      cure: `Upgrade, or use a MachineConfigPool whose name sorts after ${parent}.`,
    }),
  },
  kubeletConfigFailed: {
    level: "refusal",
    topic,
    words: ({ pool, config, reason }: Names & { reason: string }) =>
      blocked(pool, `KubeletConfig ${config} has failed, which blocks every change to the pool: ${reason}`),
  },
  kubeletConfigPending: {
    level: "refusal",
    topic,
    words: ({ pool, config }: Names) =>
      blocked(
        pool,
        `the machine config operator has not yet processed KubeletConfig ${config}. Try again in a moment.`,
      ),
  },
  kubeletConfigControlled: {
    level: "refusal",
    topic,
    words: ({ pool, config, owner }: Names & { owner: { kind: string; name: string } }) =>
      blocked(
        pool,
        `KubeletConfig ${config} is in effect there, and ${owner.kind} ${owner.name} would overwrite any edit. ` +
          "Set evictionHard in that object instead, with all five eviction signals. In a PerformanceProfile, use the kubeletconfig.experimental annotation.",
      ),
  },
  kubeletConfigRanksUsedUp: {
    level: "refusal",
    topic,
    words: ({ pool, config }: Names) =>
      blocked(
        pool,
        `it has had ten KubeletConfigs, which is OpenShift's limit. Change KubeletConfig ${config} to select only this pool.`,
      ),
  },
  thresholdsPoolDegraded: {
    level: "warning",
    topic,
    words: ({ pool, reason }: { pool: string; reason: string }) => ({
      message: `MachineConfigPool ${pool} is degraded, which blocks any change: ${reason}`,
    }),
  },
  thresholdsPoolPaused: {
    level: "warning",
    topic,
    words: ({ pool }: { pool: string }) => ({
      message: `MachineConfigPool ${pool} is paused, which blocks any change.`,
    }),
  },
  thresholdsStayWhilePaused: {
    level: "warning",
    topic,
    words: ({ pool }: { pool: string }) => ({
      message: `MachineConfigPool ${pool} is paused, so its nodes keep their present thresholds until it is unpaused.`,
    }),
  },
} as const satisfies Catalog;
