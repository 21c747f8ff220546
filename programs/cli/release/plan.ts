import { withEmptyRecord } from "../../../features/nodeservice/contract/footprint.ts";
import { subjectOf } from "../../../core/overlay/report.ts";
import { groupTitle } from "../../../core/report/text.ts";
import { type KubeObject, nameOf } from "../../../kube/objects.ts";
import { listNames, printable } from "../../../base/text.ts";
import { valueText } from "../../../core/overlay/access.ts";
import { ofStack, ownerOf } from "../../../core/overlay/claimant.ts";
import { readDefaults } from "../../../core/overlay/defaults.ts";
import { readLedger } from "../../../core/overlay/ledger.ts";
import { disowned } from "../../../core/overlay/views.ts";
import type { Holding } from "./claims.ts";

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

function claimsOn(object: KubeObject, release: Release): string[] {
  const isOwn = ofStack(release.owner);
  const rows = Object.entries(readLedger(object).entries).filter(([, { by }]) => by.some(isOwn));
  const entries = rows.map(([slot, { before, wrote, by }]) => {
    const value = wrote === undefined ? "absent" : valueText(slot, wrote) || '""';
    const original = before === undefined ? undefined : valueText(slot, before) || '""';
    const others = [...new Set(by.filter((claimant) => !isOwn(claimant)).map(ownerOf))];
    const forgotten =
      original === undefined || original === value ? "" : ` (was ${original}, which will not come back)`;
    const note = others.length > 0 ? ` (goes when ${listNames(others)} lets go of it too)` : forgotten;
    return `${subjectOf(slot).replace(/^taint .*/, wrote === undefined ? "$&" : "taint")}: ${value}${note}`;
  });
  return hasFilledIn(object, release) ? [...entries, "the values that the nodeservice filled in"] : entries;
}

/** The claims, under the objects that have the same ones. */
export function claimLines(holdings: readonly Holding[], release: Release): string[] {
  return holdings.flatMap(({ collection: { kind }, objects }) => {
    const alike = Map.groupBy(objects, (object) => claimsOn(object, release).map(printable).join("\n  "));
    return [...alike].map(
      ([claims, same]) => `${groupTitle({ kind, names: same.map(nameOf), changes: [] })}\n  ${claims}`,
    );
  });
}
