import { GUARD_FINDINGS } from "../core/guards/findings.ts";
import { INSTALL_FINDINGS } from "../core/installs/findings.ts";
import { OVERLAY_FINDINGS } from "../core/overlay/findings.ts";
import type { Consent } from "../core/report/consent.ts";
import { type Catalog, type CodeOf, type Finding, makersOf } from "../core/report/finding.ts";
import { worded, type WordedFinding } from "../core/report/text.ts";
import { REVIEWED_FINDINGS } from "../core/reviewed/findings.ts";
import { CHECK_FINDINGS } from "../core/steps/checks.ts";
import { SYNC_FINDINGS } from "../core/syncs/index.ts";
import { ADD_ON_FINDINGS } from "../features/addons/index.ts";
import { KEEPER_FINDINGS } from "../features/keeper/index.ts";
import { NODESERVICE_FINDINGS } from "../features/nodeservice/index.ts";
import { POOL_FINDINGS } from "../features/pools/index.ts";
import { THRESHOLD_FINDINGS } from "../features/thresholds/index.ts";

const REMOVE_CONSENT = "Remove that consent, so that it does not allow a later change unnoticed.";

/** Every finding that a plan can have. */
export const FINDINGS = {
  ...CHECK_FINDINGS,
  ...OVERLAY_FINDINGS,
  ...REVIEWED_FINDINGS,
  ...GUARD_FINDINGS,
  ...SYNC_FINDINGS,
  ...INSTALL_FINDINGS,
  ...POOL_FINDINGS,
  ...ADD_ON_FINDINGS,
  ...KEEPER_FINDINGS,
  ...NODESERVICE_FINDINGS,
  ...THRESHOLD_FINDINGS,
  projectPoolsHidden: {
    level: "warning",
    topic: "config",
    words: () => ({
      message: "The stack's berth:pools replaces the one in Pulumi.yaml, so the stack lacks these pools",
      cure: "To have both, move the project's pools to a file that berth:extends names. If the stack should not have a pool, set it to null in the stack's berth:pools.",
    }),
  },
  consentNotNeeded: {
    level: "warning",
    topic: "consent",
    words: ({ consent }: { consent: Consent }) => ({
      message: `This run does not need consent to ${consent}.`,
      cure: REMOVE_CONSENT,
    }),
  },
  narrowedConsentNotNeeded: {
    level: "warning",
    topic: "consent",
    words: ({ consent }: { consent: Consent }) => ({
      message: `This run does not need consent to ${consent} for`,
      cure: REMOVE_CONSENT,
    }),
  },
  consentStandsForKeeper: {
    level: "note",
    topic: "consent",
    words: ({ consent }: { consent: Consent }) => ({
      message: `When a node joins a pool, the keeper has standing consent to ${consent} for`,
      cure: "Remove that consent unless the keeper needs it, because it also allows later changes.",
    }),
  },
} as const satisfies Catalog;

export type FindingCode = CodeOf<typeof FINDINGS>;

export const { about, finding } = makersOf(FINDINGS);

export function inWords(each: Finding): WordedFinding {
  return worded(each, FINDINGS);
}
