import { packNames } from "../../core/steps/names.ts";
import type { StackContext } from "../../core/steps/stack-context.ts";
import { NODES } from "../../kube/collections.ts";
import type { Node } from "../../kube/objects.ts";
import { type OverlayPlan, planOverlay } from "../../core/overlay/plan.ts";
import { reportOverlay } from "../../core/overlay/report.ts";
import { about, combine, type Finding, type Report } from "../../core/report/report.ts";
import { findOverlaps, groupNodes } from "./entries.ts";
import type { Membership } from "./members.ts";
import { planPreflight, type MembersCheck } from "./preflight.ts";

export const PART = "pools";

export interface PoolsPlan {
  overlay: OverlayPlan<Node>;
  preflight: MembersCheck;
  report: Report;
}

/** Said while the label is being written, not on every run after. */
function usenodeHint({ objects }: OverlayPlan<Node>): Finding[] {
  const ruledOut = objects.filter(({ edits }) =>
    edits.some(({ slot, to }) => slot.endsWith("[hpe.com/usenode]") && to === "false"),
  );
  return about(
    ruledOut.map(({ before }) => before.metadata.name),
    {
      level: "note",
      topic: "usenode",
      message: "HPE's published charts only test that hpe.com/usenode exists, so false does not keep them off",
      cure: "To keep them off, write remove: { labels: [hpe.com/usenode] } instead.",
    },
  );
}

export function planPools(memberships: readonly Membership[], nodes: readonly Node[], site: StackContext): PoolsPlan {
  const { groups, findings } = groupNodes(memberships);
  const overlaps = findOverlaps(groups);
  const preflight = planPreflight(memberships);
  const overlay = planOverlay(site, {
    part: PART,
    live: [{ source: NODES, objects: nodes }],
    groups: Object.fromEntries(
      groups.map(({ key, names, wants }) => [key, { kind: NODES.kind, names: packNames(names), ...wants }]),
    ),
  });
  // Where pools disagree, what the merge made of it is not what anyone wants.
  const outcome = overlaps.length > 0 ? { findings: overlaps } : reportOverlay(overlay.objects, site);
  const report = combine([outcome, { findings: [...preflight.findings, ...findings, ...usenodeHint(overlay)] }]);
  return { overlay, preflight: preflight.spec, report };
}
