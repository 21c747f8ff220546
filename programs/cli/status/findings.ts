import type { Json } from "../../../base/json.ts";
import { placeOf, type Slot, slotOf } from "../../../base/slot.ts";
import { type Catalog, makersOf } from "../../../core/report/finding.ts";
import { CHECK_FINDINGS } from "../../../core/steps/checks.ts";
import { ADD_ON_FINDINGS } from "../../../features/addons/index.ts";
import { KEEPER_FINDINGS } from "../../../features/keeper/index.ts";
import { shortName } from "./coverage.ts";

interface Blockage {
  drivers: string[];
  taints: string[];
  /** The objects that lack the toleration. */
  objects: string[];
  remedy?: Remedy;
  pool?: string;
  /** What would keep the plugins that are not ODF's. */
  words: string[];
}

/** What has to add a toleration: a pool, ODF's operators, `keep`, or the owner of a plugin that is no DaemonSet. */
export type Remedy = "pool" | "operators" | "keep" | "template";

/** What keeps a pod Pending. */
export interface Holdup {
  cause: "taints" | "labels" | "maintenance" | "other";
  reason: string;
  /** The list in ODF's settings that the pod takes its tolerations from. */
  object?: string;
}

interface OdfObject {
  kind: string;
  name: string;
}

function cannotMount(drivers: readonly string[]): string {
  return `No ${drivers.map(shortName).join(" or ")} volume can be mounted`;
}

function listTaintIn(where: string): string {
  return `List the taint under taints or tolerate of ${where}, and run pulumi up.`;
}

function cureFor({ objects, remedy = "keep", pool, words }: Blockage): string {
  const where = pool === undefined ? "a pool with odf: mount" : `pool ${pool}`;
  const cures: Record<Remedy, string> = {
    pool: listTaintIn(where),
    operators: "If berth has added it to ODF's settings, check why ODF's operators have not applied it.",
    template: "Add it to the pod template, or through the operator that owns it.",
    keep:
      pool === undefined
        ? `${listTaintIn(`a pool with keep: [${words.join(", ")}]`)} If no pod there needs the driver, list it under keepOff instead.`
        : listTaintIn(where),
  };
  return `The toleration is missing from ${objects.join(" and ")}. ${cures[remedy]}`;
}

function cureForHoldup({ cause, object }: Holdup): string | undefined {
  if (object !== undefined)
    return `They take their tolerations from ${object}. Set odf: host on the pool with that taint, and run pulumi up.`;
  return {
    taints: "Add the toleration to them, or add a node without the taint.",
    labels: "Add those labels to a node, or change the labels that the pods require.",
    maintenance: "They will be scheduled when one of those nodes is available again.",
    other: undefined,
  }[cause];
}

/** Where the node needs the plugin, such a finding is raised to a refusal. */
const GAP = { level: "warning", topic: "coverage" } as const;
const DEFAULTS = { level: "warning", topic: "defaults" } as const;

/** Every finding that a status can have. */
export const STATUS_FINDINGS = {
  ...CHECK_FINDINGS,
  ...KEEPER_FINDINGS,
  ...ADD_ON_FINDINGS,
  pluginBlocked: {
    ...GAP,
    words: (values: Blockage) => ({
      message: `${cannotMount(values.drivers)}, because of the taint ${values.taints.join(" and ")}, on`,
      cure: cureFor(values),
    }),
  },
  pluginMissing: {
    ...GAP,
    words: ({ drivers, reason }: { drivers: string[]; reason: string }) => ({
      message: `The CSI plugin of ${drivers.map(shortName).join(" and ")} cannot mount volumes, because ${reason}, on`,
    }),
  },
  addOnLacking: {
    ...GAP,
    level: "refusal",
    words: ({
      addOn,
      pool,
      reason,
      isBlocked,
    }: {
      addOn: string;
      pool: string;
      reason: string;
      isBlocked: boolean;
    }) => ({
      message: `Pool ${pool} keeps ${addOn}, but ${reason}, on`,
      cure: isBlocked ? listTaintIn(`pool ${pool}`) : `If these nodes do not need ${addOn}, remove it from keep.`,
    }),
  },
  volumesWithoutPlugin: {
    level: "refusal",
    topic: "volumes",
    words: ({ driver }: { driver: string }) => ({
      message: `These pods use ${shortName(driver)} volumes on a node that the driver cannot serve`,
    }),
  },
  storageDaemonsPending: {
    level: "refusal",
    topic: "pending",
    words: (holdup: Holdup) => ({
      message: `These storage daemons are Pending, because ${holdup.reason}`,
      cure: cureForHoldup(holdup),
    }),
  },
  podsPending: {
    level: "warning",
    topic: "pending",
    words: (holdup: Holdup) => ({
      message: `These pods are Pending, because ${holdup.reason}`,
      cure: cureForHoldup(holdup),
    }),
  },
  serviceElsewhere: {
    level: "warning",
    topic: "services",
    words: ({ service, pool }: { service: string; pool: string }) => ({
      message: `Pool ${pool} runs ${service}, but these pods are on other nodes`,
      cure: "pulumi up moves them, and its preview shows anything that prevents it.",
    }),
  },
  podsMisplaced: {
    level: "warning",
    topic: "misplaced",
    words: ({ reason, pool }: { reason: string; pool?: string }) => ({
      message: `These pods run on nodes where they could not be scheduled today, because ${reason}`,
      cure: pool && `berth vacate --pool ${pool} moves those that can be scheduled elsewhere.`,
    }),
  },
  odfDefaultTolerationOff: {
    ...DEFAULTS,
    words: ({ kind, name, toleration }: OdfObject & { toleration: string }) => ({
      message: `On ${kind} ${name}, ODF's default toleration ${toleration} is switched off by`,
      cure: "Add it to each of those lists.",
    }),
  },
  odfDefaultFieldOff: {
    ...DEFAULTS,
    words: ({ kind, name, parent, slot, value }: OdfObject & { parent: Slot; slot: Slot; value: Json }) => ({
      message: `On ${kind} ${name}, ${parent} switches off ODF's default ${slotOf(placeOf(slot).path.slice(placeOf(parent).path.length))}.`,
      cure: `Set ${slot} to ${JSON.stringify(value)}`,
    }),
  },
  odfDefaultPlacementOff: {
    ...DEFAULTS,
    words: () => ({
      message: "All of ODF's default placement is switched off by these empty keys of the StorageCluster",
      cure: "Unless that is intended, delete them.",
    }),
  },
  nodesNotReady: { level: "warning", topic: "down", words: () => ({ message: "These nodes are not Ready" }) },
  nodesCordoned: { level: "warning", topic: "down", words: () => ({ message: "These nodes are cordoned" }) },
  validationFailed: {
    level: "warning",
    topic: "validation",
    words: ({ reasons }: { reasons: string[] }) => ({ message: `Validation failed (${reasons.join("; ")}) on` }),
  },
  diskListsStale: {
    level: "warning",
    topic: "disks",
    words: () => ({ message: "The disk lists are from before a reboot, and may name other disks now, on" }),
  },
  diskListsUnchecked: {
    level: "warning",
    topic: "disks",
    words: () => ({ message: "berth's agent did not write the lists of free disks, so they may be out of date, on" }),
  },
  kubeletNotRead: {
    level: "warning",
    topic: "skipped",
    words: ({ reason }: { reason: string }) => ({
      message: `The eviction thresholds could not be read (${reason}) on`,
    }),
  },
} as const satisfies Catalog;

export const { about, finding } = makersOf(STATUS_FINDINGS);
