import { isDeepStrictEqual } from "node:util";
import { byName, nameOf } from "../../../kube/objects.ts";
import { MACHINE_CONFIG_POOLS } from "../../../kube/machine-config-pools.ts";
import { amend, amended } from "../contract/amendment.ts";
import { POOL_LABEL } from "../claims.ts";
import { KUBELET_DEFAULTS, type Signals } from "../contract/signals.ts";
import { finding, type ThresholdFinding } from "../findings.ts";
import { amendedFor, amendmentOn, lostSignals, unamended, unlessEmpty } from "./amendment.ts";
import {
  failureOf,
  highestFor,
  inForceOn,
  isBerths,
  isFor,
  type KubeletConfig,
  type MachineConfigPool,
  type MachineConfiguration,
  rankOf,
} from "./objects.ts";

// KubeletConfigs do not merge, so a second one would switch off the settings of the first. Where one is in force for
// this pool alone, berth amends it. Where it serves other pools too, berth makes its own as a copy, and keeps it so.

const HIGHEST_RANK = 9;

type Settings = Omit<KubeletConfig["spec"], "machineConfigPoolSelector">;

/** The KubeletConfigs as they must be for one pool to have some thresholds, or none of berth's. */
export interface Revision {
  /** In a safe order. One with no `before` is created, one with no `after` deleted. */
  writes: { before?: KubeletConfig; after?: KubeletConfig }[];
  /** The settings in force on the pool. Its nodes reboot if these differ. */
  from: Settings;
  to: Settings;
  /** Somebody else's KubeletConfig, whose settings stay in force. */
  theirs?: { config: KubeletConfig; is: "amended" | "copied" };
  /** Why it cannot be done. */
  obstacle?: ThresholdFinding;
}

export function reboots({ from, to }: Revision): boolean {
  return !isDeepStrictEqual(from, to);
}

export function settingsOf(config: KubeletConfig | undefined): Settings {
  const { machineConfigPoolSelector, ...settings } = config?.spec ?? {};
  return settings;
}

function ownFor(
  pool: MachineConfigPool,
  model: KubeletConfig | undefined,
  wanted: Signals,
  highest?: KubeletConfig,
): KubeletConfig {
  const [name, labels] = [nameOf(pool), { [POOL_LABEL]: nameOf(pool) }];
  const settings = settingsOf(model && unamended(model));
  const evictionHard = amended(amend(unlessEmpty(settings.kubeletConfig?.evictionHard), wanted, KUBELET_DEFAULTS));
  const spec = {
    ...settings,
    machineConfigPoolSelector: { matchLabels: labels },
    kubeletConfig: { ...settings.kubeletConfig, evictionHard },
  };
  if (highest && isBerths(highest)) return isDeepStrictEqual(highest.spec, spec) ? highest : { ...highest, spec };

  // Editing an outranked one does not promote it, so it takes a new one. It goes with its pool, or it would fail.
  const { apiVersion, kind } = MACHINE_CONFIG_POOLS;
  const owner = { apiVersion, kind, name, uid: pool.metadata.uid };
  // After a dash, the number could spell the name of another pool's.
  const suffix = highest ? `.${rankOf(highest) + 1}` : "";
  return { metadata: { name: `berth-${name}${suffix}`, labels, ownerReferences: [owner] }, spec };
}

function obstacleOn(
  pool: MachineConfigPool,
  configs: readonly KubeletConfig[],
  theirs: Revision["theirs"],
): ThresholdFinding | undefined {
  const namesOf = (config: KubeletConfig): { pool: string; config: string } => ({
    pool: nameOf(pool),
    config: nameOf(config),
  });
  for (const config of configs.filter((config) => !isBerths(config) && isFor(config, pool))) {
    const reason = failureOf(config);
    if (reason) return finding("kubeletConfigFailed", { ...namesOf(config), reason });
    if (!config.status) return finding("kubeletConfigPending", namesOf(config));
  }
  const owner = theirs?.config.metadata.ownerReferences?.find(({ controller }) => controller);
  if (theirs?.is === "amended" && owner) {
    return finding("kubeletConfigControlled", {
      ...namesOf(theirs.config),
      owner: { kind: owner.kind, name: owner.name },
    });
  }
  const highest = highestFor(pool, configs);
  const isFull = theirs?.is === "copied" && highest && !isBerths(highest) && rankOf(highest) >= HIGHEST_RANK;
  return isFull ? finding("kubeletConfigRanksUsedUp", namesOf(highest)) : undefined;
}

export function revise(pool: MachineConfigPool, wanted: Signals, { pools, configs }: MachineConfiguration): Revision {
  const live = configs.filter(({ metadata }) => !metadata.deletionTimestamp);
  const next = new Map<string, KubeletConfig>();
  for (const config of live.filter((config) => !(isBerths(config) && isFor(config, pool)))) {
    next.set(nameOf(config), amendmentOn(config)?.pool === nameOf(pool) ? unamended(config) : config);
  }

  let theirs: Revision["theirs"];
  const isWanted = Object.keys(wanted).length > 0;
  if (isWanted) {
    const config = inForceOn(pool, { pools, configs: live.filter((config) => !isBerths(config)) });
    const isOursAlone = config && pools.every((other) => isFor(config, other) === (nameOf(other) === nameOf(pool)));
    theirs = config && { config, is: isOursAlone ? "amended" : "copied" };
    const carrier = isOursAlone
      ? amendedFor(nameOf(pool), config, wanted, lostSignals(pool, live)?.signals)
      : ownFor(pool, config, wanted, highestFor(pool, live));
    next.set(nameOf(carrier), carrier);
  }

  const previous = byName(live);
  const pairs = [...new Set([...next.keys(), ...previous.keys()])].map((name) => ({
    before: previous.get(name),
    after: next.get(name),
  }));
  const isUndoing = ({ after }: Revision["writes"][number]): boolean =>
    !after || !(isBerths(after) || amendmentOn(after));
  const writes = pairs
    .filter(({ before, after }) => before !== after)
    .sort((a, b) => Number(isUndoing(a)) - Number(isUndoing(b)));
  return {
    writes,
    from: settingsOf(inForceOn(pool, { pools, configs: live })),
    to: settingsOf(inForceOn(pool, { pools, configs: [...next.values()] })),
    theirs,
    obstacle: isWanted && writes.length > 0 ? obstacleOn(pool, live, theirs) : undefined,
  };
}
