import { DAEMON_SETS, within } from "../../kube/collections.ts";
import { type Finding, ifPermitted, type Report } from "../report.ts";
import { byNode, removalChanges } from "./changes.ts";
import { CLUSTER_ROLES } from "./live.ts";
import { DAEMON_SET, IDENTITY, NAMESPACE, ownerOf, SCOPE_ANNOTATION } from "./names.ts";
import type { NodeServiceContext } from "./plan.ts";

// The program cannot read state, so it cannot tell whether the engine knows the steps that do the removing.
const STOPS: Finding = {
  level: "note",
  topic: "nodeservice",
  message: "The nodeservice is turned off: its agents stop, and what they wrote comes off the nodes.",
  cure: "If Pulumi lists nothing to delete, its state has lost the nodeservice, and none of that happens. Run one up with berth:nodeservice: true first.",
};

/** What it does to the nodes to turn off a nodeservice that this component runs. */
export async function reportRemoval({ api, site, nodes }: NodeServiceContext): Promise<Report> {
  const skipped: Finding[] = [];
  const searching = api
    .get(within(NAMESPACE, DAEMON_SETS), DAEMON_SET)
    .then((daemonSet) => daemonSet ?? api.get(CLUSTER_ROLES, IDENTITY));
  const found = await ifPermitted("the search for a nodeservice to remove", searching, skipped);
  const isOwn = found && ownerOf(found) === site.owner && found.metadata.annotations?.[SCOPE_ANNOTATION] === site.scope;
  return isOwn ? { changes: byNode(nodes, removalChanges), findings: [STOPS] } : { changes: [], findings: skipped };
}
