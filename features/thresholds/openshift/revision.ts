import { isDeepStrictEqual } from "node:util";
import { UserError } from "../../../base/errors.ts";
import { withValueAt } from "../../../base/json.ts";
import { nameOf } from "../../../kube/objects.ts";
import { MACHINE_CONFIG_POOLS } from "../../../core/guards/machine-config-pools.ts";
import { amend, amended, type Amendment, withDriftFixed, unamend } from "../contract/amendment.ts";
import { POOL_LABEL } from "../claims.ts";
import { KUBELET_DEFAULTS, type Signals } from "../contract/signals.ts";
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

const AMENDMENT = ["metadata", "annotations", "berth/amendment"] as const;
const EVICTION_HARD = ["spec", "kubeletConfig", "evictionHard"];
const HIGHEST_RANK = 9;

type Settings = Omit<KubeletConfig["spec"], "machineConfigPoolSelector">;

interface PoolAmendment extends Amendment {
  pool: string;
  /** The KubeletConfig had `evictionHard: {}`. */
  wasEmpty?: true;
}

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
  obstacle?: string;
}

export function reboots({ from, to }: Revision): boolean {
  return !isDeepStrictEqual(from, to);
}

export function settingsOf(config: KubeletConfig | undefined): Settings {
  const { machineConfigPoolSelector, ...settings } = config?.spec ?? {};
  return settings;
}

/** The operator drops an empty `evictionHard`, so the kubelet's defaults are in force as if there were none. */
function unlessEmpty(signals: Signals | undefined): Signals | undefined {
  return Object.keys(signals ?? {}).length > 0 ? signals : undefined;
}

export function amendmentOn(config: KubeletConfig): PoolAmendment | undefined {
  try {
    return (JSON.parse(config.metadata.annotations?.[AMENDMENT[2]] ?? "null") as PoolAmendment | null) ?? undefined;
  } catch {
    throw new UserError(
      `The ${AMENDMENT[2]} annotation of KubeletConfig ${nameOf(config)} is damaged. Fix or remove it.`,
    );
  }
}

function unamended(config: KubeletConfig): KubeletConfig {
  const amendment = amendmentOn(config);
  if (!amendment) return config;
  const signals = unamend(config.spec.kubeletConfig?.evictionHard, amendment) ?? (amendment.wasEmpty && {});
  const bare = withValueAt(withValueAt(config, AMENDMENT, undefined), EVICTION_HARD, signals);
  return isDeepStrictEqual(bare.spec.kubeletConfig, {})
    ? withValueAt(bare, ["spec", "kubeletConfig"], undefined)
    : bare;
}

function amendedFor(pool: string, config: KubeletConfig, wanted: Signals): KubeletConfig {
  const earlier = amendmentOn(config);
  const original = unamend(withDriftFixed(config.spec.kubeletConfig?.evictionHard, earlier, wanted), earlier);
  const wasEmpty = original && !unlessEmpty(original) ? true : earlier?.wasEmpty;
  const amendment: PoolAmendment = { pool, wasEmpty, ...amend(unlessEmpty(original), wanted, KUBELET_DEFAULTS) };
  const next = withValueAt(config, EVICTION_HARD, amended(amendment));
  const isInPlace = isDeepStrictEqual([next.spec, wanted, pool], [config.spec, earlier?.wanted, earlier?.pool]);
  return isInPlace ? config : withValueAt(next, AMENDMENT, JSON.stringify(amendment));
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
  const owner = {
    ...MACHINE_CONFIG_POOLS,
    name,
    uid: pool.metadata.uid,
  };
  // After a dash, the number could spell the name of another pool's.
  const suffix = highest ? `.${rankOf(highest) + 1}` : "";
  return { metadata: { name: `berth-${name}${suffix}`, labels, ownerReferences: [owner] }, spec };
}

function obstacleOn(
  pool: MachineConfigPool,
  configs: readonly KubeletConfig[],
  theirs: Revision["theirs"],
): string | undefined {
  for (const config of configs.filter((config) => !isBerths(config) && isFor(config, pool))) {
    const failure = failureOf(config);
    if (failure) return `KubeletConfig ${nameOf(config)} has failed, which blocks every change to the pool: ${failure}`;
    if (!config.status)
      return `the operator has not yet taken up KubeletConfig ${nameOf(config)}. Try again in a moment.`;
  }
  const owner = theirs?.config.metadata.ownerReferences?.find(({ controller }) => controller);
  if (theirs?.is === "amended" && owner) {
    return (
      `KubeletConfig ${nameOf(theirs.config)} is in force there, and ${owner.kind} ${owner.name} would overwrite any edit. ` +
      "Set evictionHard through that, with all five signals. A PerformanceProfile takes it in its kubeletconfig.experimental annotation."
    );
  }
  const highest = highestFor(pool, configs);
  const isFull = theirs?.is === "copied" && highest && !isBerths(highest) && rankOf(highest) >= HIGHEST_RANK;
  return isFull
    ? `it has had ten KubeletConfigs, the most there can be. Make ${nameOf(highest)} select this pool alone.`
    : undefined;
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
      ? amendedFor(nameOf(pool), config, wanted)
      : ownFor(pool, config, wanted, highestFor(pool, live));
    next.set(nameOf(carrier), carrier);
  }

  const previous = new Map(live.map((config) => [nameOf(config), config]));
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
