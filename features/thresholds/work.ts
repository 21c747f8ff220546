import type { Run, Work } from "../../core/steps/lifecycle.ts";
import type { Collection } from "../../kube/collections.ts";
import { UserError } from "../../base/errors.ts";
import { type KubeObject, nameOf } from "../../kube/objects.ts";
import { listNames } from "../../base/text.ts";
import { claimantOf, ownerOf } from "../../core/overlay/claimant.ts";
import { type Intent, merge } from "../../core/overlay/merge.ts";
import { inPhase, type OverlayPending, type OverlaySpec } from "../../core/overlay/work.ts";
import { rewriteAll } from "../../core/overlay/write.ts";
import type { PodImage } from "../../core/settings/image.ts";
import { PART, signalsOn } from "./claims.ts";
import type { Signals } from "./contract/signals.ts";

export interface EvictionSpec extends OverlaySpec, PodImage {
  /** How long a restarted kubelet has to show the new values. On a host, the old config comes back after that. */
  trialSeconds: number;
}

export interface EvictionPending extends OverlayPending {
  /** By kind: the Nodes and MachineConfigPools to see to. */
  due: Record<string, string>;
}

export type EvictionWork = Work<EvictionSpec, EvictionPending>;

/** One host or MachineConfigPool to bring in line with what is wanted of it. */
export interface ThresholdUpdate<T extends KubeObject> {
  object: T;
  /** By all stacks together, once this stack's claims have changed. */
  wanted: Signals;
  /** Records the new claims. It must come before a change becomes lasting. */
  claim: () => Promise<void>;
  /** Drops the old claims. It must come after they have been undone. */
  release: () => Promise<void>;
}

export function isRemoval({ wanted }: ThresholdUpdate<KubeObject>): boolean {
  return Object.keys(wanted).length === 0;
}

export function updateFor<T extends KubeObject>(
  run: Run,
  source: Collection,
  object: T,
  intent: Intent,
): ThresholdUpdate<T> {
  function carryOut(phase: OverlaySpec["phase"], live: T): T {
    const { after, conflicts } = merge(live, claimantOf(run.site, PART), inPhase(phase, intent));
    const others = conflicts.flatMap(({ claimants }) => claimants.map(ownerOf));
    if (others.length === 0) return after;
    throw new UserError(`Stack ${listNames(others)} has just claimed other thresholds for ${nameOf(live)}.`);
  }
  const write = (phase: OverlaySpec["phase"]) => async (): Promise<void> => {
    const live = await run.api.get<T>(source, nameOf(object));
    await rewriteAll(run, source, live ? [live] : [], (latest) => carryOut(phase, latest));
  };
  return { object, wanted: signalsOn(carryOut("both", object)), claim: write("add"), release: write("lift") };
}
