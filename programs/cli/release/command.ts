import { requirePermissions } from "../../../kube/cluster.ts";
import { DAEMON_SET, NAMESPACE, ownerOf } from "../../../features/nodeservice/contract/names.ts";
import { DAEMON_SETS, within } from "../../../kube/collections.ts";
import { UserError } from "../../../base/errors.ts";
import { count, listNames } from "../../../base/text.ts";
import { rewriteAll } from "../../../core/overlay/write.ts";
import type { Stack } from "../stack/stack.ts";
import { onTarget, type Target, type TargetOptions } from "../target.ts";
import { confirm, paint, print, progress, tell } from "../terminal.ts";
import { ownersOf, readHoldings } from "./claims.ts";
import { claimLines, type Release, released } from "./plan.ts";

export interface ReleaseOptions extends TargetOptions {
  owner?: string;
  yes?: boolean;
}

/** The names in state count, because the claims were made under those. A program's components may each have one. */
function ownersIn({ sites, settings, defaultOwner }: Stack): string[] {
  if (sites.length > 0) return [...new Set(sites.map(({ owner }) => owner))];
  const configured = settings?.["owner"];
  return [typeof configured === "string" ? configured.trim() : defaultOwner];
}

function whatFollows({ owner, hasNodeservice }: Release, own: readonly string[]): string[] {
  const takeOver = `Its nodeservice still runs. A stack with berth:owner: ${owner} can take it over, and destroy it.`;
  if (!own.includes(owner)) return hasNodeservice ? [takeOver] : [];
  const others = own.filter((other) => other !== owner);
  if (others.length > 0) return [`pulumi destroy still undoes whatever ${listNames(others)} has not released.`];
  const removes = hasNodeservice ? "removes only the nodeservice and its disk lists" : "changes nothing in the cluster";
  return [`pulumi destroy now ${removes}. pulumi up would claim the entries again, with today's values as originals.`];
}

async function releaseOn({ api, stack }: Target, { owner: asked, yes }: ReleaseOptions): Promise<number> {
  const own = stack ? ownersIn(stack) : [];
  if (asked === undefined && own.length > 1)
    throw new UserError(`This stack has claims under several names. Release each with --owner: ${listNames(own)}.`);
  const owner = asked ?? own[0];
  const { context } = await api.identity();
  const [holdings, nodeservice] = await Promise.all([
    readHoldings(api),
    api.get(within(NAMESPACE, DAEMON_SETS), DAEMON_SET),
  ]);
  const owners = listNames([...new Set(holdings.flatMap(({ objects }) => objects.flatMap(ownersOf)))].sort());
  if (owner === undefined) throw new UserError(`Name a --stack or an --owner. With claims here: ${owners || "none"}.`);

  const release = { owner, hasNodeservice: nodeservice !== undefined && ownerOf(nodeservice) === owner };
  const held = holdings
    .map(({ collection, objects }) => ({
      collection,
      objects: objects.filter((each) => released(each, release) !== each),
    }))
    .filter(({ objects }) => objects.length > 0);
  const hidden = (lines: string[]): string[] => stack?.hide(lines) ?? lines;
  const show = (lines: string[]): void => print(paint(hidden(lines).join("\n")));
  if (held.length === 0) {
    show([`${owner} has no claims in the cluster of context ${context}.${owners && ` These have: ${owners}.`}`]);
    return 0;
  }

  const objects = count(held.flatMap((holding) => holding.objects).length, "object");
  show([`${owner} has claims on ${objects} in the cluster of context ${context}:`, ...claimLines(held, release)]);
  await requirePermissions(
    api,
    held.map(({ collection }) => ({ verb: "patch", collection })),
  );
  if (!yes && !(await confirm("Drop these claims? The entries stay, and berth can no longer undo them.")))
    throw new UserError("Nothing was released. Answer yes, or add --yes.");

  const run = { api, signal: new AbortController().signal, progress };
  for (const { collection, objects: some } of held)
    await rewriteAll(run, collection, some, (each) => released(each, release));
  show([`Released ${objects}.`]);
  for (const line of hidden(whatFollows(release, own))) tell(line);
  return 0;
}

export function release(options: ReleaseOptions): Promise<number> {
  return onTarget(options, (target) => releaseOn(target, options));
}
