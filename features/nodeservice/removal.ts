import { consentOf } from "../../core/steps/stack-context.ts";
import { CONFIG_MAPS, DAEMON_SETS, within } from "../../kube/collections.ts";
import { nameOf } from "../../kube/objects.ts";
import { type Finding, ifPermitted } from "../../core/report/report.ts";
import { agentBundle } from "./bundle.ts";
import { byNode, removalChanges } from "./changes.ts";
import { CLUSTER_ROLES, readLive } from "./live.ts";
import { addressOf, manifestsOf } from "./manifests.ts";
import { DAEMON_SET, IDENTITY, NAMESPACE, ownerOf, SCOPE_ANNOTATION } from "./contract/names.ts";
import type { NodesSpec } from "./apply/nodes.ts";
import type { NodeServiceContext, NodeServicePlan } from "./plan.ts";
import { poolTable } from "./contract/pool-table.ts";
import { type NodeServiceConfig, nodeserviceSchema } from "./schema.ts";

/** A nodeservice of this component's still runs, and the config no longer has one. */
export interface Leaving {
  /** With consent to leftovers: the objects to remove whether or not state knows them. */
  sweep: NodesSpec | false;
}

const STOPS: Finding = {
  level: "note",
  topic: "nodeservice",
  message: "The nodeservice is turned off: its agents stop, and what they wrote comes off the nodes.",
};

/** Only the agent's ConfigMap has a name that depends on the version or the settings. */
async function objectsOf({ api, site, image }: NodeServiceContext): Promise<NodesSpec> {
  const configMaps = within(NAMESPACE, CONFIG_MAPS);
  const [live, inNamespace] = await Promise.all([readLive(api), api.list(configMaps)]);
  const pod = { config: nodeserviceSchema.parse(true) as NodeServiceConfig, image, bundle: agentBundle() };
  const stages = manifestsOf({ ...live, pod, table: poolTable(site.owner, []), scope: site.scope });
  const bundles = inNamespace
    .filter((object) => ownerOf(object) === site.owner)
    .map((object) => ({ ...configMaps, name: nameOf(object) }));
  return { objects: [...bundles, ...stages.flatMap((stage) => Object.values(stage)).map(addressOf)] };
}

/** What it takes to turn off a nodeservice that this component runs. */
export async function planRemoval(context: NodeServiceContext): Promise<NodeServicePlan> {
  const { api, site, nodes } = context;
  const skipped: Finding[] = [];
  const searching = api
    .get(within(NAMESPACE, DAEMON_SETS), DAEMON_SET)
    .then((daemonSet) => daemonSet ?? api.get(CLUSTER_ROLES, IDENTITY));
  const found = await ifPermitted("the search for a nodeservice to remove", searching, skipped);
  const isOwn = found && ownerOf(found) === site.owner && found.metadata.annotations?.[SCOPE_ANNOTATION] === site.scope;
  if (!isOwn) return { report: { changes: [], findings: skipped }, permissions: [] };

  const leaving = { sweep: consentOf(site).has("leftovers") && (await objectsOf(context)) };
  return { report: { changes: byNode(nodes, removalChanges), findings: [STOPS] }, permissions: [], leaving };
}
