import type { OverlayCode } from "../../core/overlay/findings.ts";
import { type Catalog, type CodeOf, type Finding, makersOf } from "../../core/report/finding.ts";
import { aksCommand } from "./aks-setting.ts";
import { SIGNAL_OF, type Signals, signalsOf, signalsText, type Thresholds } from "./contract/signals.ts";
import { OPENSHIFT_FINDINGS } from "./openshift/findings.ts";
import { ownWayOf, type Platform } from "./platforms.ts";

export interface Threshold {
  signal: string;
  value: string;
}

export interface Wish {
  pool: string;
  value: string;
}

export interface AksWish {
  pool: string;
  wanted: Thresholds;
}

function aksCure(wanted: Thresholds): string {
  return (
    "AKS accepts thresholds only when an agent pool is created. With the aks-preview extension and the CustomNodeConfigPreview " +
    `feature, create a new one and move the pods there: ${aksCommand(wanted)}`
  );
}

function unread(what: string): (values: { reasons: string[] }) => { message: string } {
  return ({ reasons }) => ({ message: `Skipped ${what}, because ${reasons.join("; or ")}, on` });
}

export const THRESHOLD_FINDINGS = {
  ...OPENSHIFT_FINDINGS,
  thresholdsOverlap: {
    level: "refusal",
    topic: "overlap",
    words: ({ signal, first, second }: { signal: string; first: Wish; second: Wish }) => ({
      message: `Pool ${first.pool} wants ${signal}<${first.value}, but pool ${second.pool} wants ${second.value} on`,
      cure: "Set the same value in both pools, or change them so that they share no node.",
    }),
  },
  thresholdsUnsupportedPlatform: {
    level: "refusal",
    topic: "platform",
    words: ({ pool, platform }: { pool: string; platform: Platform }) => ({
      message: `berth cannot set the thresholds of pool ${pool} on ${platform} nodes`,
      cure: ownWayOf(platform),
    }),
  },
  thresholdsInEffect: {
    level: "note",
    topic: "thresholds",
    words: ({ pools, inEffect, wanted }: { pools: string[]; inEffect: Signals; wanted: Signals }) => ({
      message: `Pool ${pools.join(", ")} has ${signalsText(inEffect)} in effect now, and will get ${signalsText(wanted)}, on`,
    }),
  },
  thresholdsNotRead: {
    level: "warning",
    topic: "skipped",
    words: unread("reading the thresholds in effect, and the checks that need them"),
  },
  usageNotRead: {
    level: "warning",
    topic: "skipped",
    words: unread("the check that the new thresholds evict no pods at once"),
  },
  thresholdLeavesNothing: {
    level: "refusal",
    topic: "thresholds",
    words: ({ signal, value }: Threshold) => ({
      message: `${signal}<${value} would leave nothing allocatable on`,
      cure: "The threshold and the system's reservations add up to the node's whole capacity. Choose a smaller value.",
    }),
  },
  thresholdAlreadyPassed: {
    level: "refusal",
    topic: "thresholds",
    words: ({ signal, value }: Threshold) => ({
      message: `${signal}<${value} would evict pods at once, because less than that is available now on`,
      cure: "Free up memory or disk there first, or choose a smaller value.",
    }),
  },
  formerThresholdLeavesNothing: {
    level: "refusal",
    topic: "thresholds",
    words: ({ signal, value }: Threshold) => ({
      message: `Removing berth's threshold would restore ${signal}<${value}, which leaves nothing allocatable on`,
      cure: "Change that value in the KubeletConfig or the kubelet's config file, or run berth release to keep berth's.",
    }),
  },
  formerThresholdPassed: {
    level: "refusal",
    topic: "evictions",
    consent: "evictions",
    words: ({ signal, value }: Threshold) => ({
      message: `Removing berth's threshold would restore ${signal}<${value}, which evicts pods at once, because less than that is available now on`,
      cure: "Free up memory or disk there first, or keep berth's threshold.",
    }),
  },
  thresholdBeforeSoft: {
    level: "warning",
    topic: "thresholds",
    words: ({ signal, value, soft }: Threshold & { soft: string }) => ({
      message: `${signal}<${value} is reached before the soft threshold of ${soft}, so pods get no grace period on`,
    }),
  },
  inodeThresholdLow: {
    level: "warning",
    topic: "thresholds",
    words: ({ signal, value }: Threshold) => ({
      message: `${signal}<${value} is below the kubelet's default, 5% of the inodes, on`,
    }),
  },
  diskThresholdTooLow: {
    level: "refusal",
    topic: "thresholds",
    words: ({ value, least }: { value: string; least: string }) => ({
      message: `${SIGNAL_OF.nodeFsAvailable}<${value} is below the minimum, 10% of the disk, on`,
      cure: `Set at least ${least}, or 10%.`,
    }),
  },
  restartEndsOvercommittedPods: {
    level: "refusal",
    topic: "evictions",
    consent: "evictions",
    words: ({ resources }: { resources: string[] }) => ({
      message: `Pods request more ${resources.join(" and ")} than will be allocatable, so the restarted kubelet will terminate`,
      cure: "Move pods to other nodes first, or choose a smaller threshold.",
    }),
  },
  restartEndsMisplacedPods: {
    level: "refusal",
    topic: "evictions",
    consent: "evictions",
    words: () => ({
      message:
        "Changing thresholds restarts the kubelet, which then terminates the pods whose node selector or affinity no longer matches their node",
      cure: "Move them first, or keep the labels that they select.",
    }),
  },
  thresholdChangeInterrupted: {
    level: "warning",
    topic: "drift",
    words: () => ({ message: "An earlier change of thresholds was interrupted, and will be repeated on" }),
  },
  kubeletRestarts: {
    level: "note",
    topic: "kubelet-restarts",
    words: () => ({
      message: "The kubelet restarts if its config changes, one node at a time and with its pods still running, on",
    }),
  },
  aksThresholdsNotApplied: {
    level: "warning",
    topic: "drift",
    words: ({ pool, wanted, inEffect }: AksWish & { inEffect: Signals }) => ({
      message: `Pool ${pool} has ${signalsText(inEffect)} in effect now. ${signalsText(signalsOf(wanted))} is not applied on`,
      cure: aksCure(wanted),
    }),
  },
  aksThresholdsNotRead: {
    level: "warning",
    topic: "skipped",
    words: ({ pool, wanted }: AksWish) => ({
      message: `berth cannot set the thresholds of pool ${pool} on AKS, and could not check whether they are in effect on`,
      cure: aksCure(wanted),
    }),
  },
  aksThresholdHasDecimals: {
    level: "warning",
    topic: "thresholds",
    words: ({ pool }: { pool: string }) => ({
      message: `Pool ${pool} has a threshold with decimals. The kubelet accepts decimals, but AKS does not document that it does.`,
    }),
  },
} as const satisfies Catalog;

export type ThresholdCode = CodeOf<typeof THRESHOLD_FINDINGS> | OverlayCode;
export type ThresholdFinding = Finding<ThresholdCode>;

export const { about, finding } = makersOf(THRESHOLD_FINDINGS);
