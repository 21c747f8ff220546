import { needing } from "../../../kube/permissions.ts";
import { ADD_ON_ROLES, type AddOn } from "../add-on.ts";
import type { KeptWait } from "./apply/awaited.ts";
import { emptyFirst, untilLifted } from "./apply/lift.ts";
import { untilHeld } from "./apply/wait.ts";
import { PART } from "./entries.ts";
import type { KeptCode } from "./findings.ts";
import type { KeepConfig } from "./names.ts";
import { planKept } from "./plan.ts";
import { type KeptSnapshot, keptSources, readKept } from "./read.ts";

/** All that pools name under `keep`. */
export const KEPT: AddOn<KeepConfig, KeptCode, KeptSnapshot, KeptWait> = {
  part: PART,
  sources: keptSources,
  read: (api, query, checks) => needing(ADD_ON_ROLES, readKept(api, query, checks)),
  plan: planKept,
  untilHeld,
  beforeLift: emptyFirst,
  afterLift: untilLifted,
};

export { customAddOnsSchema, customsWith } from "./custom.ts";
export { KEPT_FINDINGS, type KeptCode } from "./findings.ts";
export { findNameMistakes, type KeepConfig, keepWordFor, keptOffBy, namerFor, STORAGE } from "./names.ts";
export { readKept } from "./read.ts";
