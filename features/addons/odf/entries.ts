import type { StackContext } from "../../../core/steps/stack-context.ts";
import { type KubeObject, nameOf, type Toleration } from "../../../kube/objects.ts";
import { covers } from "../../../kube/taints.ts";
import { itemsAt, itemSlot } from "../../../core/overlay/access.ts";
import { claimantOf } from "../../../core/overlay/claimant.ts";
import { readLedger } from "../../../core/overlay/ledger.ts";
import { type OneOffEdits, join, wantedSlots, type Wants } from "../../../core/overlay/merge.ts";
import { type OverlayPlan, planOverlay } from "../../../core/overlay/plan.ts";
import type { Slot } from "../../../core/overlay/slot.ts";
import { claimedSlots } from "../../../core/overlay/views.ts";
import { copiesOn, isOperatorsNow } from "./copies.ts";
import type { Odf } from "./objects.ts";
import { asEntries, objectKey, type Route } from "./route.ts";
import { type Wanted, wantedOn } from "./wanted.ts";

export const PART = "odf";

/** The tolerations to claim on a route: those that nothing covers yet, and another stack's where that one does. */
function toClaim(route: Route, wanted: readonly Toleration[], claimant: string): Toleration[] {
  const { entries: rows } = readLedger(route.object);
  const [lasting, othersOwn] = [[...route.implied], [] as Toleration[]];
  for (const item of itemsAt(route.object, route.list) as Toleration[]) {
    const row = rows[itemSlot(route.list, item)];
    const original = row ? row.before : item;
    if (original) lasting.push(original as Toleration);
    if (row && !row.props && row.by.some((other) => other !== claimant)) othersOwn.push(item);
  }
  return [...wanted, ...(route.entails?.(wanted) ?? [])]
    .filter((toleration) => !lasting.some((existing) => covers(existing, toleration)))
    .map((toleration) => {
      const isHeld = rows[itemSlot(route.list, toleration)]?.by.includes(claimant);
      const theirs = othersOwn.find((other) => covers(other, toleration));
      return theirs && (!isHeld || itemSlot(route.list, theirs) === itemSlot(route.list, toleration))
        ? theirs
        : toleration;
    });
}

/** What has to come along when a route is first written: hand-written entries, and those of other stacks. */
function movesTo({ list, displaces }: Route, claimant: string): OneOffEdits {
  const others = [...(displaces?.claimed ?? [])].filter(([other]) => other !== claimant);
  return {
    bring: asEntries(list, displaces?.handWritten ?? []),
    bringFor: Object.fromEntries(others.map(([other, tolerations]) => [other, asEntries(list, tolerations)])),
  };
}

/** The overlay that leaves each workload's placement as it is, plus the wanted tolerations. */
export function planEntries(
  odf: Odf | undefined,
  routes: readonly Route[],
  wanted: Wanted,
  site: StackContext,
): OverlayPlan<KubeObject> {
  if (!odf) return planOverlay(site, { part: PART, live: [], groups: {} });
  const claimant = claimantOf(site, PART);

  const written = routes
    .map((route) => ({ ...route, claimed: toClaim(route, wantedOn(route, wanted), claimant) }))
    .filter(({ claimed }) => claimed.length > 0);
  const writtenOn = Map.groupBy(written, ({ kind, object }) => objectKey(kind, object));

  const groups = Object.fromEntries(
    [...writtenOn].flatMap(([key, onObject]) => {
      const wants = onObject.map(({ list, claimed, scaffolding }): Wants => ({
        set: asEntries(list, claimed),
        scaffolding,
      }));
      return onObject
        .slice(0, 1)
        .map(({ kind, object }) => [key, { kind, names: nameOf(object), ...wants.reduce(join) }]);
    }),
  );

  const choresFor = (object: KubeObject, stale: Slot[], kind: string): OneOffEdits => {
    const key = objectKey(kind, object);
    const copies = copiesOn(odf, object, claimant);
    const unwantedCopies = Object.keys(copies.adopt ?? {}).filter(
      (slot) => !wantedSlots(groups[key] ?? {}).includes(slot),
    );
    const handOver = stale.filter((slot) => isOperatorsNow(odf, object, slot, written));
    const release = [...stale.filter((slot) => !handOver.includes(slot)), ...unwantedCopies];
    return (writtenOn.get(key) ?? [])
      .map((route) => movesTo(route, claimant))
      .reduce(join, { ...copies, handOver, release });
  };
  return planOverlay(site, { part: PART, live: odf.live, groups, choresFor });
}

/** The overlay that writes nothing. What the stack gave ODF before stays, and is still known to a destroy. */
export function planToLeaveAlone(odf: Odf | undefined, site: StackContext): OverlayPlan<KubeObject> {
  const live = odf?.live ?? [];
  const groups = live.flatMap(({ source: { kind }, objects }) =>
    objects.flatMap((object) => {
      const keep = claimedSlots(object, (claimant) => claimant === claimantOf(site, PART));
      return keep.length > 0 ? [[objectKey(kind, object), { kind, names: nameOf(object), keep }] as const] : [];
    }),
  );
  return planOverlay(site, { part: PART, live, groups: Object.fromEntries(groups) });
}
