import { objectAt, POLICY_BINDINGS } from "../../core/installs/address.ts";
import { COMPONENT_ANNOTATION, ownerOf } from "../../core/installs/marks.ts";
import { readAt } from "../../core/installs/read.ts";
import { read } from "../../core/overlay/access.ts";
import { readLedger } from "../../core/overlay/ledger.ts";
import { gather } from "../../core/report/finding.ts";
import { nodeSubject } from "../../core/report/subject.ts";
import type { Checks } from "../../core/steps/checks.ts";
import { type KubeApi, unlessForbidden } from "../../kube/api.ts";
import { DEPLOYMENTS, within } from "../../kube/collections.ts";
import { matcherOf } from "../../kube/node-match.ts";
import { isReady, nameOf, type Node } from "../../kube/objects.ts";
import { isClosed, taintText } from "../../kube/taints.ts";
import { asCandidate, taintSlot } from "../pools/contract/model.ts";
import { keeperName, NAMESPACE } from "./contract/names.ts";
import type { KeeperTable } from "./contract/table.ts";
import { about, type KeeperFinding } from "./findings.ts";
import { heldPools, heldTaints } from "./hold.ts";
import { type Master, objectsOf } from "./objects.ts";
import { RBAC_MANIFEST } from "./read.ts";
import { liveTable } from "./table.ts";

/** Whether a node is Ready, and still has the taint of one that is not. */
export function isStuck(node: Node): boolean {
  return isReady(node) && isClosed(node);
}

/** The components of all stacks that have a keeper, or a hold whose keeper somebody has deleted. */
export async function listMasters(api: KubeApi): Promise<Master[]> {
  const [deployments, bindings = []] = await Promise.all([
    api.list(within(NAMESPACE, DEPLOYMENTS)),
    unlessForbidden(api.list(POLICY_BINDINGS)),
  ]);
  const masters = [...deployments, ...bindings].flatMap((each) => {
    const master = { owner: ownerOf(each) ?? "", component: each.metadata.annotations?.[COMPONENT_ANNOTATION] ?? "" };
    return nameOf(each).startsWith(keeperName(master)) ? [[keeperName(master), master] as const] : [];
  });
  return [...new Map(masters).values()];
}

async function readHolds(api: KubeApi): Promise<KeeperTable[]> {
  const tables = (await listMasters(api)).map(async (master) => {
    const { table, holdBinding } = objectsOf(master);
    const live = await readAt(api, [table, holdBinding]);
    return (objectAt(live, holdBinding) && liveTable(objectAt(live, table))) ?? [];
  });
  return (await Promise.all(tables)).flat();
}

/** The tables by which nodes are held. It reads nothing unless a node is stuck. */
export async function readHoldsOn(api: KubeApi, nodes: readonly Node[], checks: Checks): Promise<KeeperTable[]> {
  if (!nodes.some(isStuck)) return [];
  return (
    (await checks.optional(
      "the search for stacks that keep the not-ready taint on Ready nodes",
      readHolds(api),
      RBAC_MANIFEST,
    )) ?? []
  );
}

function heldBy(table: KeeperTable): (node: Node) => KeeperFinding[] {
  const pools = heldPools(table).map((pool) => ({ matches: matcherOf(pool.match), taints: heldTaints(pool) }));
  return (node) => {
    const { name, labels } = asCandidate(node, table);
    const lacking = pools
      .flatMap(({ matches, taints }) => (matches(name, labels) ? taints : []))
      .filter((taint) => !read(node, taintSlot(taint)) && !readLedger(node).entries[taintSlot(taint)]);
    const values = { owner: table.owner, keeper: keeperName(table), taints: [...new Set(lacking.map(taintText))] };
    return about(lacking.length > 0 ? [nodeSubject(node)] : [], "nodesHeld", values);
  };
}

/** The nodes that are Ready and closed, and what each waits for. */
export function findHeldNodes(nodes: readonly Node[], holds: readonly KeeperTable[]): KeeperFinding[] {
  const finders = holds.map(heldBy);
  const findings = nodes.filter(isStuck).flatMap((node) => {
    const held = finders.flatMap((find) => find(node));
    return held.length > 0 ? held : about([nodeSubject(node)], "nodesNotOpened");
  });
  return gather(findings);
}
