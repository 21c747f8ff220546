import { valueAt } from "../../base/json.ts";
import { type Address, addressOf, isAt, objectAt, permissionTo } from "../../core/installs/address.ts";
import { deletion, objectChanges } from "../../core/installs/changes.ts";
import { planObjects } from "../../core/installs/deployment.ts";
import type { Manifest } from "../../core/installs/manifest.ts";
import type { Change } from "../../core/report/change.ts";
import { nameSubject } from "../../core/report/subject.ts";
import { type KubeObject, nameOf } from "../../kube/objects.ts";
import { taintText } from "../../kube/taints.ts";
import type { KeeperTable } from "./contract/table.ts";
import { about, finding } from "./findings.ts";
import { findGaps, findOversized } from "./gaps.ts";
import { heldPools } from "./hold.ts";
import { interimManifests, manifestsOf } from "./manifests.ts";
import { installOf, isForAgents, isOfHold, isPolicy, objectsOf } from "./objects.ts";
import type { KeeperRequest, KeeperSnapshot } from "./read.ts";
import { wantedTable } from "./table.ts";
import { hasNodeFor, keeperTolerations } from "./tolerations.ts";
import type { Former, KeeperPlan } from "./work.ts";

const ROLLOUT_STALL_TIMEOUT_MS = 5 * 60_000;

type Snapshot = Extract<KeeperSnapshot, { goal: "deploy" }>;

/** Whether all of a Deployment's pods are current, and one of them is Ready. */
export function isRolledOut(deployment: KubeObject | undefined): boolean {
  const status = (field: string): number => Number(valueAt(deployment, ["status", field]) ?? 0);
  const isObserved = status("observedGeneration") === deployment?.metadata.generation;
  return isObserved && status("updatedReplicas") === status("replicas") && status("readyReplicas") > 0;
}

function givenTaints(table: KeeperTable | undefined): Set<string> {
  const pools = table ? heldPools(table) : [];
  return new Set(pools.flatMap(({ name, taints }) => taints.map((taint) => `${name} ${taintText(taint)}`)));
}

/** Of the interim objects, those that the cluster has in another form. There are none unless the pools change. */
function planInterim(request: KeeperRequest, { objects }: Snapshot, table: KeeperTable, former?: Former): Manifest[] {
  const gives = ({ keepsPools, pools }: KeeperTable): string => JSON.stringify(keepsPools && pools);
  if (!former?.table.keepsPools || gives(former.table) === gives(table)) return [];
  const losing = request.overlay.objects.filter(({ intent }) => intent.release).map(({ before }) => nameOf(before));
  const trusted = former.isVouchedFor ? former.table : { ...table, pools: [] };
  return interimManifests(trusted, table, losing).filter((manifest) => {
    const live = objectAt(objects, manifest);
    return live && objectChanges(installOf(table), manifest, live).length > 0;
  });
}

export function planDeployment(request: KeeperRequest, snapshot: Snapshot, former: Former | undefined): KeeperPlan {
  const { stack, config, image, pools, overlay } = request;
  const { objects: live, bundle, isOpenShift, servesPolicies, denial } = snapshot;
  const [install, objects, table] = [installOf(stack), objectsOf(stack), wantedTable(request)];
  const holds = config?.hold === true && heldPools(table).length > 0;
  const isPossible = (address: Address): boolean =>
    !isPolicy(address) || (servesPolicies && denial === undefined) || objectAt(live, address) !== undefined;
  const isWanted = (address: Address): boolean =>
    isPossible(address) && (holds || !isOfHold(address)) && (table.runsNodeservice || !isForAgents(address));

  const nodes = overlay.objects.map(({ after }) => after);
  const tolerations = keeperTolerations(stack, pools, nodes);
  const all = manifestsOf(table, bundle, { image, tolerations, isOpenShift }).filter(isWanted);
  const planned = planObjects(install, all, snapshot, stack.owner);
  const interim = planInterim(request, snapshot, table, former).filter(isWanted);
  const manifests = all.filter((each) => [...planned.work.manifests, ...interim].some((other) => isAt(each, other)));
  const formerHold = live
    .filter((each) => isOfHold(each) && !holds)
    .toReversed()
    .map(addressOf);

  // The keeper leaves the former table before its limits narrow to the new one.
  const rank = (each: Address): number => Number(interim.length > 0 && isAt(each, objects.table));
  manifests.sort((a, b) => rank(b) - rank(a));

  const formerGrants = live.filter((each) => isForAgents(each) && !isWanted(each)).map(addressOf);
  const staged = new Set(interimManifests(table, table, []).map(({ collection, name }) => collection.kind + name));
  const isStaged = ({ object, cause }: Change): boolean => cause !== "drift" && staged.has(object.kind + object.name);
  // The table keeps its former pools in the interim, so those are always held against a review.
  const asStaged = (change: Change): Change => ({
    ...change,
    partOf: "the keeper's pools",
    mayBeInterim: change.cause !== "later" || change.slot === "leftAlone",
  });
  const changes = [
    ...[...formerHold, ...formerGrants].flatMap(deletion),
    ...planned.changes.map((change) => (isStaged(change) ? asStaged(change) : change)),
  ];
  const isAwaited = hasNodeFor(tolerations, nodes);
  const isDue = changes.length > 0 || (isAwaited && !isRolledOut(objectAt(live, objects.deployment)));
  const claims = table.keepsPools || former?.table.keepsPools === true;
  const dispensable = all.filter((each) => isPolicy(each) && !objectAt(live, each)).map(addressOf);
  return {
    changes,
    findings: [
      ...findOversized([...interim, ...manifests]),
      ...findGaps(request, table, holds ? snapshot : undefined),
      ...about(snapshot.missingSecrets.map(nameSubject), "pullSecretsMissing"),
      ...(isAwaited ? [] : [finding("keeperHasNoNode")]),
    ],
    overlays: [],
    permissions: [
      ...planned.permissions.filter(
        ({ collection, name = "" }) => !dispensable.some((each) => isAt(each, { collection, name })),
      ),
      ...interim.map(permissionTo("patch")),
      ...[...formerHold, ...formerGrants].map(permissionTo("delete")),
    ],
    work: {
      action: "deploy",
      isDue,
      ...planned.work,
      manifests,
      interim,
      lateSlots: former?.table.keepsPools && manifests.some((each) => isAt(each, objects.table)) ? former.slots : [],
      formerHold,
      formerGrants,
      held: former && [former.table, table].flatMap(heldPools).map(({ match }) => match),
      claims,
      goesFirst: claims || (request.hasAgents && table.runsNodeservice),
      addsTaints: !givenTaints(table).isSubsetOf(givenTaints(former?.table)),
      dispensable,
      isAwaited,
      stallTimeoutMs: ROLLOUT_STALL_TIMEOUT_MS,
    },
    isDue,
  };
}
