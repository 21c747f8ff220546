import type { Slot } from "../../../base/slot.ts";
import { listNames, printable } from "../../../base/text.ts";
import { isSame } from "../../../core/overlay/access.ts";
import { ofStack, ownerOf } from "../../../core/overlay/claimant.ts";
import { readLedger, type Row } from "../../../core/overlay/ledger.ts";
import type { Listing } from "../../../core/overlay/plan.ts";
import { disowned } from "../../../core/overlay/views.ts";
import { groupLines, lineOf, slotText } from "../../../core/report/groups.ts";
import { groupTitle } from "../../../core/report/text.ts";
import { readDefaults } from "../../../features/nodeservice/contract/defaults.ts";
import { withEmptyRecord } from "../../../features/nodeservice/contract/footprint.ts";
import { refTo } from "../../../kube/collections.ts";
import { type KubeObject, nameOf } from "../../../kube/objects.ts";

export interface Release {
  owner: string;
  /** The owner runs the nodeservice, whose record of what it filled in is a claim too: a destroy takes those off. */
  hasNodeservice: boolean;
}

function hasFilledIn(object: KubeObject, { hasNodeservice }: Release): boolean {
  return hasNodeservice && Object.values(readDefaults(object)).some((filled: object) => Object.keys(filled).length > 0);
}

/** The very object if the owner has no claim on it. */
export function released<T extends KubeObject>(object: T, release: Release): T {
  const unclaimed = disowned(object, ofStack(release.owner));
  return hasFilledIn(object, release) ? withEmptyRecord(unclaimed) : unclaimed;
}

function claimText(slot: Slot, { before, wrote, secret, by }: Row, owner: string): string {
  const { subject, from, to } = lineOf({ slot, from: before, to: wrote, cause: "wanted", isSecret: secret ?? false });
  const claim = to === undefined ? `${slotText(slot)}: absent` : `${subject}: ${to || '""'}`;
  const others = [...new Set(by.map(ownerOf))].filter((other) => other !== owner);
  if (others.length > 0) return `${claim} (also managed by ${listNames(others)}, which can still undo it)`;
  if (from === undefined || isSame(slot, before, wrote)) return claim;
  return `${claim} (was ${from || '""'}, which will not be restored)`;
}

function claimsOn(object: KubeObject, release: Release): string[] {
  const rows = Object.entries(readLedger(object).entries).filter(([, { by }]) => by.some(ofStack(release.owner)));
  const entries = rows.map(([slot, row]) => claimText(slot, row, release.owner));
  return hasFilledIn(object, release) ? [...entries, "the values that the nodeservice filled in"] : entries;
}

/** The claims, under the objects that have them. */
export function claimLines(listings: readonly Listing[], release: Release): string[] {
  const lines = listings.flatMap(({ source, objects }) =>
    objects.flatMap((each) => claimsOn(each, release).map((line) => ({ object: refTo(source, nameOf(each)), line }))),
  );
  return groupLines(lines)
    .flatMap((group) => [groupTitle(group), ...group.changes.map((line) => `  ${line}`)])
    .map(printable);
}
