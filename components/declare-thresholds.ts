import type { Sequence } from "./step.ts";
import type { EvictionPlan } from "../features/thresholds/plan.ts";

/** Declared even with no thresholds: taking the last one off is work too, and only its review sees what state knew. */
export function declareEviction({ work }: EvictionPlan, sequence: Sequence): void {
  if (Object.keys(work.spec.groups).length > 0) sequence.step("EvictionIntent", "eviction-intent", { spec: work.spec });
  sequence.step("Eviction", "eviction", work);
}
