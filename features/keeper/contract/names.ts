import { hash } from "node:crypto";

/** The keeper itself runs in any namespace, and finds its ConfigMaps in the one that it is in. */
export const NAMESPACE = "berth-system";
/** The field manager of the keeper's writes, and the source of its Events. */
export const KEEPER = "berth-keeper";

/**
 * Each component of each stack has a keeper of its own. This is the name of its Deployment, its service account, its
 * roles and the ConfigMap with its table.
 */
export function keeperName({ owner, component }: { owner: string; component: string }): string {
  return `${KEEPER}-${hash("sha256", `${owner}#${component}`).slice(0, 10)}`;
}

/** The ConfigMap in which the replicas say what they have taken up. `up` makes it, with no data. */
export function receiptsName(keeper: string): string {
  return `${keeper}-receipts`;
}
