import type { Site } from "../../engine/site.ts";
import { type KubeObject, nameOf, type Toleration } from "../../kube/objects.ts";
import { covers } from "../../kube/taints.ts";
import { itemsAt, itemSlot } from "../../overlay/access.ts";
import { claimantOf } from "../../overlay/claimant.ts";
import { readLedger } from "../../overlay/ledger.ts";
import { type Chores, type Entries, join, type Wants } from "../../overlay/merge.ts";
import { type OverlayPlan, planOverlay } from "../../overlay/plan.ts";
import type { Slot } from "../../overlay/slot.ts";
import { copiesOn, isOperatorsNow } from "./copies.ts";
import type { Odf } from "./objects.ts";
import { asEntries, type Route } from "./route.ts";
import { type Wanted, wantedOn } from "./wanted.ts";

const PART = "odf";

/** The tolerations to claim on a route: those that nothing covers yet, and another stack's where that one does. */
function toClaim(route: Route, wanted: readonly Toleration[], claimant: string, adopted: Entries): Toleration[] {
  const { entries: rows } = readLedger(route.object);
  const [lasting, othersOwn] = [[...route.implied], [] as Toleration[]];
  for (const item of itemsAt(route.object, route.list) as Toleration[]) {
    const slot = itemSlot(route.list, item);
    const row = rows[slot];
    if (!row && !(slot in adopted)) lasting.push(item);
    else if (row?.before) lasting.push(row.before as Toleration);
    if (row && !row.props && row.by.some((other) => other !== claimant)) othersOwn.push(item);
  }
  return wanted
    .filter((toleration) => !lasting.some((existing) => covers(existing, toleration)))
    .map((toleration) => {
      const isHeld = rows[itemSlot(route.list, toleration)]?.by.includes(claimant);
      return (isHeld ? undefined : othersOwn.find((theirs) => covers(theirs, toleration))) ?? toleration;
    });
}

/** The overlay that leaves each workload's placement as it is, plus the wanted tolerations. */
export function planEntries(
  odf: Odf | undefined,
  routes: readonly Route[],
  wanted: Wanted,
  site: Site,
): OverlayPlan<KubeObject> {
  if (!odf) return planOverlay(site, { part: PART, live: [], groups: {} });
  const claimant = claimantOf(site, PART);

  const written = routes.flatMap((route) => {
    const { adopt = {} } = copiesOn(odf, route.object, claimant);
    const claimed = toClaim(route, wantedOn(route, wanted), claimant, adopt);
    return claimed.length > 0 ? [{ ...route, claimed }] : [];
  });

  const groups = [...Map.groupBy(written, ({ kind, object }) => `${kind} ${nameOf(object)}`)].flatMap(
    ([key, onObject]) => {
      const wants = onObject.map(({ list, claimed, scaffolding }): Wants => ({
        set: asEntries(list, claimed),
        scaffolding,
      }));
      return onObject
        .slice(0, 1)
        .map(({ kind, object }) => [key, { kind, names: nameOf(object), ...wants.reduce(join) }] as const);
    },
  );
  const wantsOf = new Map(groups);

  const choresFor = (object: KubeObject, stale: Slot[], kind: string): Chores => {
    const { adopt = {} } = copiesOn(odf, object, claimant);
    const unwantedCopies = Object.keys(adopt).filter((slot) => !wantsOf.get(`${kind} ${nameOf(object)}`)?.set?.[slot]);
    const handOver = stale.filter((slot) => isOperatorsNow(odf, object, slot, written));
    const brought = written
      .filter((route) => route.object === object)
      .map(({ list, toBring = [] }) => asEntries(list, toBring));
    return {
      adopt,
      bring: Object.fromEntries(brought.flatMap((entries) => Object.entries(entries))),
      handOver,
      release: [...stale.filter((slot) => !handOver.includes(slot)), ...unwantedCopies],
    };
  };
  return planOverlay(site, { part: PART, live: odf.live, groups: Object.fromEntries(groups), choresFor });
}
