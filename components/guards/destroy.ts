import type { Run } from "../../engine/lifecycle.ts";
import { consentOf } from "../../engine/site.ts";
import { NODES } from "../../kube/collections.ts";
import { UserError } from "../../kube/errors.ts";
import type { KubeObject, Node } from "../../kube/objects.ts";
import { ofComponent } from "../../overlay/claimant.ts";
import { withoutClaims } from "../../overlay/views.ts";
import { findingText } from "../report-text.ts";
import { applyConsent, type Finding, ifPermitted, isRefusal } from "../report.ts";
import { discoverOdf } from "../tolerations/discover.ts";
import { forecast } from "../tolerations/forecast.ts";
import { routesOf } from "../tolerations/routes.ts";
import { NONE_WANTED } from "../tolerations/wanted.ts";
import { checkImpact } from "./check.ts";

/** Destroy runs no program and previews nothing. So the provider checks it, from the ledgers, before its first write. */
export async function guardDestroy({ api, site, warn }: Run): Promise<void> {
  const findings: Finding[] = [];
  const undone = <T extends KubeObject>(object: T): T => withoutClaims(object, ofComponent(site));
  const [nodes, discovery] = await Promise.all([
    api.list<Node>(NODES),
    ifPermitted("the checks of ODF", discoverOdf(api), findings),
  ]);

  const { odf, namespace, workloads = [] } = discovery ?? {};
  const routes = odf ? routesOf(odf, workloads).routes : [];
  const outlook = namespace === undefined ? undefined : forecast({ namespace, workloads }, routes, NONE_WANTED, undone);
  const changes = nodes.map((before) => ({ before, after: undone(before) }));
  findings.push(...(await checkImpact(api, changes, outlook, (_, reading) => reading)));

  const verdicts = applyConsent(findings, consentOf(site));
  const refusals = verdicts.filter(isRefusal);
  if (refusals.length > 0)
    throw new UserError(
      ["berth refuses this destroy, and has written nothing.", ...refusals.map(findingText)].join("\n"),
    );
  for (const finding of verdicts) warn(findingText(finding));
}
