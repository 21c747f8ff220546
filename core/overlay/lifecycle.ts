import type { Lifecycle, Run } from "../steps/lifecycle.ts";
import { consentOf, howToConsent } from "../steps/stack-context.ts";
import type { KubeApi } from "../../kube/api.ts";
import { UserError } from "../../base/errors.ts";
import { type KubeObject, nameOf } from "../../kube/objects.ts";
import { listNames } from "../../base/text.ts";
import { claimantOf, ownerOf } from "./claimant.ts";
import { type Intent, merge, wantedSlots } from "./merge.ts";
import type { Slot } from "./slot.ts";
import { claimedSlots } from "./views.ts";
import {
  groupsOf,
  inPhase,
  intentsByName,
  type OverlayPending,
  type OverlaySpec,
  type OverlayWork,
  type Source,
} from "./work.ts";
import { rewriteAll } from "./write.ts";

export function listSource<T extends KubeObject>(api: KubeApi, { only, ...collection }: Source): Promise<T[]> {
  return api.list<T>(collection, { fieldSelector: only && `metadata.name=${only}` });
}

/** The version in state may have been retired by an upgrade since. Listing it would find nothing to restore. */
async function asServed(api: KubeApi, source: Source): Promise<Source> {
  const [group = "", version] = source.apiVersion.split("/");
  const served = version === undefined ? [] : await api.versionsOf(group);
  return served.includes(source.apiVersion) ? source : { ...source, apiVersion: served[0] ?? source.apiVersion };
}

function letGo({ release = [], handOver = [] }: Intent): Slot[] {
  return [...release, ...handOver];
}

function unknownTo(intent: Intent | undefined, slots: readonly Slot[]): Slot[] {
  const known = new Set(intent && [...wantedSlots(intent), ...letGo(intent), ...Object.keys(intent.adopt ?? {})]);
  return slots.filter((slot) => !known.has(slot));
}

/** Anyone who can annotate an object can write its ledger, so the ledger alone is no reason to touch a key. */
function refuseLeftovers(leftovers: readonly string[], { site, warn }: Pick<Run, "site" | "warn">): void {
  if (leftovers.length === 0) return;
  const found = `The cluster records entries under ${site.owner} that neither the stack's state nor its config knows: ${listNames(leftovers)}.`;
  if (!consentOf(site).has("leftovers")) {
    const causes =
      "They are from an interrupted run (an up with that run's config takes them in), a lost state file, another stack of this name, or forged.";
    throw new UserError(`${found}\n${causes} berth would put back what they replaced. ${howToConsent("leftovers")}`);
  }
  warn(`${found} Allowed: leftovers.`);
}

/** The objects that a removal has to restore. It refuses if they carry claims that the stored work does not know. */
export async function findClaimed(work: OverlayWork, run: Run): Promise<{ source: Source; objects: KubeObject[] }[]> {
  const isOurs = (other: string): boolean => other === claimantOf(run.site, work.spec.part);
  const found = await Promise.all(
    work.spec.sources.map(async (stored) => {
      const source = await asServed(run.api, stored);
      const objects = await listSource(run.api, source);
      return { source, objects: objects.filter((object) => claimedSlots(object, isOurs).length > 0) };
    }),
  );

  const leftovers = found.flatMap(({ source: { kind }, objects }) => {
    const known = intentsByName(groupsOf(work), kind);
    return objects.flatMap((object) =>
      unknownTo(known.get(nameOf(object)), claimedSlots(object, isOurs)).map(
        (slot) => `${slot} on ${kind} ${nameOf(object)}`,
      ),
    );
  });
  refuseLeftovers(leftovers, run);
  return found;
}

export const overlay: Lifecycle<OverlaySpec, OverlayPending> = {
  review(work, previous, run) {
    if (work.spec.phase === "lift") return;
    const leftovers = work.spec.sources.flatMap(({ kind }) => {
      const known = intentsByName(previous ? groupsOf(previous) : [], kind);
      return [...intentsByName(work.pending?.chores ?? [], kind)].flatMap(([name, chores]) => {
        const recorded = letGo(chores).filter((slot) => chores.adopt?.[slot] === undefined);
        return unknownTo(known.get(name), recorded).map((slot) => `${slot} on ${kind} ${name}`);
      });
    });
    refuseLeftovers(leftovers, run);
  },

  async apply(work, run) {
    const claimant = claimantOf(run.site, work.spec.part);
    for (const source of work.spec.sources) {
      const intents = intentsByName(groupsOf(work), source.kind);
      if (intents.size === 0) continue;
      const objects = (await listSource(run.api, source)).filter((object) => intents.has(nameOf(object)));
      await rewriteAll(run, source, objects, (object) => {
        const { after, conflicts } = merge(
          object,
          claimant,
          inPhase(work.spec.phase, intents.get(nameOf(object)) ?? {}),
        );
        const [taken] = conflicts;
        if (!taken) return after;
        throw new UserError(
          `Stack ${listNames(taken.claimants.map(ownerOf))} has just claimed ${taken.slot} with another value.`,
        );
      });
    }
  },

  async remove(work, run) {
    if (work.spec.phase === "lift") return;
    const claimant = claimantOf(run.site, work.spec.part);
    const isOurs = (other: string): boolean => other === claimant;
    const found = await findClaimed(work, run);

    // What was written first goes last.
    for (const { source, objects } of found.toReversed()) {
      const reviewed = new Map(objects.map((object) => [nameOf(object), claimedSlots(object, isOurs)]));
      await rewriteAll(
        run,
        source,
        objects,
        (object) => merge(object, claimant, { release: reviewed.get(nameOf(object)) }).after,
      );
    }
  },
};
