import type { Lifecycle, Work } from "../core/steps/lifecycle.ts";
import { consentOf, howToConsent } from "../core/steps/stack-context.ts";
import { UserError } from "../base/errors.ts";
import { type MembersCheck, reviewMembers } from "../features/pools/preflight.ts";
import type { Leaving } from "../features/nodeservice/removal.ts";

// The first step. It refuses what only state can show to be wrong, before anything is written.

interface PreflightSpec extends MembersCheck {
  runsNodeservice: boolean;
}

export type PreflightWork = Work<PreflightSpec, Leaving>;

export const preflight: Lifecycle<PreflightSpec, Leaving> = {
  review({ spec, pending: leaving }, previous, { site }) {
    reviewMembers(spec, previous?.spec);

    // The engine takes a nodeservice down by deleting its steps, and has none to delete if state has lost them.
    const isInState = previous !== undefined && (previous.spec.runsNodeservice || previous.pending?.sweep === false);
    if (!leaving || isInState || consentOf(site).has("leftovers")) return;
    throw new UserError(
      `The cluster runs a nodeservice under ${site.owner} that neither the stack's state nor its config knows. ` +
        `Set berth:nodeservice to keep it; otherwise berth would remove it. ${howToConsent("leftovers")}`,
    );
  },

  async apply({ pending: leaving }, run) {
    if (leaving?.sweep) await (await import("../features/nodeservice/sweep.ts")).sweepNodeService(leaving.sweep, run);
  },

  async remove(_, run) {
    await (await import("./sweep.ts")).sweepOdf(run);
  },
};
