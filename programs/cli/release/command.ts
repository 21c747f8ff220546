import { UserError } from "../../../base/errors.ts";
import { count, listNames } from "../../../base/text.ts";
import { INSTALL_FINDINGS } from "../../../core/installs/findings.ts";
import { ownerOf } from "../../../core/installs/marks.ts";
import type { Listing } from "../../../core/overlay/plan.ts";
import { secretsOn } from "../../../core/overlay/views.ts";
import { rewriteAll } from "../../../core/overlay/write.ts";
import type { Finding } from "../../../core/report/finding.ts";
import { joinSecrets, redactor } from "../../../core/report/redact.ts";
import { findingText, worded } from "../../../core/report/text.ts";
import { CHECK_FINDINGS, Checks } from "../../../core/steps/checks.ts";
import { type Dismissal, KEEPER_FINDINGS, planDismissals } from "../../../features/keeper/index.ts";
import { DAEMON_SET, NAMESPACE } from "../../../features/nodeservice/contract/names.ts";
import type { KubeApi } from "../../../kube/api.ts";
import { DAEMON_SETS, within } from "../../../kube/collections.ts";
import { requirePermissions } from "../../../kube/permissions.ts";
import { redactingErrors } from "../redacting-errors.ts";
import type { Stack } from "../stack/stack.ts";
import { onTarget, type Target, type TargetOptions } from "../target.ts";
import { confirm, paint, print, progress, progressIfSlow, tell } from "../terminal.ts";
import { ownersOf, readLedgerHolders } from "./claims.ts";
import { claimLines, type Release, released } from "./plan.ts";

export interface ReleaseOptions extends TargetOptions {
  owner?: string;
  yes?: boolean;
}

/** The names in state count, because the claims were made under those. A program's components may each have one. */
function ownersIn({ components, settings, defaultOwner }: Stack): string[] {
  if (components.length > 0) return [...new Set(components.map(({ owner }) => owner))];
  const configured = settings?.["owner"];
  return [typeof configured === "string" ? configured.trim() : defaultOwner];
}

function whatFollows({ owner, hasNodeservice }: Release, own: readonly string[]): string[] {
  const takeOver = `Its nodeservice still runs. A stack with berth:owner: ${owner} can take it over, and destroy it.`;
  if (!own.includes(owner)) return hasNodeservice ? [takeOver] : [];
  const others = own.filter((other) => other !== owner);
  if (others.length > 0)
    return [`pulumi destroy still undoes what is managed as ${listNames(others)}, unless you release that too.`];
  const removes = hasNodeservice ? "removes only the nodeservice and its disk lists" : "changes nothing in the cluster";
  return [
    `pulumi destroy now ${removes}. pulumi up would manage the values again, and record today's values as the originals.`,
  ];
}

function heldIn(listings: readonly Listing[], release: Release): Listing[] {
  return listings
    .map(({ source, objects }) => ({ source, objects: objects.filter((each) => released(each, release) !== each) }))
    .filter(({ objects }) => objects.length > 0);
}

function warn(findings: readonly Finding[]): void {
  for (const each of findings)
    tell(findingText(worded(each, { ...KEEPER_FINDINGS, ...INSTALL_FINDINGS, ...CHECK_FINDINGS })));
}

function keeperLine({ name, stays }: Dismissal): string {
  return `Its keeper ${name} will ${stays ? "serve only the nodeservice" : "be removed"}, and will no longer hold new nodes.`;
}

async function dropClaims(
  api: KubeApi,
  held: readonly Listing[],
  keepers: readonly Dismissal[],
  release: Release,
  readAgain: () => Promise<Listing[]>,
  yes = false,
): Promise<void> {
  progressIfSlow("Checking permissions");
  await requirePermissions(api, [
    ...held.map(({ source: { only: name, ...collection } }) => ({ verb: "patch", collection, name })),
    ...keepers.flatMap(({ permissions }) => permissions),
  ]);
  if (!yes && !(await confirm("Stop managing these values? They stay in place, and berth can no longer undo them.")))
    throw new UserError("cancelled", "Nothing was released. Answer yes, or add --yes.");
  progress("Releasing");
  const run = { api, signal: new AbortController().signal, progress, warn };
  for (const keeper of keepers) await keeper.carryOut(run);
  // A keeper may have claimed more until it stopped.
  const current = keepers.length > 0 ? heldIn(await readAgain(), release) : held;
  for (const { source, objects } of current) await rewriteAll(run, source, objects, (each) => released(each, release));
}

async function releaseOn({ api, stack }: Target, { owner: asked, yes }: ReleaseOptions): Promise<number> {
  const own = stack ? ownersIn(stack) : [];
  if (asked === undefined && own.length > 1) {
    const message = `The components of this stack use several owner names. Release each with --owner: ${listNames(own)}.`;
    throw new UserError("usage", message);
  }
  const owner = asked ?? own[0];
  const { context } = await api.identity();
  const inventories = stack?.components.flatMap((each) => (each.owner === owner ? each.inventory : [])) ?? [];
  const checks = new Checks();
  const readHolders = (): Promise<Listing[]> => readLedgerHolders(api, inventories, checks);
  const [listings, nodeservice] = await Promise.all([
    readHolders(),
    api.get(within(NAMESPACE, DAEMON_SETS), DAEMON_SET),
  ]);
  // With state, a kind that could not be read is one that has no claims.
  if (inventories.length === 0) warn(checks.skipped);
  const everything = listings.flatMap(({ objects }) => objects);
  const owners = listNames(ownersOf(everything));
  if (owner === undefined)
    throw new UserError("usage", `Pass --stack or --owner. The owners on this cluster are: ${owners || "none"}.`);

  const release = { owner, hasNodeservice: nodeservice !== undefined && ownerOf(nodeservice) === owner };
  const [held, keepers] = [heldIn(listings, release), await planDismissals(api, owner)];
  const secrets = joinSecrets(stack?.secrets, secretsOn(everything));
  const redact = redactor(secrets);
  const show = (lines: string[]): void => print(paint(redact(lines).join("\n")));
  if (held.length + keepers.length === 0) {
    show([
      `${owner} manages nothing in the cluster of context ${context}.${owners && ` The owners there are: ${owners}.`}`,
    ]);
    return 0;
  }

  const objects = count(held.flatMap((listing) => listing.objects).length, "object");
  show([
    `${owner} manages values on ${objects} in the cluster of context ${context}:`,
    ...claimLines(held, release),
    ...keepers.map(keeperLine),
  ]);
  await redactingErrors(secrets, dropClaims(api, held, keepers, release, readHolders, yes));
  show([`Released ${objects}.`]);
  for (const line of redact(whatFollows(release, own))) tell(line);
  return 0;
}

export function release(options: ReleaseOptions): Promise<number> {
  return onTarget(options, (target) => releaseOn(target, options));
}
