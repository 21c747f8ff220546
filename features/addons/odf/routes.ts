import type { Toleration } from "../../../kube/objects.ts";
import { covers } from "../../../kube/taints.ts";
import { csiRoutes } from "./csi-routes.ts";
import { OCS_TOLERATION } from "./defaults.ts";
import { PARENT_PACKAGE } from "./discover.ts";
import { type Odf, type Subscription, SUBSCRIPTIONS } from "./objects.ts";
import { placementRoutes } from "./placement-routes.ts";
import { BEHAVIOUR, during } from "./releases.ts";
import type { Route } from "./route.ts";
import type { OdfWorkload, Part } from "./workloads.ts";

/** The packages that odf-operator installs. Somebody may have put other operators in the same namespace. */
const CHILD_OPERATOR = /^operator:(odf-|ocs-|mcg-|noobaa-|rook-ceph-|cephcsi-|csi-addons|recipe|ibm-storage-odf-)/;

export function followsParent({ release }: Odf, { spec }: Subscription): boolean {
  return (
    during(BEHAVIOUR.subscriptionsFollow, release) &&
    spec.name !== PARENT_PACKAGE &&
    CHILD_OPERATOR.test(`operator:${spec.name}`)
  );
}

/** odf-operator gives two children its own toleration, unless its list has anything with that key and operator. */
function keepOcsForChildren(tolerations: readonly Toleration[]): Toleration[] {
  const lookalikes = tolerations.filter(
    ({ key, operator }) => key === OCS_TOLERATION.key && operator === OCS_TOLERATION.operator,
  );
  return lookalikes.length > 0 && !tolerations.some((toleration) => covers(toleration, OCS_TOLERATION))
    ? [OCS_TOLERATION]
    : [];
}

function subscriptionRoutes(odf: Odf, running: ReadonlySet<Part | undefined>): Route[] {
  const children = [...running].flatMap((part) => (part && CHILD_OPERATOR.test(part) ? part : []));
  return odf.subscriptions
    .filter(({ spec }) => spec.name === PARENT_PACKAGE || !during(BEHAVIOUR.subscriptionsFollow, odf.release))
    .map((subscription) => ({
      kind: SUBSCRIPTIONS.kind,
      object: subscription,
      list: ["spec", "config", "tolerations"],
      parts: [
        `operator:${subscription.spec.name}`,
        ...(during(BEHAVIOUR.subscriptionsFollow, odf.release) ? children : []),
      ],
      implied: [],
      scaffolding: {},
      entails: during(BEHAVIOUR.subscriptionsFollow, odf.release) ? keepOcsForChildren : undefined,
    }));
}

/** Every list that this installation reads, and the placement keys that berth has to leave empty. */
export function routesOf(odf: Odf, workloads: readonly OdfWorkload[]): { routes: Route[]; emptied: string[] } {
  const running = new Set(workloads.map(({ part }) => part));
  const placements = odf.storageClusters.map((cluster) => placementRoutes(cluster, odf.release, running));
  return {
    routes: [...subscriptionRoutes(odf, running), ...csiRoutes(odf), ...placements.flatMap(({ routes }) => routes)],
    emptied: placements.flatMap(({ emptied }) => emptied),
  };
}
