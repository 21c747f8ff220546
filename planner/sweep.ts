import type { Run } from "../core/steps/lifecycle.ts";
import { NODES } from "../kube/collections.ts";
import { overlay } from "../core/overlay/lifecycle.ts";
import type { Source } from "../core/overlay/work.ts";
import { PART as POOLS } from "../features/pools/plan.ts";
import { ifPermitted } from "../core/report/report.ts";
import { discoverOdf } from "../features/addons/odf/discover.ts";
import { PART as ODF } from "../features/addons/odf/entries.ts";

// An Overlay that was killed while it was first written is not in state, so a destroy would pass it by, and lift the
// tolerations from under its taints. The step before it is in state, and treats what is still there as leftovers.

export async function sweep(run: Run, part: string, sources: Source[]): Promise<void> {
  await overlay.remove?.({ spec: { part, phase: "both", sources, groups: {} } }, run);
}

export function sweepNodes(run: Run): Promise<void> {
  return sweep(run, POOLS, [NODES]);
}

export async function sweepOdf(run: Run): Promise<void> {
  const discovery = await ifPermitted("ODF", discoverOdf(run.api), []);
  await sweep(run, ODF, discovery?.odf?.live.map(({ source }) => source) ?? []);
}
