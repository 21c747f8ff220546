import { UserError } from "../../../base/errors.ts";
import { inPhase, mergeLive, type Phase } from "../../../core/overlay/apply.ts";
import { claimantOf } from "../../../core/overlay/claimant.ts";
import type { Intent } from "../../../core/overlay/merge.ts";
import { rewriteAll } from "../../../core/overlay/write.ts";
import type { Run } from "../../../core/steps/run.ts";
import type { Collection } from "../../../kube/collections.ts";
import { type KubeObject, nameOf } from "../../../kube/objects.ts";
import { changesClaimsOnly, type Demand, demandOf, THRESHOLDS_PART } from "../claims.ts";
import type { Intents } from "../work.ts";

/** One host or MachineConfigPool to bring in line with what is wanted of it. */
export interface ThresholdUpdate<T extends KubeObject> extends Demand {
  object: T;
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
  const merged = (phase: Phase, live: T): T =>
    mergeLive(live, claimantOf(run.stack, THRESHOLDS_PART), inPhase(phase, intent));
  const write = (phase: Phase) => async (): Promise<void> => {
    const live = await run.api.get<T>(source, nameOf(object));
    await rewriteAll(run, source, live ? [live] : [], (latest) => merged(phase, latest));
  };
  const demand = demandOf({ before: object, after: merged("both", object), intent });
  return { ...demand, object, claim: write("add"), release: write("lift") };
}

/** Writes only ledgers. It fails where the other claimants have left since the plan, because a kubelet must change then. */
export async function writeClaimsOnly(run: Run, source: Collection, intents: Intents): Promise<void> {
  if (intents.length === 0) return;
  const intentFor = new Map(intents);
  const objects = await run.api.list(source, { keep: (object) => intentFor.has(nameOf(object)) });
  await rewriteAll(run, source, objects, (before) => {
    const after = mergeLive(before, claimantOf(run.stack, THRESHOLDS_PART), intentFor.get(nameOf(before)) ?? {});
    if (after === before || changesClaimsOnly({ before, after })) return after;
    throw new UserError("conflict", "Another stack changed the same thresholds during this run.");
  });
}
