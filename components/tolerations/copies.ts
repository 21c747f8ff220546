import type { Path } from "../../kube/json.ts";
import type { KubeObject, Toleration } from "../../kube/objects.ts";
import { tolerationText } from "../../kube/taints.ts";
import { itemsAt } from "../../overlay/access.ts";
import { readLedger } from "../../overlay/ledger.ts";
import type { Chores } from "../../overlay/merge.ts";
import { isUnder, type Slot, slotOf } from "../../overlay/slot.ts";
import { driverList, placementList, type Plugin, PLUGINS, rookList } from "./csi-routes.ts";
import type { Odf } from "./objects.ts";
import { BEHAVIOUR, during } from "./releases.ts";
import { asEntries, type Route } from "./route.ts";
import { followsParent } from "./routes.ts";

// At an upgrade, ODF's operators copy some lists and take others over. This works out what that means for the claims.

/** What the claimant added to a list. */
function addedTo(object: KubeObject | undefined, list: Path, claimant: string): string[] {
  const rows = Object.entries(object ? readLedger(object).entries : {});
  return rows
    .filter(
      ([slot, { by, before, props }]) => isUnder(slot, slotOf(list)) && by.includes(claimant) && !before && !props,
    )
    .map(([, { wrote }]) => tolerationText(wrote as Toleration));
}

/**
 * From 4.19, the lists that berth fed through a `csi-` placement key live on in Rook's ConfigMap, and each new Driver
 * copies them from there. They are berth's entries still, or they could never be lifted.
 */
export function copiesOn(odf: Odf, object: KubeObject, claimant: string): Pick<Chores, "adopt"> {
  const isDriver = odf.drivers.includes(object);
  if (!during(BEHAVIOUR.driversCopyRookConfig, odf.release) || !(isDriver || object === odf.rookConfig)) return {};

  const copiesOf = (plugin: Plugin): [Slot, Toleration][] => {
    const originals = [
      ...odf.storageClusters.flatMap((cluster) => addedTo(cluster, placementList(plugin), claimant)),
      ...(isDriver ? addedTo(odf.rookConfig, rookList(plugin), claimant) : []),
    ];
    if (originals.length === 0) return [];
    const list = isDriver ? driverList(plugin) : rookList(plugin);
    const copies = (itemsAt(object, list) as Toleration[]).filter((item) => originals.includes(tolerationText(item)));
    return Object.entries(asEntries(list, copies)) as [Slot, Toleration][];
  };
  const { entries } = readLedger(object);
  return { adopt: Object.fromEntries(PLUGINS.flatMap(copiesOf).filter(([slot]) => !(slot in entries))) };
}

/** Whether an operator keeps this slot now. Lifting it would leave a gap until the operator put it back. */
export function isOperatorsNow(odf: Odf, object: KubeObject, slot: Slot, written: readonly Route[]): boolean {
  const subscription = odf.subscriptions.find((candidate) => candidate === object);
  if (subscription) return followsParent(odf, subscription);
  if (odf.drivers.includes(object)) {
    return during(BEHAVIOUR.operatorSetsHostNetwork, odf.release) && slot === "spec.controllerPlugin.hostNetwork";
  }
  const isGenerated = (plugin: Plugin): boolean =>
    written.some(({ list }) => slotOf(list) === slotOf(placementList(plugin))) ||
    odf.storageClusters.some(({ spec }) => spec?.placement?.[plugin.key]);
  return (
    object === odf.rookConfig &&
    during(BEHAVIOUR.csiPlacementKeys, odf.release) &&
    PLUGINS.some((plugin) => isUnder(slot, slotOf(rookList(plugin))) && isGenerated(plugin))
  );
}
