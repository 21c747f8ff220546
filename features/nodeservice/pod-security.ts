import { slotOf } from "../../base/slot.ts";
import { type OverlayPlan, planOverlay } from "../../core/overlay/plan.ts";
import type { StackContext } from "../../core/steps/stack-context.ts";
import { NAMESPACES } from "../../kube/collections.ts";
import type { KubeObject } from "../../kube/objects.ts";
import { NAMESPACE, OWN_NAMESPACE, PART } from "./contract/names.ts";
import { SECTIONS } from "./contract/pool-table.ts";
import { namespaceMetadata } from "./privileges.ts";

// An overlay, so that a namespace which was there before gets its own labels back.

export function planPodSecurity(
  stack: StackContext,
  namespace: KubeObject | undefined,
  isOpenShift: boolean,
): OverlayPlan {
  const metadata = namespaceMetadata(isOpenShift);
  const entries = SECTIONS.flatMap((section) =>
    Object.entries(metadata[section]).map(([key, value]) => [slotOf(["metadata", section, key]), value] as const),
  );
  return planOverlay(stack, {
    part: PART,
    live: [{ source: OWN_NAMESPACE, objects: [namespace ?? { metadata: { name: NAMESPACE } }] }],
    groups: [
      { key: "namespace", kind: NAMESPACES.kind, names: [NAMESPACE], wants: { set: Object.fromEntries(entries) } },
    ],
  });
}

/** Drops the component's claims. With `handOver`, the values stay for the component that has taken over. */
export function planPodSecurityRemoval(
  stack: StackContext,
  namespace: KubeObject | undefined,
  how: "release" | "handOver",
): OverlayPlan {
  return planOverlay(stack, {
    part: PART,
    live: [{ source: OWN_NAMESPACE, objects: namespace ? [namespace] : [] }],
    groups: [],
    oneOffEditsFor: (_, stale) => ({ [how]: stale }),
  });
}
