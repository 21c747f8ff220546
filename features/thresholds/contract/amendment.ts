import { isDeepStrictEqual } from "node:util";
import type { Signals } from "./signals.ts";

/** What berth did to the `evictionHard` of a kubelet config that is somebody else's. */
export interface Amendment {
  wanted: Signals;
  before: Signals;
  /** The config had no `evictionHard`. `before` then holds the defaults, restated so that they stay on. */
  isNew: boolean;
}

export function amend(current: Signals | undefined, wanted: Signals, defaults: Signals): Amendment {
  return { wanted, before: current ?? defaults, isNew: current === undefined };
}

export function amended({ before, wanted }: Amendment): Signals {
  return { ...before, ...wanted };
}

/** Takes berth's signals out again, and leaves whatever others have changed since. */
export function unamend(current: Signals | undefined, amendment: Amendment | undefined): Signals | undefined {
  if (current === undefined || amendment === undefined) return current;
  if (amendment.isNew && isDeepStrictEqual({ ...current }, amended(amendment))) return undefined;
  return Object.fromEntries(
    Object.entries(current).flatMap(([signal, value]) => {
      const restored = value === amendment.wanted[signal] ? amendment.before[signal] : value;
      return restored === undefined ? [] : [[signal, restored]];
    }),
  );
}

/** With berth's values back in the signals that are still wanted. Fixing drift must not change what is restored. */
export function withDriftFixed(
  current: Signals | undefined,
  amendment: Amendment | undefined,
  wanted: Signals,
): Signals | undefined {
  const stillWanted = Object.entries(amendment?.wanted ?? {}).filter(([signal]) => signal in wanted);
  return current && { ...current, ...Object.fromEntries(stillWanted) };
}
